"""Fit a rig to a board's corners as both cameras saw them, and check it on views that it did not see."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Size
from shoalwatch.stereo.board import Board, Corners
from shoalwatch.stereo.camera import FROM_OPENCV_AXES, Camera
from shoalwatch.stereo.plausibility import check_plausible
from shoalwatch.stereo.rig import Rig

Pair = tuple[Corners, Corners]
MIN_PAIRS, MAX_PAIRS, FOLDS = 5, 40, 3
MIN_MOVE = 0.01
"""Views whose corners lie closer than this share of the picture's width are one view."""
MIN_TILT_DEG = 10
MAX_ERROR_PX = 1.0
"""For pictures up to 1,000 pixels wide, and in proportion above that."""
MAX_LENGTH_ERROR = 0.02
MIN_COVERAGE = 0.4
_UNTIL = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 60, 1e-7


class _Lens(NamedTuple):
    error_px: float
    matrix: np.ndarray
    distortion: np.ndarray
    poses: Rotation
    """Of the board in each view."""
    origins_mm: np.ndarray


class BoardFit:
    def __init__(self, board: Board, left_size: Size, right_size: Size) -> None:
        self._board, self._sizes = board, (left_size, right_size)
        self._max_error_px = MAX_ERROR_PX * max(left_size[0] / 1000, 1)

    def rig(self, pairs: list[Pair]) -> Rig:
        """It is refused, with the cause, unless it measures the board well."""
        distinct = self._distinct(pairs)
        if len(distinct) < MIN_PAIRS:
            raise InputError(
                f"Both cameras saw the {self._board} in only {len(distinct)} different position(s). A "
                f"calibration needs {MIN_PAIRS}, and 20 is better: near and far, tilted, and at the edges."
            )
        try:
            kept = self._consistent(distinct)
            rig, error_px = self.fit(kept)
            if error_px > self._max_error_px:
                raise InputError(
                    f"The fit is poor: corners lie {error_px:.1f} pixels from where it puts them, and "
                    f"{self._max_error_px:.1f} is the limit. The board may be bent or blurred, the cameras "
                    "may have moved, or the pairs were not taken at one moment."
                )
            self._check_sides(rig)
            check_plausible(rig, "The views of the board")
            squares, spans = self._held_out_errors(kept)
        except cv2.error as error:
            raise InputError("The views of the board fit no camera. Tilt it, and move it about.") from error
        if not spans <= MAX_LENGTH_ERROR:
            raise InputError(
                f"The fit is poor: in views that it did not see, the board measures {spans:.1%} wrong. "
                "Take more views, near and far, tilted, and in every corner."
            )
        source = (
            f"Fitted to {len(kept)} views of a {self._board}, to {error_px:.2f} pixels. In held-out views, "
            f"a square measures within {squares:.2%} and the board within {spans:.2%} at the median."
        )
        if len(kept) < len(distinct):
            source += f" {len(distinct) - len(kept)} view(s) disagreed with the rest, and were left out."
        hull = cv2.convexHull(np.concatenate([left.pixels for left, _ in kept]).astype(np.float32))
        if (coverage := cv2.contourArea(hull) / np.prod(self._sizes[0])) < MIN_COVERAGE:
            source += f" The board covered only {coverage:.0%} of the picture, so its edges are less sure."
        return rig.model_copy(update={"source": source})

    def fit(self, pairs: list[Pair]) -> tuple[Rig, float]:
        """A rig with no checks, and its root mean square error in pixels."""
        (left, right), flags = self._lenses(pairs), cv2.CALIB_USE_INTRINSIC_GUESS
        error_px, *lenses, rotation, shift, _, _ = cv2.stereoCalibrate(
            *self._points(pairs),
            left.matrix,
            left.distortion,
            right.matrix,
            right.distortion,
            self._sizes[0],
            flags=flags if left.distortion.ravel()[4] else flags | cv2.CALIB_FIX_K3,
            criteria=_UNTIL,
        )
        base = -rotation.T @ shift.ravel()
        up = np.cross(base, rotation[2] + (0, 0, 1))
        axes = np.array([base, up, np.cross(base, up)])  # the rig's, as the left camera sees them
        axes /= np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-12)
        half_mm = float(np.linalg.norm(base)) / 2
        return Rig(
            left=_camera(self._sizes[0], lenses[0], lenses[1], axes, -half_mm),
            right=_camera(self._sizes[1], lenses[2], lenses[3], axes @ rotation.T, half_mm),
        ), error_px

    def errors(self, rig: Rig, pair: Pair) -> tuple[np.ndarray, float]:
        """Of each square's sides, and of the longest span, as shares of the true lengths."""
        true, seen = self._board.points_mm(pair[0].ids), rig.intersect(pair[0].pixels, pair[1].pixels)[0]
        apart, measured = (np.linalg.norm(each[:, None] - each, axis=2) for each in (true, seen))
        errors = np.abs(measured - apart) / apart.clip(1e-9)
        return errors[np.triu(np.isclose(apart, self._board.square_mm, 1e-3))], errors.flat[apart.argmax()]

    def _distinct(self, pairs: list[Pair]) -> list[Pair]:
        kept: list[Pair] = []
        for pair in pairs:
            if all(_moved(pair[0], other[0]) > MIN_MOVE * self._sizes[0][0] for other in kept):
                kept.append(pair)
        return [kept[i] for i in np.linspace(0, len(kept) - 1, min(len(kept), MAX_PAIRS)).round().astype(int)]

    def _consistent(self, pairs: list[Pair]) -> list[Pair]:
        """Each pair says how the cameras stand. Those are kept that agree with the most typical one."""
        left, right = self._lenses(pairs)
        self._check_tilt(pairs, left)
        misses = np.array([self._misses(pairs, left, right, number) for number in range(len(pairs))])
        typical = misses[np.median(misses, axis=1).argmin()]
        limit = np.clip(4 * np.median(typical), 2 * self._max_error_px, 15 * self._max_error_px)
        kept = [pair for pair, miss in zip(pairs, typical, strict=True) if miss <= limit]
        if len(kept) < max(MIN_PAIRS, len(pairs) / 2):
            raise InputError(
                f"Only {len(kept)} of the {len(pairs)} pairs agree on how the cameras stand. Left and right "
                "do not show the same moments, the cameras moved, or --board is wrong."
            )
        return kept

    def _misses(self, pairs: list[Pair], left: _Lens, right: _Lens, number: int) -> list[float]:
        """How far each right view is from its left one, in pixels, if the cameras stand as this pair says."""
        turn = right.poses[number] * left.poses[number].inv()
        shift = right.origins_mm[number] - turn.apply(left.origins_mm[number])
        misses = []
        for (_, seen), pose, origin in zip(pairs, left.poses, left.origins_mm, strict=True):
            points = pose.apply(self._board.points_mm(seen.ids).astype(float)) + origin
            pixels = cv2.projectPoints(points, turn.as_rotvec(), shift, right.matrix, right.distortion)[0]
            misses.append(float(np.linalg.norm(pixels.reshape(-1, 2) - seen.pixels, axis=1).mean()))
        return misses

    def _check_tilt(self, pairs: list[Pair], lens: _Lens) -> None:
        """With no tilt the fitted lens can be nonsense, so the poses are also found with a typical one."""
        width, height = self._sizes[0]
        typical = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
        points, pixels, _ = self._points(pairs)
        turns = [
            cv2.solvePnP(*view, typical, np.zeros(5))[1].ravel() for view in zip(points, pixels, strict=True)
        ]
        for poses in lens.poses, Rotation.from_rotvec(turns):
            normals = poses.apply((0, 0, 1))
            if np.abs(normals @ normals.T).min() > np.cos(np.radians(MIN_TILT_DEG)):
                raise InputError(
                    "The board faces the same way in every view, so the focal length cannot be found. "
                    "Tilt it by 20 to 45 degrees in different directions."
                )

    def _check_sides(self, rig: Rig) -> None:
        if rig.baseline_mm < self._board.square_mm / 10:
            raise InputError("Left and right show the same pictures. Give each camera's own.")
        if rig.left.axes[0, 0] < -0.5:
            raise InputError("The camera given as the left one stands on the right. Swap LEFT and RIGHT.")

    def _held_out_errors(self, pairs: list[Pair]) -> tuple[float, float]:
        errors = []
        for fold in range(FOLDS):
            rig, _ = self.fit([pair for number, pair in enumerate(pairs) if number % FOLDS != fold])
            errors += [self.errors(rig, pair) for pair in pairs[fold::FOLDS]]
        squares, spans = zip(*errors, strict=True)
        return float(np.median(np.concatenate(squares))), float(np.median(spans))

    def _points(self, pairs: list[Pair]) -> tuple[list[np.ndarray], list[np.ndarray], list[np.ndarray]]:
        left, right = ([pair[side].pixels.astype(np.float32) for pair in pairs] for side in (0, 1))
        return [self._board.points_mm(pair[0].ids) for pair in pairs], left, right

    def _lenses(self, pairs: list[Pair]) -> list[_Lens]:
        """The third radial term runs wild beyond the board, so it is used only where a wide lens needs it."""
        points, *views = self._points(pairs)
        plain, wide = (
            [_lens(points, pixels, size, flags) for pixels, size in zip(views, self._sizes, strict=True)]
            for flags in (cv2.CALIB_FIX_K3, 0)
        )
        return (
            wide
            if sum(each.error_px for each in wide) < 0.9 * sum(each.error_px for each in plain)
            else plain
        )


