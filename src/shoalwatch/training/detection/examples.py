"""Labelled frames with their views, decoded once and kept on disk for training to draw from."""

import math
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np

from shoalwatch.core.frame import MotionViews, max_area
from shoalwatch.core.labels import LabelledFrame, LabelSet
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.imaging.mixture import with_foreground
from shoalwatch.imaging.motion import with_motion
from shoalwatch.video.labelled import frames_around
from shoalwatch.video.stills import is_still

MIN_READING_S = 5
VIDEO_PIXELS, STILL_PIXELS = 960 * 540, 1280 * 720
"""The most that is stored: enough to zoom in beyond what the networks see. A video's frame has four views."""


@dataclass(frozen=True, eq=False)
class Example:
    labels: LabelledFrame
    """In the pixels of the stored views."""
    file: Path
    offsets: tuple[int, ...]
    foreground: np.ndarray | None

    @property
    def is_still(self) -> bool:
        return len(set(self.offsets)) == 1

    @property
    def views(self) -> MotionViews:
        width, height = self.labels.size
        pictures = (_mapped(self.file)[start : start + height * width * 3] for start in self.offsets)
        return replace(
            MotionViews(*(picture.reshape(height, width, 3) for picture in pictures)),
            foreground=self.foreground,
        )


@cache
def _mapped(file: Path) -> np.ndarray:
    return np.asarray(np.memmap(file, np.uint8, "r"))


def discard_examples(folder: Path) -> None:
    _mapped.cache_clear()
    shutil.rmtree(folder, ignore_errors=True)


def store_examples(
    labels: LabelSet, folder: Path, seconds: float = math.inf, mixture: bool = False
) -> list[Example]:
    """Decode the labelled frames into `folder`, or as many as can be read in `seconds`."""
    folder.mkdir(parents=True, exist_ok=True)
    files, deadline = labels.shuffled().by_file(), time.monotonic() + max(seconds, MIN_READING_S)
    shares = min(len(files), cores())

    def store(share: int) -> list[Example]:
        examples = []
        with (folder / f"{share}.rgb").open("wb") as out:
            for example in (
                each for labelled in files[share::shares] for each in _stored(labelled, out, mixture)
            ):
                examples.append(example)
                if time.monotonic() > deadline:
                    break
        return examples

    stored = [example for _, part in parallel_map(store, range(shares), shares) for example in part]
    return sorted(stored, key=lambda example: (example.labels.path, example.labels.index))


def _stored(labelled: list[LabelledFrame], out: BinaryIO, mixture: bool) -> Iterator[Example]:
    """Write one file's views. A picture that several frames share is written once."""
    by_index = {frame.index: frame for frame in labelled}
    recent: dict[int, tuple[np.ndarray, int]] = {}  # holding a picture keeps its id from reuse
    pixels = STILL_PIXELS if is_still(labelled[0].path) else VIDEO_PIXELS
    seen = with_motion(frames_around(labelled, max_area(pixels)))
    for frame in with_foreground(seen) if mixture else seen:
        if labels := by_index.get(frame.index):
            for view in frame.views.pictures:
                if id(view) not in recent:
                    recent[id(view)] = view, out.tell()
                    out.write(view.data)
            offsets = tuple(recent[id(view)][1] for view in frame.views.pictures)
            yield Example(labels.rescaled(frame.scaled_size), Path(out.name), offsets, frame.views.foreground)
            recent = dict(list(recent.items())[-100:])


def sampling_weights(examples: list[Example]) -> np.ndarray:
    """The probability of drawing each example.

    Long clips and large sources count for less than their size, and sources of many sites for more.
    """
    frames_in = Counter(example.labels.path for example in examples)
    weights = np.array([frames_in[example.labels.path] ** -0.5 for example in examples])
    sources, groups = np.array([(example.labels.source, example.labels.group) for example in examples]).T
    for source in set(sources):
        rows = sources == source
        weights[rows] *= len(set(groups[rows])) ** 0.15 / weights[rows].sum() ** 0.5
    return weights / weights.sum()
