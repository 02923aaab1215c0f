"""A training picture in the making: four views, with the boxes that go with them."""

import numpy as np

from shoalwatch.core.detections import NO_OUTLINE
from shoalwatch.core.frame import Size
from shoalwatch.simulation.sprites import paste

IMAGE, BACKGROUND, BEFORE, AFTER = range(4)


class Canvas:
    def __init__(self, size: Size) -> None:
        self.size = np.array(size)
        self.views = np.full((4, *size[::-1], 3), 114, np.uint8)
        """In the order of `Views`."""
        self.foreground = np.zeros(size[::-1], np.uint8)
        self.boxes = np.empty((0, 4))
        self.classes = np.empty(0, int)
        """A class for each box, or `IGNORE`."""
        self.outlines: list[np.ndarray] = []

    def add(self, boxes: np.ndarray, classes: np.ndarray, outlines: list[np.ndarray] | None = None) -> None:
        self.boxes, self.classes = np.vstack([self.boxes, boxes]), np.append(self.classes, classes)
        self.outlines += outlines or [NO_OUTLINE] * len(boxes)

    def lay_moving(self, sprite: np.ndarray, corner: np.ndarray, step: np.ndarray) -> None:
        """Lay a sprite that moves by `step` from each frame to the next, and so is not in the background."""
        for view, shift in (IMAGE, 0 * step), (BEFORE, -step), (AFTER, step):
            paste(self.views[view], sprite, corner + shift)
