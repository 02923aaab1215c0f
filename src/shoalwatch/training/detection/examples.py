"""Labelled frames with their views, decoded once and kept on disk for training to draw from."""

import math
import shutil
import time
from collections import Counter, defaultdict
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

LEAST_READING_S = 5
STORED_PIXELS = 800 * 450
"""Enough to zoom in a little beyond what the networks see."""


@dataclass(frozen=True, eq=False)
class Example:
    labels: LabelledFrame
    """In the pixels of the stored views."""
    file: Path
    offsets: tuple[int, ...]
    foreground: np.ndarray | None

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
    files, deadline = labels.shuffled().by_file(), time.monotonic() + max(seconds, LEAST_READING_S)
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
    seen = with_motion(frames_around(labelled, max_area(STORED_PIXELS)))
    for frame in with_foreground(seen) if mixture else seen:
        if labels := by_index.get(frame.index):
            for view in frame.views.pictures:
                if id(view) not in recent:
                    recent[id(view)] = view, out.tell()
                    out.write(view.data)
            offsets = tuple(recent[id(view)][1] for view in frame.views.pictures)
            yield Example(labels.rescaled(frame.scaled_size), Path(out.name), offsets, frame.views.foreground)
            recent = dict(list(recent.items())[-100:])


def sampling_shares(examples: list[Example]) -> np.ndarray:
    """How often to draw each example, so that no long clip and no large source drowns the rest."""
    frames_in = Counter(example.labels.path for example in examples)
    novelty = np.array([frames_in[example.labels.path] ** -0.5 for example in examples])
    totals: dict[str, float] = defaultdict(float)
    for example, worth in zip(examples, novelty, strict=True):
        totals[example.labels.source] += worth
    shares = novelty / np.sqrt([totals[example.labels.source] for example in examples])
    return shares / shares.sum()
