"""Tell pictures in which no fish could be seen: dark, burnt out, blocked or blank.

A picture with detail can be read, however dim it is. One without can be read only if it has the colour of
open water. Black bars, sensor noise, and captions or logos that were burnt in do not count as detail.
"""

import cv2
import numpy as np

DARK = "the picture is dark"
BURNT_OUT = "the picture is burnt out"
BLOCKED = "the view is blocked or blank"

WIDTH, HEIGHT = 128, 72
"""The size at which pictures are judged. Levels and contrasts below are out of 255."""
CAPTION_ROWS = 16
"""Clocks and logos lie within this many rows of the top or the bottom."""
BLACK_LEVEL, DARK_LEVEL, WHITE_LEVEL = 12, 40, 235
MIN_CONTRAST, CAPTION_CONTRAST = 1.75, 4
MIN_DETAIL_SHARE = 0.002


def downscale(image: np.ndarray) -> np.ndarray:
    """In two steps, which is several times quicker than averaging every pixel."""
    double = cv2.resize(image, (2 * WIDTH, 2 * HEIGHT))
    return cv2.resize(double, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def unreadable_cause(image: np.ndarray) -> str | None:
    """Why no fish could be seen in this RGB picture, or None if one could."""
    small = downscale(image)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    rows, columns = _inside_bars(grey, axis=1), _inside_bars(grey, axis=0)
    small, levels = small[rows, columns], grey[rows, columns].astype(np.float32)
    contrast = np.abs(cv2.GaussianBlur(levels, (5, 5), 0.9) - cv2.GaussianBlur(levels, (13, 13), 2.5))
    min_contrast = max(MIN_CONTRAST, 1.5 * _noise(levels))
    scene = ~_captions(contrast, max(CAPTION_CONTRAST, min_contrast))
    brightest = np.maximum(np.maximum(small[..., 0], small[..., 1]), small[..., 2])
    if np.count_nonzero(scene & (brightest > BLACK_LEVEL)) < MIN_DETAIL_SHARE * scene.size:
        return DARK
    detail = scene & (contrast > min_contrast)
    if np.count_nonzero(detail) >= MIN_DETAIL_SHARE * scene.size:
        return None
    red, green, blue = np.median(small[scene][::7], axis=0)
    if max(red, green, blue) < DARK_LEVEL:
        return DARK
    if 0.3 * red + 0.6 * green + 0.1 * blue > WHITE_LEVEL:
        return BURNT_OUT
    is_water = red < 0.95 * max(green, blue)  # water absorbs red first
    is_blank_screen = sorted((red, green, blue))[1] < BLACK_LEVEL  # pure blue or green
    return None if is_water and not is_blank_screen else BLOCKED


def _inside_bars(grey: np.ndarray, axis: int) -> slice:
    """The rows or columns between a pair of black bars, which may carry a caption."""
    lit = np.flatnonzero((grey > BLACK_LEVEL // 2).mean(axis) > 0.5)
    length = grey.shape[1 - axis]
    bar = min(lit[0], length - 1 - lit[-1]) if len(lit) else 0
    return slice(bar + 2, -bar - 2) if 0 < bar < 0.38 * length else slice(None)


def _captions(contrast: np.ndarray, min_contrast: float) -> np.ndarray:
    """Around sharp marks near the top or bottom, and a lone centred line such as "no signal"."""
    sharp = (contrast > min_contrast).astype(np.uint8)
    middle = sharp[CAPTION_ROWS:-CAPTION_ROWS]
    if middle.any():
        peaks = contrast[CAPTION_ROWS:-CAPTION_ROWS]
        left, _, width, height = cv2.boundingRect((peaks >= 0.6 * peaks.max()).astype(np.uint8))
        is_centred = abs(2 * left + width - sharp.shape[1]) <= 4
        if not (is_centred and width >= 4 * height and cv2.boundingRect(middle)[3] <= HEIGHT // 4):
            middle[:] = 0
    return cv2.dilate(sharp, np.ones((15, 19), np.uint8)).astype(bool)


def _noise(levels: np.ndarray) -> float:
    """The standard deviation of pixel noise, from the median diagonal difference."""
    diagonal = np.diff(np.diff(levels, axis=0)[::2], axis=1)[:, ::2]
    return 0.74 * float(np.median(np.abs(diagonal)))
