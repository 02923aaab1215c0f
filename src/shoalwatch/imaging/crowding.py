"""Tell a frame that holds a school of hundreds of small fish, which a detector may miss altogether."""

import cv2
import numpy as np

from shoalwatch.core.frame import MotionViews, size_with_area

PIXELS = 384 * 216
MIN_SCHOOL = 150
MIN_FOUND_SHARE = 0.7
MIN_CONTRAST = 20
FISH_AREA = 8, 250
"""In pixels, at the size above."""
MAX_CLUTTER = 0.3
"""Weed, ripples and gravel also give specks and tangles. This is the most of all blobs that may be such."""


def is_crowded(views: MotionViews, found: int = 0) -> bool:
    """Whether it is filled with small moving blobs, far more than the fish that were `found`."""
    if views.before is views.after:  # a still shows no movement
        return False
    size = size_with_area(views.image.shape[1::-1], PIXELS)
    other = views.after if views.before is views.image else views.before
    grey, neighbour = (
        cv2.cvtColor(cv2.resize(each, size), cv2.COLOR_RGB2GRAY) for each in (views.image, other)
    )
    moving = cv2.absdiff(grey, neighbour) > MIN_CONTRAST
    if np.count_nonzero(moving) < 0.02 * moving.size:
        return False
    water = cv2.blur(grey, (25, 25))
    dark = _school_size(cv2.subtract(water, grey) > MIN_CONTRAST, moving)
    light = _school_size(cv2.subtract(grey, water) > MIN_CONTRAST, moving)
    if dark and light:  # a mottled bed under a moving camera
        return False
    return found < MIN_FOUND_SHARE * (dark + light)


def _school_size(mask: np.ndarray, moving: np.ndarray) -> int:
    """The number of blobs that may be fish, or 0 if they are no school."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    if count <= MIN_SCHOOL:
        return 0
    areas = np.bincount(labels[mask], minlength=count)[1:]
    moving_areas = np.bincount(labels[mask & moving], minlength=count)[1:]
    fish = (areas >= FISH_AREA[0]) & (areas <= FISH_AREA[1]) & (moving_areas >= 0.1 * areas)
    return int(fish.sum()) if fish.sum() >= MIN_SCHOOL and fish.mean() >= 1 - MAX_CLUTTER else 0
