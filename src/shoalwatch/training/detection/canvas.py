"""A training picture under construction: its views and its boxes."""

import cv2
import numpy as np

from shoalwatch.core.detections import NO_OUTLINE, areas
from shoalwatch.core.frame import MotionViews, Size
from shoalwatch.simulation.sprites import paste
from shoalwatch.training.methods.detector import IGNORE

IMAGE, BACKGROUND, BEFORE, AFTER = range(4)
MAX_OCCLUSION = 0.6


class Canvas:
    def __init__(self, size: Size, still: bool = False) -> None:
        self.size, self.still = np.array(size), still
        self.views = np.full((1 if still else 4, *size[::-1], 3), 114, np.uint8)
        """In the order of `MotionViews`. A still has only the image."""
        self.foreground = np.zeros(size[::-1], np.uint8)
        self.boxes = np.empty((0, 4))
        self.classes = np.empty(0, int)
        """A class for each box, or `IGNORE`."""
        self.outlines: list[np.ndarray] = []

    @property
    def frames(self) -> list[np.ndarray]:
        """The views that are frames of the video, which the background is not."""
        return [view for number, view in enumerate(self.views) if number != BACKGROUND]

    def stacked(self, channels: int) -> np.ndarray:
        """The network's input."""
        if self.still:
            return MotionViews.still(self.views[IMAGE]).stacked(channels)
        return MotionViews(*[*self.views, self.foreground]).stacked(channels)

    def add(self, boxes: np.ndarray, classes: np.ndarray, outlines: list[np.ndarray] | None = None) -> None:
        self.boxes, self.classes = np.vstack([self.boxes, boxes]), np.append(self.classes, classes)
        self.outlines += outlines or [NO_OUTLINE] * len(boxes)

    def colour_at(self, point: np.ndarray) -> np.ndarray:
        """The scene's mean colour around a point."""
        left, top = (point.clip(0, self.size - 1) - 48).clip(0).astype(int)
        return np.array(cv2.mean(self.views[IMAGE][top : top + 96 : 8, left : left + 96])[:3])

    def paste_fixed(self, sprite: np.ndarray, corner: np.ndarray) -> None:
        for view in self.views:
            paste(view, sprite, corner)

    def paste_moving(self, sprite: np.ndarray, corner: np.ndarray, step: np.ndarray, turn: float = 0) -> None:
        """Paste a sprite that moves by `step` and `turn` degrees a frame, and so is not in the background."""
        paste(self.views[IMAGE], sprite, corner)
        for view, sign in () if self.still else ((BEFORE, -1), (AFTER, 1)):
            paste(self.views[view], _rotated(sprite, sign * turn), corner + sign * step)

    def ignore_occluded(self, mask: np.ndarray) -> None:
        """Ignore the fish whose boxes are mostly under a mask of zeros and ones."""
        sums, (left, top, right, bottom) = cv2.integral(mask), self.boxes.astype(int).T
        covered = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        self.classes[covered > MAX_OCCLUSION * areas(self.boxes)] = IGNORE


def _rotated(sprite: np.ndarray, degrees: float) -> np.ndarray:
    if not degrees:
        return sprite
    height, width = sprite.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return cv2.warpAffine(sprite, matrix, (width, height))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
