"""Four overlapping tiles, which show a detector small fish at nearly twice their usual size."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from shoalwatch.core.detections import box_sizes
from shoalwatch.core.frame import MotionViews, Size

ZOOM = 1.85
EDGE_PX = 3
MAX_SIDE_PX = 96
"""In a tile. A larger fish is better seen in the whole frame, with its surroundings."""


def tiled_size(tile: Size) -> Size:
    """The size of a picture that four such tiles cover."""
    return 2 * round(tile[0] * ZOOM / 2), 2 * round(tile[1] * ZOOM / 2)


def split_into_tiles(views: MotionViews, tile: Size) -> Iterator[tuple[np.ndarray, MotionViews]]:
    """Each tile's box in the picture, and its views."""
    height, width = views.image.shape[:2]
    for left, top in product((0, width - tile[0]), (0, height - tile[1])):
        right, bottom = left + tile[0], top + tile[1]
        pictures = (picture[top:bottom, left:right] for picture in views.pictures)
        yield np.array([left, top, right, bottom]), MotionViews(*pictures)


def small_and_whole(boxes: np.ndarray, tile: np.ndarray, size: Size) -> np.ndarray:
    """Which of a tile's boxes to keep. One that reaches an inner edge may be a part of a fish."""
    inner = tile != [0, 0, *size]
    cut = ((boxes - tile) * [1, 1, -1, -1] < EDGE_PX) & inner
    return ~cut.any(1) & (box_sizes(boxes).max(1) <= MAX_SIDE_PX)
