"""A fish's mask is kept as one polygon, which scales and moves as easily as its box.

Several parts, and holes, are joined by bridges of no width. What is inside follows the even-odd rule.
"""

import cv2
import numpy as np
from pycocotools import mask as run_lengths

from shoalwatch.core.detections import NO_OUTLINE

FINER = 4


def merge_polygons(rings: list[np.ndarray]) -> np.ndarray:
    rings = [ring for ring in rings if len(ring) > 2]
    if len(rings) < 2:
        return rings[0] if rings else NO_OUTLINE
    return np.concatenate([part for ring in rings for part in (ring, ring[:1], rings[0][:1])][:-1])


def mask_to_polygon(mask: np.ndarray) -> np.ndarray:
    """The outline that `polygon_to_mask` turns back into this mask. It runs along the pixels' edges."""
    left, top, width, height = cv2.boundingRect(mask := mask.astype(np.uint8))
    if not width:
        return NO_OUTLINE
    fine = mask[top : top + height, left : left + width].repeat(FINER, 0).repeat(FINER, 1)
    rings, _ = cv2.findContours(fine, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    corners = (((ring[:, 0] + 0.5) / FINER).round() + np.array([left, top]) for ring in rings)
    return merge_polygons([ring[(ring != np.roll(ring, 1, 0)).any(1)] for ring in corners])


def polygon_to_mask(outline: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Height x width, true inside the outline."""
    return run_lengths.decode(_encoded([outline], size))[..., 0] > 0


def polygon_area(outline: np.ndarray) -> float:
    corner = np.floor(outline.min(0))
    return float(
        polygon_to_mask(outline - corner, tuple(np.ceil(outline.max(0) - corner).astype(int) + 1)).sum()
    )


def bounding_box(outline: np.ndarray) -> np.ndarray:
    return np.r_[outline.min(0), outline.max(0)]


def is_whole(outline: np.ndarray, size: tuple[int, ...]) -> bool:
    """Whether there is an outline, and the picture's edge does not cut it."""
    return bool(len(outline) and outline.min() > 1 and (outline < np.subtract(size, 1)).all())


def mask_overlaps(first: list[np.ndarray], second: list[np.ndarray], size: tuple[int, ...]) -> np.ndarray:
    """Intersection over union of every pair of outlines."""
    if not first or not second:
        return np.empty((len(first), len(second)))
    return run_lengths.iou(_encoded(first, size), _encoded(second, size), [0] * len(second))


def _encoded(outlines: list[np.ndarray], size: tuple[int, ...]) -> list:
    width, height = size
    reach = 2 * max(size)  # the library's work grows with the length of the edges
    polygons = [each.clip(-reach, reach).ravel().tolist() if len(each) > 2 else [0] * 6 for each in outlines]
    return run_lengths.frPyObjects(polygons, height, width)
