"""Tell whether the camera itself moved between two frames, however much moves in front of it.

Points on a grid are tracked from one frame to the next. Fish, weed and silt move some of them, and the rig's
own arm holds some still whatever the camera does. So the measures are of many points, and never of all.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

WIDTH, HEIGHT, CELL = 192, 108, 12
"""Frames are compared at this size, in square cells. Distances are in its pixels."""
MIN_CONTRAST = 0.6
"""Of a cell's texture, out of 255."""
MIN_CORRELATION = 0.7
MIN_POINTS = 10
MIN_TRAVEL_PX = 1.0

_POINTS = np.mgrid[CELL // 2 : HEIGHT : CELL, CELL // 2 : WIDTH : CELL][::-1].reshape(2, -1).T.astype("f4")


@dataclass(frozen=True, eq=False)
class Texture:
    """A frame's detail, without its lighting."""

    detail: np.ndarray
    levelled: np.ndarray
    """The same in 8 bits, with equal contrast everywhere."""
    textured: np.ndarray
    """For each cell, whether it has enough to be tracked by."""
    colour: np.ndarray
    """The mean of red, green and blue."""

    @classmethod
    def of(cls, image: np.ndarray) -> Self:
        image = cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
        grey = image.mean(2, dtype="f4")
        detail = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 5)
        contrast = np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 8)) + MIN_CONTRAST
        levelled = (128 + 45 * detail / contrast).clip(0, 255).astype(np.uint8)
        return cls(detail, levelled, _cells(detail).std(1) >= MIN_CONTRAST, np.array(cv2.mean(image)[:3]))

    def likeness(self, other: "Texture") -> float:
        """How much of this view the other shows in the same place: its cells' median correlation."""
        cells = _correlations(_cells(self.detail), _cells(other.detail))[self.textured]
        return float(np.median(cells)) if len(cells) else 0.0


@dataclass(frozen=True, eq=False)
class Tracking:
    """Where the textured points of one frame went in another."""

    points: np.ndarray
    shifts: np.ndarray

    @classmethod
    def between(cls, first: Texture, second: Texture) -> Self:
        if not len(points := _POINTS[first.textured]):
            return cls(points, points)
        moved, found, _ = cv2.calcOpticalFlowPyrLK(
            first.levelled, second.levelled, points, points.copy(), winSize=(13, 13), maxLevel=3
        )
        same = _correlations(_patches(first.detail, points), _patches(second.detail, moved))
        kept = (found[:, 0] > 0) & (same >= MIN_CORRELATION)
        return cls(points[kept], (moved - points)[kept])

    def __len__(self) -> int:
        return len(self.points)

    def distance_of(self, count: int) -> float:
        """The least distance within which this many points stayed."""
        return float(np.sort(np.hypot(*self.shifts.T))[count - 1]) if len(self) >= count else np.inf

    def is_rigid_motion(self) -> bool:
        """Whether the points that moved did so as one scene, which pans, turns or comes nearer."""
        moving = np.hypot(*self.shifts.T) >= MIN_TRAVEL_PX
        if moving.sum() < max(MIN_POINTS, len(self) / 2):
            return False
        before = self.points[moving]
        _, fitting = cv2.estimateAffine2D(before, before + self.shifts[moving], ransacReprojThreshold=0.7)
        return fitting is not None and bool(fitting.sum() >= max(MIN_POINTS, 0.7 * len(before)))


def _cells(detail: np.ndarray) -> np.ndarray:
    return detail.reshape(HEIGHT // CELL, CELL, WIDTH // CELL, CELL).swapaxes(1, 2).reshape(-1, CELL * CELL)


def _patches(detail: np.ndarray, centres: np.ndarray) -> np.ndarray:
    offsets = np.mgrid[:CELL, :CELL].reshape(2, -1).astype("f4") - CELL // 2
    return cv2.remap(detail, centres[:, :1] + offsets[1], centres[:, 1:] + offsets[0], cv2.INTER_LINEAR)


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = first - first.mean(1, keepdims=True), second - second.mean(1, keepdims=True)
    return (first * second).sum(1) / (np.sqrt((first**2).sum(1) * (second**2).sum(1)) + 1e-6)
