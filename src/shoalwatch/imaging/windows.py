"""Cut a window from a picture at a fixed size, to a fraction of a pixel."""

import cv2
import numpy as np

from shoalwatch.core.detections import box_sizes

OUTSIDE = 114, 114, 114
"""The colour of whatever lies beyond the picture's edge."""


def cut_window(image: np.ndarray, window: np.ndarray, side: int) -> np.ndarray:
    """The box `window`, stretched to a square. A large one is averaged down, so that it does not alias."""
    steps = np.ceil(box_sizes(window) / side).clip(1, 4).astype(int)
    scale = box_sizes(window) / (side * steps)
    matrix = np.c_[np.diag(scale), window[:2] + scale / 2 - 0.5]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, matrix, (side * steps).tolist(), flags=flags, borderValue=OUTSIDE)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)
