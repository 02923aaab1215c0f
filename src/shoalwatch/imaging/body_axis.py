"""Find a fish's two ends in its outline."""

from typing import NamedTuple

import cv2
import numpy as np

SLICES = 200
"""The outline is cut into this many slices across its length."""
TIP = 4
"""Slices at an end that say where its tip is."""
STALK = slice(SLICES * 12 // 100, SLICES * 34 // 100)
"""Counted from the tail, the slices in which a fish is narrower than it is as far from its snout."""


class BodyAxis(NamedTuple):
    ends: np.ndarray
    """The snout, and the middle of the tail's edge, which is the fork if it has one: 2 x 2."""
    bend: float
    """How far the midline strays from the line between the ends, as a share of that line."""


def long_axis(outline: np.ndarray) -> np.ndarray:
    """The two points of an outline that are farthest apart: 2 x 2."""
    hull = cv2.convexHull(outline.astype(np.float32))[:, 0].astype(float)
    distances = np.linalg.norm(hull[:, None] - hull, axis=2)
    return hull[[*np.unravel_index(distances.argmax(), distances.shape)]]


def body_axis(outline: np.ndarray) -> BodyAxis:
    moments = cv2.moments(outline.astype(np.float32))
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    depths = _sliced(outline @ axes.T)[0].sum(0)
    if depths[STALK].sum() > depths[::-1][STALK].sum():
        axes = -axes
    mask, corner, step = _sliced(outline @ axes.T)  # the tail is now in the first slice
    rows, columns = np.arange(len(mask)) + 0.5, np.arange(SLICES) + 0.5
    midline = rows @ mask / np.maximum(mask.sum(0), 1e-6)
    snout = SLICES, np.average(midline[-TIP:], weights=mask[:, -TIP:].sum(0) + 1e-6)
    towards_tail = np.polyval(np.polyfit(columns[: STALK.stop], midline[: STALK.stop], 1), columns)
    inside = mask[towards_tail.astype(int).clip(0, len(mask) - 1), np.arange(SLICES)] > 0.5
    fork = int(inside[: STALK.start].argmax())
    ends = np.array([snout, (fork, towards_tail[fork])])
    straying = (midline - np.interp(columns, *ends[::-1].T))[STALK.start : -STALK.start]
    return BodyAxis((corner + step * ends) @ axes, float(abs(straying.mean()) * 1.5 / (SLICES - fork)))


def _sliced(outline: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The outline as a mask that is `SLICES` wide, with that mask's corner and the size of its pixels."""
    corner, (length, depth) = outline.min(0), np.ptp(outline, axis=0)
    step = max(length, depth / 4, 1e-6) / SLICES
    mask = np.zeros((int(depth / step) + 2, SLICES), np.uint8)
    cv2.fillPoly(mask, [(16 * ((outline - corner) / step - 0.5)).round().astype(np.int32)], 1, shift=4)
    return mask.astype(float), corner, step
