"""How much the picture moves, once changes of light and the camera's own motion are taken out."""

import math

import cv2
import numpy as np

from shoalwatch.core.analysis import FlowStats
from shoalwatch.core.frame import resized, size_with_area
from shoalwatch.imaging.motion import MIN_STEP_S

PIXELS = 160 * 90
GAIN = 200
"""Grey levels for each unit of log contrast."""
DARK_OFFSET = 24
"""Added before the logarithm, so that the sensor's noise in shadows is not taken for contrast."""
MIN_DIFFERENCE = 6
GRID = 12, 8
MIN_INLIER_SHARE = 0.3
"""Camera motion is compensated only if this share of the grid points fit it."""
TOP_SHARE = 0.005
EDGE_PX = 8

NO_FLOW = FlowStats(*[math.nan] * len(FlowStats._fields))


class FlowMeter:
    """Takes one camera's frames in turn. At a high rate it compares only those about 0.2 s apart."""

    def __init__(self) -> None:
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)
        self.last: tuple[float, np.ndarray] | None = None
        """The time and the contrast of the frame with which the next is compared."""
        self.compared: tuple[np.ndarray, np.ndarray] | None = None
        """The two contrasts, if the latest frame was compared with an earlier one."""
        self.field = np.zeros((1, 1, 2), np.float32)
        """The latest velocity of each pixel, at a small size."""

    def add(self, time_s: float, image: np.ndarray, continuous: bool = True) -> FlowStats:
        last, self.compared = self.last if continuous else None, None
        if last and time_s - last[0] < MIN_STEP_S:
            return NO_FLOW
        now = _local_contrast(image)
        self.last = time_s, now
        if not last or last[1].shape != now.shape:
            self.field = np.zeros((1, 1, 2), np.float32)
            return NO_FLOW
        before, self.compared = _stabilise(last[1], now), (last[1], now)
        moving = _motion_mask(now, before)
        shifts = np.zeros((*now.shape, 2), np.float32)
        if moving.any():
            shifts = self._estimator.calc(now, before, None)  # type: ignore[call-overload]
        earlier, per_second = self.field, np.float32(-math.hypot(*now.shape) * (time_s - last[0]))
        self.field = shifts * (moving / per_second)[..., None]
        surge = _surge(earlier, self.field, shifts) if earlier.shape == shifts.shape else 0.0
        return _flow_stats(self.field[moving], np.nonzero(moving)[0] / len(now), now.size, surge)


def _local_contrast(image: np.ndarray) -> np.ndarray:
    """Each pixel's brightness over its surroundings': the same under any smooth change of light."""
    size = size_with_area((image.shape[1], image.shape[0]), PIXELS, 2)
    grey = cv2.GaussianBlur(
        resized(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size).astype(np.float32), (3, 3), 0.7
    )
    level = cv2.log(grey + DARK_OFFSET * max(float(grey.mean()), 30) / 100)
    return cv2.addWeighted(level, GAIN, cv2.blur(level, (15, 15)), -GAIN, 128, dtype=cv2.CV_8U)


def _stabilise(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Warp the earlier picture onto the present one, to cancel the camera's motion."""
    height, width = now.shape
    xs, ys = (np.linspace(6, side - 7, count) for side, count in zip((width, height), GRID, strict=True))
    points = np.stack(np.meshgrid(xs, ys), -1).reshape(-1, 2).astype(np.float32)
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        now, before, points, None, winSize=(11, 11), maxLevel=2, minEigThreshold=3e-4
    )
    usable = found[:, 0] > 0
    if usable.mean() < MIN_INLIER_SHARE:
        return before
    matrix, inliers = cv2.estimateAffinePartial2D(
        points[usable], moved[usable], ransacReprojThreshold=0.5, maxIters=60
    )
    if matrix is None or inliers.sum() < MIN_INLIER_SHARE * len(points):
        return before
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(before, matrix, (width, height), now.copy(), flags, cv2.BORDER_TRANSPARENT)


def _motion_mask(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Where the pictures differ by more than noise, and than a shift of under a pixel would explain."""
    difference, edges = (
        cv2.absdiff(now, before),
        cv2.morphologyEx(now, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)),
    )
    noise = max(MIN_DIFFERENCE, 4 * float(np.median(difference[::3, ::3])))
    return cv2.medianBlur((difference > noise + 0.15 * edges).view(np.uint8), 3) > 0


def _surge(earlier: np.ndarray, field: np.ndarray, shifts: np.ndarray) -> float:
    """Acceleration: each pixel's gain in speed along its path. Specks, such as marine snow, do not count."""
    before, speeds = (cv2.magnitude(*cv2.split(each)) for each in (earlier, field))
    solid = cv2.morphologyEx((speeds > 0).view(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4), np.uint8))
    rows, columns = np.nonzero(solid)
    origins = (np.c_[columns, rows] + shifts[rows, columns]).round().astype(int)
    seen = ((origins >= EDGE_PX) & (origins < np.subtract(speeds.shape[::-1], EDGE_PX))).all(1)
    gains = (
        speeds[rows, columns][seen] - cv2.dilate(before, np.ones((5, 5), np.uint8))[*origins[seen].T[::-1]]
    )
    return _top_mean(gains.clip(0), speeds.size)


def _top_mean(values: np.ndarray, pixels: int) -> float:
    count = round(TOP_SHARE * pixels)
    return float(np.sort(values)[-count:].sum()) / count


def _flow_stats(velocities: np.ndarray, depths: np.ndarray, pixels: int, surge: float) -> FlowStats:
    speeds = np.hypot(*velocities.T)
    if not (total := float(speeds.sum())):
        return FlowStats(0, len(speeds) / pixels, 0, 0, 0, 0.5, 0)
    return FlowStats(
        total / pixels,
        len(speeds) / pixels,
        _top_mean(speeds, pixels),
        surge,
        float(np.hypot(*velocities.sum(0))) / total,
        1 - float(speeds @ depths) / total,
        float(np.abs(velocities[:, 1]).sum()) / total,
    )
