"""Scored boxes, and the geometry that goes with them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from shoalwatch.core.frame import Size

NO_OUTLINE = np.empty((0, 2))
MIN_NESTED_AREA = 0.3
"""A box with less of another's area is a small fish in front of it, and not a part of it."""


@dataclass(frozen=True, eq=False)
class Detections:
    """The boxes of one frame, as parallel arrays. `Detections()` is a frame with none."""

    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    """N x 4: left, top, right, bottom."""
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    classes: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """Positions in the model's list of labels."""
    outlines: np.ndarray | None = None
    """If any box has a mask: for each, the points of a polygon, or `NO_OUTLINE`. See `ragged`."""

    def __post_init__(self) -> None:
        count = len(self.scores)
        if self.boxes.shape != (count, 4) or self.classes.shape != (count,):
            raise ValueError(
                f"{count} scores need boxes of shape ({count}, 4) and classes of shape ({count},), "
                f"not {self.boxes.shape} and {self.classes.shape}"
            )

    @classmethod
    def joined(cls, parts: list["Detections"]) -> "Detections":
        columns = ((part.boxes, part.scores, part.classes) for part in [cls(), *parts])
        boxes, scores, classes = map(np.concatenate, zip(*columns, strict=True))
        if all(part.outlines is None for part in parts):
            return cls(boxes, scores, classes)
        return cls(boxes, scores, classes, ragged(each for part in parts for each in part.each_outline()))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Detections":
        outlines = None if self.outlines is None else self.outlines[rows]
        return Detections(self.boxes[rows], self.scores[rows], self.classes[rows], outlines)

    def each_outline(self) -> list[np.ndarray]:
        return [NO_OUTLINE] * len(self) if self.outlines is None else list(self.outlines)

    def rescaled(self, old: Size, new: Size) -> "Detections":
        """The same boxes on a picture of another size, cut to its edges."""
        outlines = self.outlines
        if outlines is not None:
            outlines = ragged(scaled(outline, old, new).clip(0, new) for outline in outlines)
        moved = replace(self, boxes=scaled(self.boxes, old, new).clip(0, np.tile(new, 2)), outlines=outlines)
        return moved[(box_sizes(moved.boxes) > 0).all(1)]

    def nms(self, max_iou: float) -> "Detections":
        """Greedy non-maximum suppression across all classes. The best score comes first."""
        ranked = self[np.argsort(-self.scores, kind="stable")]
        rectangles = np.c_[ranked.boxes[:, :2], box_sizes(ranked.boxes)].astype(float)
        ranks = [*map(float, range(len(ranked), 0, -1))]  # in place of scores, which may tie
        kept = cv2.dnn.NMSBoxes(rectangles.tolist(), ranks, 0, max_iou)
        return ranked[np.array(kept, np.intp)]


def ragged(outlines: Iterable[np.ndarray]) -> np.ndarray:
    """An array of arrays of different lengths, which is indexed like the boxes."""
    return np.fromiter(outlines, object)


def scaled(places: np.ndarray, old: Size, new: Size) -> np.ndarray:
    """Points or boxes, on a picture of another size."""
    return places * np.tile(np.divide(new, old), places.shape[-1] // 2)


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def box_sizes(boxes: np.ndarray) -> np.ndarray:
    """Width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def boxes_from_centres(centre: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Boxes from their centres and their widths and heights."""
    return np.concatenate([centre - side / 2, centre + side / 2], axis=-1)


def _shared(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    width = np.minimum(first[..., 2], second[..., 2]) - np.maximum(first[..., 0], second[..., 0])
    height = np.minimum(first[..., 3], second[..., 3]) - np.maximum(first[..., 1], second[..., 1])
    return width.clip(0) * height.clip(0)


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each of the first boxes shares with each of the second."""
    return _shared(first[:, None], second)


def paired_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union, row by row."""
    shared = _shared(first, second)
    return shared / np.maximum(areas(first) + areas(second) - shared, 1e-9)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same for every pair."""
    return paired_iou(first[:, None], second)


def intersection_over_area(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How much of each of the first boxes lies inside each of the second."""
    return intersections(first, second) / np.maximum(areas(first), 1e-9)[:, None]


def nested_pairs(first: np.ndarray, second: np.ndarray, min_inside: float) -> np.ndarray:
    """For every pair, whether this share of the smaller box lies in the other, and it is not far smaller."""
    ours, theirs = areas(first)[:, None], areas(second)
    smaller, larger = np.minimum(ours, theirs), np.maximum(ours, theirs)
    return (intersections(first, second) >= min_inside * smaller) & (smaller >= MIN_NESTED_AREA * larger)
