"""One calibrated camera: from pixels to rays, and from points to pixels.

Pixels count from the picture's top left corner, so the first pixel's centre is (0.5, 0.5). Space is in
millimetres, with EventMeasure's axes: X to the right, Y up, and Z towards the viewer.
"""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field

from shoalwatch.core.frame import Size

Vector = tuple[float, float, float]
FROM_OPENCV_AXES = np.diag([1.0, -1.0, -1.0])
"""OpenCV's Y points down, and its Z away from the viewer."""
MARGIN = 0.05
"""A lens's model is trusted this far beyond the picture, as a share of its size."""
_UNTIL_EXACT = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 200, 1e-12


class Camera(BaseModel):
    """A pinhole camera with Brown's distortion, as in OpenCV."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    size: tuple[Annotated[int, Field(gt=0)], Annotated[int, Field(gt=0)]]
    focal_px: Annotated[float, Field(gt=0)]
    centre_px: tuple[float, float]
    aspect: Annotated[float, Field(gt=0)] = 1
    """The horizontal focal length, as a share of `focal_px`."""
    skew: float = 0
    distortion: tuple[float, float, float, float, float] = (0, 0, 0, 0, 0)
    """OpenCV's k1, k2, p1, p2 and k3."""
    position_mm: Vector = (0, 0, 0)
    rotation: Vector = (0, 0, 0)
    """From the camera's axes to the rig's, as a rotation vector in radians."""

    def rays(self, pixels: ArrayLike) -> np.ndarray:
        """The unit direction in which each pixel looks: n x 3."""
        distorted = (np.reshape(pixels, (-1, 2)) - np.array(self.centre_px)) @ np.linalg.inv(self._scale)
        if not len(distorted):
            return np.empty((0, 3))
        lens = np.array(self.distortion, float)
        ideal = cv2.undistortImagePoints(distorted[:, None], np.eye(3), lens, None, _UNTIL_EXACT)
        rays = np.c_[ideal.reshape(-1, 2), np.ones(len(distorted))] @ self.axes.T
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def project(self, points: ArrayLike) -> np.ndarray:
        """The pixel at which each point is seen: n x 2. It is NaN for a point well outside the view."""
        relative = np.reshape(points, (-1, 3)) - np.array(self.position_mm)
        if not len(relative):
            return np.empty((0, 2))
        lens, zero = np.array(self.distortion, float), np.zeros(3)
        distorted = cv2.projectPoints(relative @ self.axes, zero, zero, np.eye(3), lens)[0]
        pixels = distorted.reshape(-1, 2) @ self._scale + self.centre_px
        seen = (np.abs(pixels / self.size - 0.5) <= 0.5 + MARGIN).all(1)
        # The polynomial folds far points back into the picture. Their pixels look elsewhere.
        along = np.vecdot(self.rays(pixels[seen]), relative[seen])
        seen[seen] = along > np.linalg.norm(relative[seen], axis=1) * (1 - 1e-6)
        return np.where(seen[:, None], pixels, np.nan)

    def sees(self, pixels: np.ndarray) -> np.ndarray:
        """Whether each pixel lies in the picture."""
        return np.asarray(((pixels >= 0) & (pixels <= self.size)).all(-1))

    def models(self, pixels: ArrayLike) -> np.ndarray:
        """Whether the distortion can be undone at each pixel. Far from a calibration's points it may not."""
        again = self.project(self.position_mm + self.rays(pixels))
        return np.abs(again - np.reshape(pixels, (-1, 2))).max(1) < 0.1

    def resized(self, size: Size) -> "Camera":
        """For the same view, recorded with another number of pixels."""
        x, y = np.divide(size, self.size).tolist()
        changes = {
            "size": size,
            "focal_px": self.focal_px * y,
            "centre_px": (self.centre_px[0] * x, self.centre_px[1] * y),
            "aspect": self.aspect * (x / y),
        }
        return self.model_copy(update=changes)

    @property
    def axes(self) -> np.ndarray:
        """From OpenCV's camera axes to the rig's."""
        return cv2.Rodrigues(np.array(self.rotation, float))[0] @ FROM_OPENCV_AXES

    @property
    def _scale(self) -> np.ndarray:
        return self.focal_px * np.array([[self.aspect, 0], [self.skew, 1]])
