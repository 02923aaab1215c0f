"""Recover the rig with which EventMeasure made a drop's measurements."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Size
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.plausibility import MAX_CENTRE_SHIFT, check_plausible
from shoalwatch.stereo.rig import Rig

MIN_LENGTHS = 8
FOLDS = 4
MAX_MEDIAN_ERROR, MAX_USUAL_ERROR = 0.01, 0.03
"""Of lengths that the fit did not see: at the median, and for four in five."""
TABLE_ERROR, CLICK_ERROR, MIDPOINT_ERROR = 3e-5, 1e-3, 2e-3
"""As shares of the range: how exactly a table follows from its clicks, how far two rays pass each other,
and how far the middle of a fish's picture is from the picture of its middle."""

_SPREADS = np.array([0.5, 0.01, 0.01, 0.2, 0.3, 0.3, 0.2, 0.2, 0.002, 0.002, 0.03, 0.002, 0.0003])
"""How far each of a camera's parameters, in the order of `_camera`, is expected to lie from zero."""


class Measurements:
    """Rows as `EventMeasureExport.measurements` gives them."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        self.left, self.right = rows[:, :8].reshape(-1, 2, 2, 2).transpose(2, 0, 1, 3)
        self.lengths_mm, self.midpoints_mm = rows[:, 8], rows[:, 9:]
        self.ranges_mm = np.linalg.norm(self.midpoints_mm, axis=1)

    def length_errors(self, rig: Rig) -> np.ndarray:
        """Of each length as the rig measures it, as a share of EventMeasure's."""
        ends = rig.intersect(self.left, self.right)[0].reshape(-1, 2, 3)
        return np.abs(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) / self.lengths_mm - 1)

    def direction_residuals(self, rig: Rig) -> np.ndarray:
        """Each camera should look at each midpoint. This is rough, but has no wrong minima."""
        residuals = []
        for camera, pixels in (rig.left, self.left), (rig.right, self.right):
            towards = self.midpoints_mm - camera.position_mm
            residuals.append(camera.rays(pixels.mean(1)) - towards / np.linalg.norm(towards, axis=1)[:, None])
        return np.ravel(residuals) / MIDPOINT_ERROR

    def residuals(self, rig: Rig, table_error: float = TABLE_ERROR) -> np.ndarray:
        points, gaps, _ = rig.intersect(self.left, self.right)
        ends = points.reshape(-1, 2, 3)
        lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
        exact = np.c_[ends.mean(1) - self.midpoints_mm, lengths - self.lengths_mm] / table_error
        return (np.c_[exact, gaps.reshape(-1, 2) / CLICK_ERROR] / self.ranges_mm[:, None]).ravel()


def recover_rig(rows: list[list[float]], size: Size) -> Rig:
    """Fit both cameras to a drop's measurements, and check the fit on lengths that it did not see."""
    table = np.unique(np.reshape(rows, (-1, 12)), axis=0)
    known = Measurements(table[(table[:, 8] > 0) & (table[:, 11] < 0)])
    _check_measurements(known, size)
    parameters = _fit(known.direction_residuals, np.zeros(2 * len(_SPREADS) + 1), size, "soft_l1")
    # The tolerance narrows by steps. Were it narrow at once, most rows would be taken for slips.
    for slack, loss in (100, "soft_l1"), (10, "soft_l1"), (1, "cauchy"):
        parameters = _fit(partial(known.residuals, table_error=slack * TABLE_ERROR), parameters, size, loss)
    _check_errors(known.length_errors(_rig(parameters, size)))
    folds = np.arange(len(known.rows)) % FOLDS
    errors = np.empty(len(folds))
    for fold in range(FOLDS):
        seen, unseen = Measurements(known.rows[folds != fold]), Measurements(known.rows[folds == fold])
        errors[folds == fold] = unseen.length_errors(
            _rig(_fit(seen.residuals, parameters, size, "cauchy"), size)
        )
    _check_errors(errors)
    median, worst = np.percentile(errors, (50, 95))
    source = (
        f"Fitted to {len(errors)} EventMeasure lengths. Those held out differ by {median:.2%} at the median, "
        f"and 95% by under {worst:.2%}."
    )
    rig = _rig(parameters, size, source)
    check_plausible(rig, "its lengths")
    return rig


def _check_errors(errors: np.ndarray) -> None:
    median, usual = np.percentile(errors, (50, 80))
    if not (median <= MAX_MEDIAN_ERROR and usual <= MAX_USUAL_ERROR):
        raise InputError(
            f"no one rig gives its {len(errors)} lengths: the best is {median:.1%} out at the median, and "
            f"over {usual:.1%} for a fifth of them. They may be too few, the tables may be from different "
            "exports, or the calibration was changed part of the way through."
        )


def _check_measurements(known: Measurements, size: Size) -> None:
    if len(known.rows) < MIN_LENGTHS:
        raise InputError(
            f"it has {len(known.rows)} length(s) with their pixels, and a fit needs {MIN_LENGTHS}."
        )
    pixels, stated = np.concatenate([known.left, known.right], 1), f"--size {size[0]}x{size[1]}"
    if ((reach := pixels.max((0, 1))) > np.add(size, 1)).any():
        raise InputError(f"its points reach {reach[0]:.0f} across and {reach[1]:.0f} down, beyond {stated}.")
    directions = np.c_[known.midpoints_mm[:, :2] / known.midpoints_mm[:, 2:], np.ones(len(pixels))]
    ahead = np.linalg.lstsq(directions, pixels.mean(1))[0][2]
    if np.abs(ahead / size - 0.5).max() > MAX_CENTRE_SHIFT / 2:
        raise InputError(
            f"its points centre on {ahead[0]:.0f}, {ahead[1]:.0f}, which is not the middle of {stated}."
        )


def _fit(residuals: Callable[[Rig], np.ndarray], start: np.ndarray, size: Size, loss: str) -> np.ndarray:
    """Parameters are in units of their spreads, so that each one is also its own prior's residual."""
    return least_squares(
        lambda parameters: np.r_[residuals(_rig(parameters, size)), parameters],
        start,
        loss=loss,
        f_scale=3,
        x_scale="jac",
        ftol=1e-3,
        max_nfev=40,
    ).x


def _rig(parameters: np.ndarray, size: Size, source: str = "") -> Rig:
    half_baseline_mm = 250 * np.exp(parameters[-1].clip(-8, 8))
    left, right = parameters[:-1].reshape(2, -1) * _SPREADS
    return Rig(
        left=_camera(left, -half_baseline_mm, size),
        right=_camera(right, half_baseline_mm, size),
        source=source,
    )


def _camera(values: np.ndarray, x_mm: float, size: Size) -> Camera:
    return Camera(
        size=size,
        focal_px=0.75 * max(size) * np.exp(values[0].clip(-8, 8)),
        centre_px=tuple(np.divide(size, 2) + values[1:3] * max(size)),
        rotation=tuple(values[3:6]),
        distortion=tuple(values[6:11]),
        aspect=np.exp(values[11].clip(-1, 1)),
        skew=values[12],
        position_mm=(x_mm, 0, 0),
    )
