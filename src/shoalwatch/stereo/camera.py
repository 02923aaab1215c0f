"""One calibrated camera: from pixels to rays, and from points to pixels.

Pixels count from the picture's top left corner, so the first pixel's centre is (0.5, 0.5). Space is in
millimetres, with EventMeasure's axes: X to the right, Y up, and Z towards the viewer.
"""

from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field
from scipy.spatial.transform import Rotation

from shoalwatch.core.frame import Size

Vector = tuple[float, float, float]
DISTORTION_TERMS = "k1", "k2", "k3", "p1", "p2", "affinity", "shear"
MARGIN = 0.05
"""A lens's model is trusted this far beyond the picture, as a share of its size."""
NEWTON_STEPS = 12


def distortion_basis(points: np.ndarray) -> np.ndarray:
    """How far one unit of each term of Brown's model moves each point: n x 2 x 7."""
    x, y = points.T
    r2, zero = x * x + y * y, np.zeros_like(x)
    along_x = x * r2, x * r2**2, x * r2**3, r2 + 2 * x * x, 2 * x * y, x, y
    along_y = y * r2, y * r2**2, y * r2**3, 2 * x * y, r2 + 2 * y * y, zero, zero
    return np.array([along_x, along_y]).transpose(2, 0, 1)


class Camera(BaseModel):
    """A pinhole camera with Brown's distortion."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    size: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]]
    focal_px: Annotated[float, Field(gt=0)]
    centre_px: tuple[float, float]
    distortion: Annotated[tuple[float, ...], Field(min_length=7, max_length=7)] = (0,) * 7
    """The `DISTORTION_TERMS`, in focal lengths. As in photogrammetry, they correct the measured point;
    OpenCV's distort the ideal one."""
    position_mm: Vector = (0, 0, 0)
    rotation: Vector = (0, 0, 0)
    """From the camera's axes to the rig's, as a rotation vector in radians."""

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """The unit direction in which each pixel looks: n x 3."""
        ideal = self._corrected(self.normalised(pixels))
        rays = Rotation.from_rotvec(self.rotation).apply(np.c_[ideal, -np.ones(len(ideal))])
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def project(self, points: ArrayLike) -> np.ndarray:
        """The pixel at which each point is seen: n x 2. It is NaN for a point well outside the view."""
        relative = np.reshape(points, (-1, 3)) - np.array(self.position_mm)
        local = Rotation.from_rotvec(self.rotation).apply(relative, inverse=True)
        ideal = local[:, :2] / np.maximum(-local[:, 2:], 1e-9)
        corners = self.normalised(np.outer([-MARGIN, 1 + MARGIN], self.size))
        low, high = corners.min(0), corners.max(0)
        measured = ideal.clip(low, high)
        for _ in range(NEWTON_STEPS):
            error = self._corrected(measured) - ideal
            step = np.linalg.solve(self._jacobian(measured), error[..., None])[..., 0]
            measured = (measured - step).clip(low, high)
        pixels = measured * (self.focal_px, -self.focal_px) + self.centre_px
        pixels[~(np.abs(self._corrected(measured) - ideal).max(1) < 1e-5)] = np.nan
        return pixels

    def sees(self, pixels: np.ndarray) -> np.ndarray:
        """Whether each pixel lies in the picture."""
        return ((pixels >= 0) & (pixels <= self.size)).all(-1)

    def normalised(self, pixels: ArrayLike) -> np.ndarray:
        """In focal lengths from the principal point, with y up, and still distorted."""
        return (np.reshape(pixels, (-1, 2)) - np.array(self.centre_px)) / (self.focal_px, -self.focal_px)

    def folds(self) -> bool:
        """Whether two places in the picture would look in one direction, as in no real lens."""
        grid = np.mgrid[0:1:17j, 0:1:17j].reshape(2, -1).T * self.size
        return bool(np.linalg.det(self._jacobian(self.normalised(grid))).min() <= 0)

    def resized(self, size: Size) -> "Camera":
        """For the same view, recorded with another number of pixels."""
        x, y = np.divide(size, self.size).tolist()
        centre = self.centre_px[0] * x, self.centre_px[1] * y
        return self.model_copy(update={"size": size, "focal_px": self.focal_px * x, "centre_px": centre})

    def _corrected(self, points: np.ndarray) -> np.ndarray:
        return points + distortion_basis(points) @ self.distortion

    def _jacobian(self, points: np.ndarray) -> np.ndarray:
        step, here = 1e-6, self._corrected(points)
        return np.stack([self._corrected(points + shift) - here for shift in step * np.eye(2)], 2) / step