def _lens(points: list[np.ndarray], pixels: list[np.ndarray], size: Size, flags: int) -> _Lens:
    error_px, matrix, distortion, turns, origins = cv2.calibrateCamera(
        points, pixels, size, np.eye(3), np.zeros(5), flags=flags | cv2.CALIB_USE_LU, criteria=_UNTIL
    )
    poses = Rotation.from_rotvec(np.reshape(turns, (-1, 3)))
    return _Lens(error_px, matrix, distortion, poses, np.reshape(origins, (-1, 3)))


def _camera(size: Size, matrix: np.ndarray, distortion: np.ndarray, axes: np.ndarray, x_mm: float) -> Camera:
    return Camera(
        size=size,
        focal_px=matrix[1, 1],
        aspect=matrix[0, 0] / matrix[1, 1],
        centre_px=tuple(matrix[:2, 2]),
        distortion=tuple(distortion.ravel()[:5]),
        position_mm=(x_mm, 0, 0),
        rotation=tuple(cv2.Rodrigues(axes @ FROM_OPENCV_AXES)[0].ravel()),
    )


def _moved(first: Corners, second: Corners) -> float:
    _, in_first, in_second = np.intersect1d(first.ids, second.ids, return_indices=True)
    return np.abs(first.pixels[in_first] - second.pixels[in_second]).max() if len(in_first) else np.inf
