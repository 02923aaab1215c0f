"""Fish or scenes that have been given a name: where they are on disk, and their pictures in memory."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shoalwatch.core.frame import Size
from shoalwatch.core.taxa import name_key

UNSEEN_CLASS = -1
"""The label of a picture whose name is not among the classes."""


@dataclass(frozen=True)
class LabelledCrop:
    path: Path
    name: str
    group: str
    """Specimens of one group are too alike to be split between training and testing."""
    index: int = 0
    box: tuple[float, ...] | None = None
    """Left, top, right, bottom; or the x and y of a point on the fish. None for a whole picture."""
    size: Size | None = None
    """Of the picture on which the box was drawn, if it may differ from the file's."""


@dataclass(frozen=True)
class LabelledInterval:
    """A span of a video, or a whole clip or still, in which the fish do one thing."""

    path: Path
    name: str
    group: str
    start_s: float = 0.0
    end_s: float = math.inf


@dataclass(frozen=True, eq=False)
class ImageSet:
    names: list[str]
    images: list[np.ndarray]
    labels: np.ndarray
    groups: np.ndarray
    origins: np.ndarray
    """Each picture's file and frame, in words."""
    measures: np.ndarray | None = None
    """For behaviour, a row of numbers that goes with each picture."""

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: np.ndarray | slice) -> "ImageSet":
        images = [self.images[row] for row in np.arange(len(self))[rows]]
        measures = None if self.measures is None else self.measures[rows]
        return ImageSet(
            self.names, images, self.labels[rows], self.groups[rows], self.origins[rows], measures
        )

    def joined(self, other: "ImageSet") -> "ImageSet":
        labels, groups, origins = (
            np.append(getattr(self, key), getattr(other, key)) for key in ("labels", "groups", "origins")
        )
        measures = (
            self.measures
            if other.measures is None or self.measures is None
            else np.vstack([self.measures, other.measures])
        )
        return ImageSet(self.names, self.images + other.images, labels, groups, origins, measures)

    def regrouped(self, groups: np.ndarray) -> "ImageSet":
        return replace(self, groups=groups)

    def by_class(self) -> list[np.ndarray]:
        return [np.flatnonzero(self.labels == label) for label in range(len(self.names))]


def build_image_set(
    named: list[tuple[np.ndarray, str, str, str]], names: list[str] | None = None
) -> ImageSet:
    """From each picture with its name, group and origin. The classes are `names`, or else all that occur."""
    names = names or sorted({name for _, name, _, _ in named}, key=str.casefold)
    numbers = {name_key(name): number for number, name in enumerate(names)}
    labels = np.array([numbers.get(name_key(name), UNSEEN_CLASS) for _, name, _, _ in named], int)
    groups, origins = (np.array([row[column] for row in named], object) for column in (2, 3))
    return ImageSet(names, [row[0] for row in named], labels, groups, origins)


def round_robin(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """An order that takes the classes in turn, and their groups in turn, for work that may be cut short."""
    order = np.random.default_rng(0).permutation(len(labels))
    for keys in groups, labels:
        by_key = np.argsort(keys[order], kind="stable")
        ranks = np.arange(len(order)) - np.searchsorted(keys[order][by_key], keys[order][by_key])
        order = order[np.argsort(ranks[np.argsort(by_key)], kind="stable")]
    return order
