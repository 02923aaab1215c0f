"""A training picture in the making: four views, with the boxes that go with them."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Canvas:
    views: np.ndarray
    """4 x height x width x 3, in the order of `Views`."""
    boxes: np.ndarray
    classes: np.ndarray
    """A class for each box, or `IGNORE`."""

    def add(self, boxes: np.ndarray, classes: np.ndarray) -> None:
        self.boxes, self.classes = np.vstack([self.boxes, boxes]), np.append(self.classes, classes)

    @property
    def size(self) -> np.ndarray:
        return np.array(self.views.shape[2:0:-1])


IGNORE = -1
PADDING = -2
IMAGE, BACKGROUND, BEFORE, AFTER = range(4)
