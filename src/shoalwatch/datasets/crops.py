"""Read the image of each labelled fish: a whole file, or a box cut from a frame."""

import math
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoalwatch.core.detections import scaled
from shoalwatch.core.errors import InputError, prefix_errors
from shoalwatch.core.frame import max_area
from shoalwatch.core.image_set import ImageSet, LabelledCrop, build_image_set, round_robin
from shoalwatch.core.labels import REPAIRS_SAID
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.datasets.points import points_to_boxes
from shoalwatch.imaging.drawing import crop, downscale
from shoalwatch.models.loading import load_detector
from shoalwatch.video.labelled import frames_at
from shoalwatch.video.reader import FOR_CROPS
from shoalwatch.video.stills import read_still

MIN_READING_S = 10

NamedImage = tuple[np.ndarray, str, str, str]
"""An image with its name, group and origin."""


@dataclass(frozen=True)
class CropReader:
    detector: str | Path
    backbone: str | Path | None
    listener: Listener
    longest: int
    """Larger pictures are shrunk to this side."""

    def read(
        self, labelled: list[LabelledCrop], names: list[str] | None = None, seconds: float = math.inf
    ) -> ImageSet:
        """Unreadable files are named and left out. If time runs out, the commonest species lose."""
        if any(each.box and len(each.box) == 2 for each in labelled):
            labelled = points_to_boxes(labelled, load_detector(self.detector, self.backbone), self.listener)
        deadline, files = time.monotonic() + max(seconds, MIN_READING_S), _by_file(labelled)
        images: list[NamedImage] = []
        errors = []
        with closing(parallel_map(self._read_file, files, cores())) as results:
            for done, (_, result) in enumerate(results, 1):
                if isinstance(result, str):
                    errors.append(result)
                else:
                    images += result
                self.listener.advance("Reading", done, len(files))
                if time.monotonic() > deadline and done < len(files):
                    self.listener.say(
                        f"The budget had time to read {len(images)} of {len(labelled)} pictures."
                    )
                    break
        if errors and not images:
            raise InputError(errors[0])
        for error in errors[:REPAIRS_SAID]:
            self.listener.say(f"Left out {error}")
        if errors[REPAIRS_SAID:]:
            self.listener.say(f"... and {len(errors) - REPAIRS_SAID} more such files.")
        return build_image_set(images, names)

    def _read_file(self, labelled: list[LabelledCrop]) -> list[NamedImage] | str:
        """The pictures of one file, or what is wrong with it."""
        first = labelled[0]
        try:
            if first.box is None:
                with prefix_errors(first.path):
                    image = downscale(read_still(first.path, max_area(self.longest**2)).image, self.longest)
                return [(image, each.name, each.group, str(each.path)) for each in labelled]
            images, by_index = [], defaultdict(list)
            for each in labelled:
                by_index[each.index].append(each)
            for frame in frames_at(first.path, list(by_index), FOR_CROPS, context_s=0):
                for each in by_index.get(frame.index, []):
                    image = crop(
                        frame.image, scaled(np.array(each.box), each.size or frame.size, frame.scaled_size)
                    )
                    if not image.size:
                        raise InputError(f"{each.path}: a box lies outside its picture")
                    images.append(
                        (
                            downscale(image, self.longest),
                            each.name,
                            each.group,
                            f"{each.path}, frame {each.index}",
                        )
                    )
        except InputError as error:
            return str(error)
        return images


def _by_file(labelled: list[LabelledCrop]) -> list[list[LabelledCrop]]:
    """Each file's fish, with the species taking turns."""
    files = defaultdict(list)
    for row in round_robin(
        *(np.array([getattr(each, key) for each in labelled], object) for key in ("name", "group"))
    ):
        files[labelled[row].path].append(labelled[row])
    return list(files.values())
