"""Refine an offset from moving fish.

In rectified views a point lies on one row in both. If the right frame is late, a fish that is swimming
down lies lower in it, by its speed times the delay.
"""

import cv2
import numpy as np
from scipy.optimize import least_squares

from shoalwatch.core.frame import Frame, max_area
from shoalwatch.stereo.correlation import peak_shift
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.rectification import RectifiedView
from shoalwatch.stereo.rig import Rig
from shoalwatch.stereo.sync import Anchor

MAX_WIDTH = 960
MOMENTS, POINTS_A_MOMENT, MIN_POINTS = 16, 24, 20
SPEED_STEP_S = 0.04
"""A speed is measured from this long before a moment to this long after it."""
HALF_PATCH, ROW_SLACK = 8, 6
MIN_CHANGE, MIN_SCORE = 6, 0.85
ROW_NOISE_PX = 0.15
MIN_ERROR_FRAMES = 0.25
_UNTIL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3


class MotionSync:
    def __init__(self, left: Recording, right: Recording, rig: Rig) -> None:
        self._left, self._right, width = left, right, min(rig.left.size[0], MAX_WIDTH)
        self._views = RectifiedView(rig, "left", width), RectifiedView(rig, "right", width)
        self._input_size = max_area(width**2 * rig.left.size[1] / rig.left.size[0])

    def refine(self, start_s: float, end_s: float, offset_s: float) -> Anchor | None:
        """The offset must already be good to a few frames. None if too little moves in both views."""
        step_s = max(round(SPEED_STEP_S * self._left.fps), 1) / self._left.fps
        moments = np.linspace(
            start_s + step_s, end_s - step_s, min(MOMENTS, int((end_s - start_s) / step_s / 3))
        )
        lefts = self._left.frames_at(
            np.add.outer(moments, (-step_s, 0, step_s)).ravel().tolist(), self._input_size
        )
        rows = []
        for number, right in enumerate(
            self._right.frames_at((moments + offset_s).tolist(), self._input_size)
        ):
            before, now, after = next(lefts), next(lefts), next(lefts)
            if before and now and after and right and after.time_s > before.time_s:
                late_s = right.time_s - now.time_s - offset_s
                for speed, shift in self._row_shifts(before, now, after, right):
                    rows.append((number, speed, shift - speed * late_s))
        if len(rows) < MIN_POINTS or len(set(np.transpose(rows)[0])) < 4:
            return None
        delay_s, error_s = _delay(*np.transpose(rows))
        error_s = max(error_s, MIN_ERROR_FRAMES / self._right.fps)
        return Anchor((start_s + end_s) / 2, offset_s - delay_s, error_s)

    def _row_shifts(self, before: Frame, now: Frame, after: Frame, right: Frame) -> list[tuple[float, float]]:
        """For points that move: the speed downwards, and how much lower the right view shows them."""
        views = [self._views[0]] * 3 + [self._views[1]]
        first, image, last, other = (
            view.of(cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY))
            for view, frame in zip(views, (before, now, after, right), strict=True)
        )
        moving = (cv2.blur(cv2.absdiff(first, last), (5, 5)) > MIN_CHANGE).view(np.uint8)
        corners = cv2.goodFeaturesToTrack(image, POINTS_A_MOMENT, 0.02, HALF_PATCH, mask=moving, blockSize=7)
        shifts = []
        for x, y in [] if corners is None else corners.reshape(-1, 2).astype(int):
            if min(x, y, image.shape[1] - 1 - x, image.shape[0] - 1 - y) < HALF_PATCH + 2 * ROW_SLACK:
                continue
            patch = image[y - HALF_PATCH : y + HALF_PATCH + 1, x - HALF_PATCH : x + HALF_PATCH + 1]
            farthest = round(x + self._views[0].first_column - self._views[1].first_column)
            near = x - 3 * ROW_SLACK, x + 3 * ROW_SLACK
            searches = (first, near), (last, near), (other, (0, farthest))
            up, down, across = (_row_shift(patch, each, y, columns) for each, columns in searches)
            if not np.isnan(up + down + across):
                shifts.append(((down - up) / (after.time_s - before.time_s), across))
        return shifts


def _row_shift(patch: np.ndarray, image: np.ndarray, row: int, columns: tuple[int, int]) -> float:
    """How far below a row the patch is found between these columns, or NaN."""
    reach = HALF_PATCH + ROW_SLACK
    strip = image[
        row - reach : row + reach + 1, max(columns[0] - HALF_PATCH, 0) : max(columns[1] + HALF_PATCH, 0)
    ]
    if strip.shape[1] < patch.shape[1]:
        return np.nan
    scores = cv2.matchTemplate(strip, patch, cv2.TM_CCOEFF_NORMED)
    _, score, _, (x, y) = cv2.minMaxLoc(scores)
    if score < MIN_SCORE or y in (0, 2 * ROW_SLACK):
        return np.nan
    start = np.array([[1, 0, x], [0, 1, y + peak_shift(scores[:, x], y)]], np.float32)
    try:  # a fish that is turned is stretched and sheared from one view to the other
        warp = cv2.findTransformECC(patch, strip, start, cv2.MOTION_AFFINE, _UNTIL, np.ones_like(strip), 1)[1]
    except cv2.error:
        return np.nan
    return float(warp[1] @ (HALF_PATCH, HALF_PATCH, 1) - reach)


def _delay(moments: np.ndarray, speeds: np.ndarray, shifts: np.ndarray) -> tuple[float, float]:
    """The slope of shift on speed, and twice its standard error. The intercept takes up a rig's own error."""

    def slope(kept: np.ndarray) -> float:
        def residuals(line: np.ndarray) -> np.ndarray:
            return line[0] * speeds[kept] + line[1] - shifts[kept]

        return least_squares(residuals, (0, 0), loss="soft_l1", f_scale=ROW_NOISE_PX, x_scale="jac").x[0]

    # Nearby moments show the same fish, so the jackknife leaves out a quarter of the time at once.
    quarters = np.array_split(np.unique(moments), 4)
    slopes = [slope(~np.isin(moments, quarter)) for quarter in quarters]
    from_noise = ROW_NOISE_PX / (speeds.std() * np.sqrt(len(speeds)) + 1e-9)
    return float(slope(moments >= 0)), float(2 * np.hypot(np.std(slopes) * np.sqrt(3), from_noise))
