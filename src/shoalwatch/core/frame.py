"""One picture and its place in time."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

MOST_ASPECT = 16
"""A narrower strip is stretched when it is scaled, so that its area stays bounded."""

Size = tuple[int, int]
"""Width and height in pixels."""
Fit = Callable[[Size], Size]
"""From the size at which a picture is displayed to the size at which it is wanted."""


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright picture, usually scaled to what a model wants."""

    image: np.ndarray
    """RGB, uint8, height x width x 3."""
    index: int
    """Counts the file's own frames from 0."""
    time_s: float
    size: Size
    """The size at which a player displays the frame. Boxes are in these pixels."""

    @property
    def scaled_size(self) -> Size:
        return self.image.shape[1], self.image.shape[0]


def with_area(size: Size, pixels: float, multiple: int = 1) -> Size:
    """The size of about this area and the same shape whose sides are multiples of `multiple`."""
    aspect = min(max(size[0] / size[1], 1 / MOST_ASPECT), MOST_ASPECT)
    rows = max(round(math.sqrt(pixels / aspect) / multiple), 2)
    columns = max(round(rows * aspect), 2)
    return columns * multiple, rows * multiple


def at_most(pixels: float) -> Fit:
    """Shrinks a larger picture to about this area, and leaves a smaller one as it is."""
    return lambda size: size if size[0] * size[1] <= pixels else with_area(size, pixels, 2)


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR
    )
