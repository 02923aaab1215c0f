"""How much a patch of one picture has changed in the next, apart from having moved."""

import math

import cv2
import numpy as np

PATCH_PX = 24
"""The longer side at which a patch is compared, so that near and far fish are judged alike."""
MIN_PX = 4
SEARCH_SHARE = 0.25
"""How far it is looked for, as a share of that side."""


def mismatch(before: np.ndarray, now: np.ndarray, box: np.ndarray) -> float:
    """One less the best correlation of the box's content nearby. It is NaN for a box too small to tell."""
    left, top, right, bottom = box.round().astype(int).clip(0, np.tile(before.shape[::-1], 2)).tolist()
    short, long = sorted((right - left, bottom - top))
    if short < MIN_PX:
        return math.nan
    reach, scale = max(int(SEARCH_SHARE * long), 3), max(min(PATCH_PX / long, 1), 2 / short)
    padded = cv2.copyMakeBorder(now, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    area, patch = (
        cv2.resize(each, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for each in (
            padded[top : bottom + 2 * reach, left : right + 2 * reach],
            before[top:bottom, left:right],
        )
    )
    return max(1 - float(cv2.matchTemplate(area, patch, cv2.TM_CCOEFF_NORMED).max()), 0)
