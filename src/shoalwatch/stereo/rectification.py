"""Redraw both views without distortion and facing one way, so that a point lies on one row in both."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from shoalwatch.core.frame import Size
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.rig import Rig, Side

GRID_STEP = 8
"""The mapping is worked out at every eighth pixel, and interpolated between them."""


class Rectifier:
    """Rectified pixels are about as large as the left camera's, and (0, 0) is straight ahead.

    The nearer a point is, the farther to the left the right camera sees it.
    """

    def __init__(self, rig: Rig) -> None:
        across = np.subtract(rig.right.position_mm, rig.left.position_mm)
        down = np.cross(rig.left.axes[:, 2] + rig.right.axes[:, 2], across)
        axes = np.array([across, down, np.cross(across, down)])
        self._axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
        self._focal_px = rig.left.focal_px

    def rectified(self, camera: Camera, pixels: ArrayLike) -> np.ndarray:
        rays = camera.rays(pixels) @ self._axes.T
        return self._focal_px * rays[:, :2] / rays[:, 2:].clip(0.2)

    def pixels(self, camera: Camera, rectified: ArrayLike) -> np.ndarray:
        flat = np.reshape(rectified, (-1, 2))
        return camera.project(
            camera.position_mm + np.c_[flat, np.full(len(flat), self._focal_px)] @ self._axes
        )

    def maps(self, camera: Camera, corner: np.ndarray, size: Size, step: float = 1) -> np.ndarray:
        """For `cv2.remap`: x and y in the camera's picture of a rectified region, sampled every `step`."""
        x, y = ((np.arange(-1, side // GRID_STEP + 2) + 0.5) * GRID_STEP * step for side in size)
        grid = self.pixels(camera, np.dstack(np.meshgrid(x, y)) + corner).reshape(len(y), len(x), 2)
        fine = cv2.resize(grid.astype(np.float32), None, fx=GRID_STEP, fy=GRID_STEP)
        fine = fine[GRID_STEP : GRID_STEP + size[1], GRID_STEP : GRID_STEP + size[0]] - 0.5
        return np.moveaxis(np.nan_to_num(fine, nan=-1), 2, 0).copy()

    def crop(
        self, camera: Camera, image: np.ndarray, corner: np.ndarray, size: Size, step: float
    ) -> np.ndarray:
        x, y = self.maps(camera, corner, size, step)
        return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


class RectifiedView:
    """One camera's whole picture, rectified and scaled to a width. Rows agree with the other camera's."""

    def __init__(self, rig: Rig, side: Side, width: int) -> None:
        self._rectifier, self._camera = Rectifier(rig), rig.cameras_from(side)[0]
        left, right = (
            self._rectifier.rectified(each, np.divide(each.size, 2))[0] for each in (rig.left, rig.right)
        )
        middle = (left if side == "left" else right)[0], (left[1] + right[1]) / 2
        self._corner, self._step = np.subtract(middle, np.divide(rig.left.size, 2)), rig.left.size[0] / width
        self._size = width, round(rig.left.size[1] / self._step)
        self._maps: dict[Size, np.ndarray] = {}
        self.first_column = self._corner[0] / self._step
        """Where its left edge lies. At any range, a point's column is no greater in the right view."""

    def of(self, image: np.ndarray) -> np.ndarray:
        """The image may be the camera's picture at any scale. What the camera does not see is black."""
        if (size := (image.shape[1], image.shape[0])) not in self._maps:
            self._maps[size] = self._rectifier.maps(
                self._camera.resized(size), self._corner, self._size, self._step
            )
        x, y = self._maps[size]
        return cv2.remap(image, x, y, cv2.INTER_LINEAR)
