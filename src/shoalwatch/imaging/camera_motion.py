"""Tell whether the camera itself has moved, however much moves in front of it.

The broad shapes of a scene stay in place when weed sways and fish pass, so they show whether two frames have
one view. Points that are tracked from one frame to the next show whether the whole scene moves.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

WIDTH, HEIGHT, CELL = 192, 108, 12
"""Frames are compared at this size, and in its pixels. A point is tracked in each square cell."""
MAX_HUE_CHANGE, MAX_LIGHT_RATIO = 0.05, 1.5
MIN_GRADIENT = 0.12
"""Of a cell's texture in its weaker direction, in levels out of 255 a pixel."""
MIN_CORRELATION, MIN_RIG_CONTRAST = 0.7, 2.0
MAX_PAN = 4
"""Between two frames, in the pixels of their broad shapes."""
MIN_POINTS, MIN_SHIFT_PX, MAX_MISFIT_PX = 12, 0.8, 1.2

_POINTS = np.mgrid[CELL // 2 : HEIGHT : CELL, CELL // 2 : WIDTH : CELL][::-1].reshape(2, -1).T.astype("f4")


@dataclass(frozen=True, eq=False)
class View:
    """A frame of `WIDTH` by `HEIGHT`, in RGB."""

    time_s: float
    image: np.ndarray
    scene: np.ndarray | bool = True
    """Where its broad shapes are those of the scene, and not of the rig."""

    @cached_property
    def layout(self) -> np.ndarray:
        """Its broad shapes, without the lighting. The dot product of two layouts is their correlation."""
        return unit((_levelled(self.shapes, 9) * self.scene).ravel())

    @cached_property
    def detail(self) -> float:
        """The contrast of those shapes. A bait arm in open water covers too little to add to it."""
        return float(np.percentile(np.abs(self.shapes), 65))

    @cached_property
    def light(self) -> float:
        return float(self.image.mean()) + 1

    @cached_property
    def hue(self) -> np.ndarray:
        """The shares of red, green and blue. Water takes the red."""
        return (np.array(cv2.mean(self.image)[:3]) + 1) / (3 * self.light)

    def has_colour_of(self, other: "View") -> bool:
        same_light = 1 / MAX_LIGHT_RATIO < self.light / other.light < MAX_LIGHT_RATIO
        return same_light and np.abs(self.hue - other.hue).max() < MAX_HUE_CHANGE

    @cached_property
    def texture(self) -> np.ndarray:
        return cv2.GaussianBlur(self._grey, (0, 0), 0.8) - cv2.blur(self._grey, (11, 11))

    @property
    def _grey(self) -> np.ndarray:
        return cv2.cvtColor(self.image.astype("f4"), cv2.COLOR_RGB2GRAY)

    @cached_property
    def shapes(self) -> np.ndarray:
        small = cv2.resize(self._grey, (WIDTH // 4, HEIGHT // 4), interpolation=cv2.INTER_AREA)
        return (cv2.blur(small, (3, 3)) + small - 2 * cv2.blur(small, (7, 7)))[3:-3, 3:-3] / 2


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) + 1e-6)


def without_rig(views: list[View], open_water: list[View]) -> list[View]:
    """What shows in open water too, such as a bait arm or a clock, says nothing of where the camera is."""
    rig = np.abs(np.median([view.shapes for view in open_water], axis=0)) > MIN_RIG_CONTRAST
    scene = cv2.dilate(rig.astype("u1"), np.ones((3, 3), "u1")) == 0
    return [replace(view, scene=scene) for view in views]


def _track_points(first: View, second: View) -> tuple[np.ndarray, np.ndarray]:
    """The textured points of one frame that are found again in the other, and how far each has moved."""
    corners = cv2.cornerMinEigenVal(first.texture, CELL)[CELL // 2 :: CELL, CELL // 2 :: CELL]
    points = _POINTS[corners.ravel() >= 4 * MIN_GRADIENT**2]  # OpenCV gives four times the squared gradient
    if not len(points):
        return points, points
    one, other = (
        (128 + 45 * _levelled(each.texture, 21)).clip(0, 255).astype("u1") for each in (first, second)
    )
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        one, other, points, points.copy(), winSize=(13, 13), maxLevel=3
    )
    before, after = _patches(first.texture, points), _patches(second.texture, moved)
    kept = (found[:, 0] > 0) & ((before * after).sum(1) >= MIN_CORRELATION)
    return points[kept], (moved - points)[kept]


def unmoved_points(first: View, second: View) -> set[tuple[float, float]]:
    points, shifts = _track_points(first, second)
    return {(x, y) for x, y in points[np.hypot(*shifts.T) < MIN_SHIFT_PX / 2].tolist()}


def scene_moves(first: View, second: View) -> bool:
    return _pans(first, second) or _points_move_as_one(first, second)


def _pans(first: View, second: View) -> bool:
    """Whether the broad shapes of both sides have shifted alike. It needs no fine texture."""
    shifts = []
    for one, other in zip(
        *(np.hsplit(each.layout.reshape(each.shapes.shape), 2) for each in (first, second)), strict=True
    ):
        middle = one[MAX_PAN:-MAX_PAN, MAX_PAN:-MAX_PAN]
        fits = cv2.matchTemplate(other, middle, cv2.TM_CCOEFF_NORMED)
        if fits.max() < max(MIN_CORRELATION, fits[MAX_PAN, MAX_PAN] + 0.2):
            return False
        shifts.append(np.unravel_index(fits.argmax(), fits.shape))
    return bool(np.abs(np.subtract(*shifts)).max() <= 1)


def _points_move_as_one(first: View, second: View) -> bool:
    """As those of a scene that turns or comes nearer."""
    points, shifts = _track_points(first, second)
    moving = np.hypot(*shifts.T) >= MIN_SHIFT_PX
    if moving.sum() < max(MIN_POINTS, 0.4 * len(points)):
        return False
    before, after = points[moving], (points + shifts)[moving]
    _, fitting = cv2.estimateAffine2D(before, after, ransacReprojThreshold=MAX_MISFIT_PX)
    return fitting is not None and bool(fitting.sum() >= max(MIN_POINTS, 0.65 * len(before)))


def _levelled(image: np.ndarray, window: int) -> np.ndarray:
    """With equal contrast everywhere, but for where there is next to none."""
    return image / np.sqrt(cv2.blur(image**2, (window, window)) + 0.3)


def _patches(texture: np.ndarray, centres: np.ndarray) -> np.ndarray:
    rows, columns = np.mgrid[:CELL, :CELL].reshape(2, -1).astype("f4") - CELL // 2
    patches = cv2.remap(texture, centres[:, :1] + columns, centres[:, 1:] + rows, cv2.INTER_LINEAR)
    patches -= patches.mean(1, keepdims=True)
    return patches / (np.linalg.norm(patches, axis=1, keepdims=True) + 1e-6)
