"""Two calibrated cameras, and what they measure together."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict

from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.frame import Size
from shoalwatch.stereo.camera import Camera, Vector

Side = Literal["left", "right"]
MAX_ASPECT_DIFFERENCE = 0.005


@dataclass(frozen=True)
class Measurement:
    """The distance between two points that both cameras see."""

    length_mm: float
    range_mm: float
    """From midway between the cameras to midway between the points."""
    rms_mm: float
    """How far the worse point lies from its two rays, which is half the gap between them."""
    precision_mm: float
    """The length's standard deviation if each click is good to a pixel, as EventMeasure works it out."""
    points_mm: tuple[Vector, Vector]
    """From midway between the cameras: X to the right, Y up, and Z towards the viewer."""

    @property
    def midpoint_mm(self) -> np.ndarray:
        return np.mean(self.points_mm, axis=0)

    @property
    def angle_deg(self) -> float:
        """How far the line is turned from side-on: 0 is square to the line of sight, and 90 is along it."""
        along = np.subtract(*self.points_mm) @ self.midpoint_mm / (self.length_mm * self.range_mm or 1)
        return float(np.degrees(np.arcsin(min(abs(along), 1))))


class Rig(BaseModel):
    """A stereo calibration. The origin lies midway between the cameras."""

    model_config = ConfigDict(frozen=True)

    left: Camera
    right: Camera
    source: str = ""
    """What it was made from, and how well it fitted, in a sentence or two."""

    @property
    def baseline_mm(self) -> float:
        return float(np.linalg.norm(np.subtract(self.right.position_mm, self.left.position_mm)))

    @property
    def summary(self) -> str:
        width, height = self.left.size
        return f"Two cameras {self.baseline_mm:.0f} mm apart, at {width}x{height}. {self.source}".strip()

    def measure(self, left: ArrayLike, right: ArrayLike) -> Measurement:
        """Each view gives `[[x, y], [x, y]]` in pixels: the snout and the tail, in the same order."""
        pixels = np.array([_checked(left, self.left, "left"), _checked(right, self.right, "right")])
        points, gaps = self.triangulate(*pixels)
        if np.isnan(points).any():
            raise UsageError(
                "The two views' rays do not meet in front of the cameras. The points are not on the same "
                "fish, or left and right are swapped."
            )
        step = 1e-2
        nudged = pixels + step * np.eye(4).reshape(4, 2, 1, 2)
        moved = self.intersect(nudged[:, 0], nudged[:, 1])[0].reshape(4, 2, 3) - points
        variances = ((moved / step) ** 2).sum((0, 1))  # of X, Y and Z, summed over both points
        line = points[0] - points[1]
        length = np.linalg.norm(line)
        return Measurement(
            length_mm=float(length),
            range_mm=float(np.linalg.norm(points.mean(0))),
            rms_mm=float(gaps.max() / 2),
            precision_mm=float(np.sqrt(variances @ line**2) / (length or 1)),
            points_mm=(tuple(points[0].tolist()), tuple(points[1].tolist())),
        )

    def triangulate(self, left: ArrayLike, right: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The point that each pair of pixels shows, and its ray gap. Both are NaN if the rays diverge."""
        points, gaps, ahead = self.intersect(left, right)
        return np.where(ahead[:, None], points, np.nan), np.where(ahead, np.abs(gaps), np.nan)

    def intersect(self, left: ArrayLike, right: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The point that best fits each pair of pixels, the rays' signed gap, and whether it is in front."""
        first, second = self.left.rays(left), self.right.rays(right)
        base = np.subtract(self.right.position_mm, self.left.position_mm)
        normal = np.cross(first, second)
        sine2 = np.maximum(np.vecdot(normal, normal), 1e-18)
        ranges = [np.vecdot(np.cross(base, other), normal) / sine2 for other in (second, first)]
        matrix, target = np.zeros((3, 3)), np.zeros(3)
        for camera, rays, along in zip((self.left, self.right), (first, second), ranges, strict=True):
            # Least squares in the two pictures: each row gives a point's error along one of their axes.
            local = (rays @ camera.axes)[..., None]
            rows = camera.axes.T[:2] - local[:, :2] / local[:, 2:] * camera.axes.T[2]
            rows /= local[:, 2:] * np.abs(along).clip(1, 1e6)[:, None, None]
            matrix, target = matrix + rows.mT @ rows, target + rows.mT @ rows @ camera.position_mm
        matrix += matrix * np.eye(3) * 1e-13 + np.eye(3) * 1e-30  # parallel rays would make it singular
        points = np.linalg.solve(matrix, target[..., None])[..., 0]
        return points, normal @ base / np.sqrt(sine2), (ranges[0] > 0) & (ranges[1] > 0)

    def project(self, points: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Where the left and the right camera see each point."""
        return self.left.project(points), self.right.project(points)

    def cameras_from(self, side: Side) -> tuple[Camera, Camera]:
        """That side's camera, and the other."""
        return (self.left, self.right) if side == "left" else (self.right, self.left)

    def epipolar_points(self, pixel: ArrayLike, side: Side = "left", samples: int = 200) -> np.ndarray:
        """Points in space along a pixel's ray, near to far, about evenly spaced in the other view."""
        own, other = self.cameras_from(side)
        ranges = self.baseline_mm / np.linspace(2, 0.002, samples)
        points = own.position_mm + ranges[:, None] * own.rays(pixel)
        return points[other.sees(other.project(points))]

    def epipolar_curve(self, pixel: ArrayLike, side: Side = "left") -> np.ndarray:
        """Where the other view can show what lies at a pixel of this side: a line of n x 2, maybe empty."""
        return self.cameras_from(side)[1].project(self.epipolar_points(pixel, side))

    def resized(self, left: Size, right: Size | None = None) -> "Rig":
        """For footage of these sizes. Another shape is refused, since it shows another view."""
        cameras = {"left": (self.left, left), "right": (self.right, right or left)}
        for side, (camera, size) in cameras.items():
            if abs(size[0] / size[1] * camera.size[1] / camera.size[0] - 1) > MAX_ASPECT_DIFFERENCE:
                raise InputError(
                    f"the {side} camera was calibrated at {camera.size[0]}x{camera.size[1]}, but filmed at "
                    f"{size[0]}x{size[1]}, which is another shape. Calibrate it in the mode that it films in"
                )
        return self.model_copy(update={side: each.resized(size) for side, (each, size) in cameras.items()})


def _checked(points: ArrayLike, camera: Camera, side: Side) -> np.ndarray:
    try:
        pixels = np.asarray(points, float)
    except (TypeError, ValueError):
        pixels = np.empty(0)
    if pixels.shape != (2, 2):
        raise UsageError(f"The {side} view needs two points, as [[x, y], [x, y]], but got {points!r}.")
    if not ((pixels >= -1) & (pixels <= np.add(camera.size, 1))).all():
        width, height = camera.size
        raise UsageError(f"The {side} points {pixels.tolist()} lie outside its {width}x{height} picture.")
    return pixels
