"""From specimens to their pictures: read the files, cut out the boxes, and find the fish under points."""

import math
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from shoalwatch.core.detections import Detections, box_sizes, centres, scaled
from shoalwatch.core.errors import InputError, prefix_errors
from shoalwatch.core.frame import max_area
from shoalwatch.core.image_set import ImageSet, LabelledCrop, build_image_set, round_robin
from shoalwatch.core.labels import REPAIRS_SAID, LabelledFrame, LabelSet
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.evaluation.detection import predict_clips
from shoalwatch.formats.media import displayed_size
from shoalwatch.imaging.drawing import crop, downscale
from shoalwatch.models.loading import load_detector
from shoalwatch.video.labelled import frames_at
from shoalwatch.video.reader import FOR_CROPS
from shoalwatch.video.stills import read_still

LEAST_READING_S = 10
REACH = 0.6
"""How far from a box's centre its point may lie, in widths and heights. Points are often on the snout."""

Cut = tuple[np.ndarray, str, str, str]


@dataclass(frozen=True)
class CropReader:
    detector: str | Path
    backbone: str | Path | None
    listener: Listener
    longest: int
    """Larger pictures are shrunk to this side."""

    def pictures(
        self, specimens: list[LabelledCrop], names: list[str] | None = None, seconds: float = math.inf
    ) -> ImageSet:
        """Unreadable files are named and left out. If time runs out, the commonest species lose."""
        specimens = self._with_boxes(specimens)
        deadline, files = time.monotonic() + max(seconds, LEAST_READING_S), _by_file(specimens)
        cuts: list[Cut] = []
        faults = []
        with closing(parallel_map(self._cut, files, cores())) as results:
            for done, (_, result) in enumerate(results, 1):
                if isinstance(result, str):
                    faults.append(result)
                else:
                    cuts += result
                self.listener.advance("Reading", done, len(files))
                if time.monotonic() > deadline and done < len(files):
                    self.listener.say(
                        f"The budget had time to read {len(cuts)} of {len(specimens)} pictures."
                    )
                    break
        if faults and not cuts:
            raise InputError(faults[0])
        for fault in faults[:REPAIRS_SAID]:
            self.listener.say(f"Left out {fault}")
        if faults[REPAIRS_SAID:]:
            self.listener.say(f"... and {len(faults) - REPAIRS_SAID} more such files.")
        return build_image_set(cuts, names)

    def _cut(self, specimens: list[LabelledCrop]) -> list[Cut] | str:
        """The pictures of one file, or what is wrong with it."""
        first = specimens[0]
        try:
            if first.box is None:
                with prefix_errors(first.path):
                    image = downscale(read_still(first.path, max_area(self.longest**2)).image, self.longest)
                return [(image, each.name, each.group, str(each.path)) for each in specimens]
            cuts, by_index = [], defaultdict(list)
            for each in specimens:
                by_index[each.index].append(each)
            for frame in frames_at(first.path, list(by_index), FOR_CROPS, context_s=0):
                for each in by_index.get(frame.index, []):
                    image = crop(
                        frame.image, scaled(np.array(each.box), each.size or frame.size, frame.scaled_size)
                    )
                    if not image.size:
                        raise InputError(f"{each.path}: a box lies outside its picture")
                    cuts.append(
                        (
                            downscale(image, self.longest),
                            each.name,
                            each.group,
                            f"{each.path}, frame {each.index}",
                        )
                    )
        except InputError as error:
            return str(error)
        return cuts

    def _with_boxes(self, specimens: list[LabelledCrop]) -> list[LabelledCrop]:
        points: dict[tuple[Path, int], list[LabelledCrop]] = defaultdict(list)
        for each in specimens:
            if each.box and len(each.box) == 2:
                points[each.path, each.index].append(each)
        if not points:
            return specimens
        sizes, detector = (
            {path: displayed_size(path) for path, _ in points},
            load_detector(self.detector, self.backbone),
        )
        frames = [
            LabelledFrame(path, index, sizes[path], Detections(), np.empty((0, 4)), "", "")
            for path, index in points
        ]
        boxed = []
        for clip in predict_clips(LabelSet(["fish"], frames), detector, self.listener, support_s=0)[0]:
            for frame in clip:
                if frame.truth:
                    found = frame.detections[
                        frame.detections.scores >= detector.threshold / 2
                    ]  # the point vouches for it
                    boxed += under_points(points[frame.truth.path, frame.truth.index], found)
        self.listener.say(
            f"{len(boxed)} of {len(specimens)} points lie on a fish that {detector.name} finds."
        )
        return boxed


def under_points(points: list[LabelledCrop], found: Detections) -> list[LabelledCrop]:
    """Give each point the best box that it lies in. A box with points of two species goes to neither."""
    offsets = np.abs(np.array([each.box for each in points])[:, None] - centres(found.boxes)) / box_sizes(
        found.boxes
    )
    within = offsets.max(2) <= REACH
    within &= [
        len({each.name for each, inside in zip(points, column, strict=True) if inside}) == 1
        for column in within.T
    ] or True
    pairs = zip(
        *linear_sum_assignment(within * (1 + found.scores - offsets.max(2) / 2), maximize=True), strict=True
    )
    return [
        replace(points[row], box=tuple(found.boxes[column])) for row, column in pairs if within[row, column]
    ]


def _by_file(specimens: list[LabelledCrop]) -> list[list[LabelledCrop]]:
    """Each file's specimens, with the species taking turns."""
    files = defaultdict(list)
    for row in round_robin(
        *(np.array([getattr(each, key) for each in specimens], object) for key in ("name", "group"))
    ):
        files[specimens[row].path].append(specimens[row])
    return list(files.values())
