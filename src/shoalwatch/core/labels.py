"""Labelled frames, whatever format they came in."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from shoalwatch.core.detections import Detections, scaled
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Size
from shoalwatch.core.listener import Listener

REPAIRS_SAID = 10


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    """A still or one frame of a video, with every fish in it. With no boxes it is a negative."""

    path: Path
    index: int
    size: Size
    fish: Detections
    ignore: np.ndarray
    """Boxes in which nothing is either right or wrong."""
    group: str
    """Frames of one group are too alike to be split between training and validation."""
    source: str
    """Scores are reported for each source."""

    def rescaled(self, size: Size) -> "LabelledFrame":
        """The same labels on a picture of another size."""
        scale = np.divide(size, self.size)
        if max(scale) > 1.1 * min(scale):
            raise InputError(
                f"{self.path} is displayed at {size[0]}x{size[1]}, but its labels are for a picture of "
                f"another shape, {self.size[0]}x{self.size[1]}. Was it turned or cropped after labelling?"
            )
        return self.stretched(size)

    def stretched(self, size: Size) -> "LabelledFrame":
        fish, ignore = self.fish.rescaled(self.size, size), scaled(self.ignore, self.size, size)
        return replace(self, size=size, fish=fish, ignore=ignore)


@dataclass(frozen=True)
class LabelSet:
    names: list[str]
    frames: list[LabelledFrame]
    repairs: list[str] = field(default_factory=list)
    """What was mended or left out while reading, each with its file and line."""

    def __len__(self) -> int:
        return len(self.frames)

    def by_file(self) -> list[list[LabelledFrame]]:
        files = defaultdict(list)
        for frame in self.frames:
            files[frame.path].append(frame)
        return list(files.values())

    def shuffled(self) -> "LabelSet":
        """The files in a random order, so that work that is cut short still sees every kind."""
        files = self.by_file()
        order = np.random.default_rng(0).permutation(len(files))
        return replace(self, frames=[frame for row in order for frame in files[row]])

    def with_names(self, names: list[str]) -> "LabelSet":
        """The same labels, numbered by these names and then by any others of their own."""
        known = [name.casefold() for name in names]
        extra = [name for name in self.names if name.casefold() not in known]
        known += [name.casefold() for name in extra]
        return self._renumbered(names + extra, [known.index(name.casefold()) for name in self.names])

    def as_one_class(self) -> "LabelSet":
        return self._renumbered(self.names if len(self.names) == 1 else ["fish"], [0] * len(self.names))

    def _renumbered(self, names: list[str], numbers: list[int]) -> "LabelSet":
        new = np.array(numbers, int)
        frames = [
            replace(frame, fish=replace(frame.fish, classes=new[frame.fish.classes])) for frame in self.frames
        ]
        return replace(self, names=names, frames=frames)

    def report_repairs(self, listener: Listener) -> None:
        for repair in self.repairs[:REPAIRS_SAID]:
            listener.say(repair)
        if len(self.repairs) > REPAIRS_SAID:
            listener.say(f"... and {len(self.repairs) - REPAIRS_SAID} more such repairs.")
