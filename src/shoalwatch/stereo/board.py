"""Find the corners of a chessboard or a ChArUco board in a picture."""

import re
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import max_area, resized
from shoalwatch.formats.numbers import number, split_unit

MILLIMETRES = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "inch": 25.4}
MIN_CORNERS = 8
FOR_SEARCH = max_area(1280 * 720)
DICTIONARIES = "4X4_1000", "5X5_1000", "6X6_1000", "7X7_1000", "ARUCO_ORIGINAL", "APRILTAG_36h11"
"""Each of OpenCV's smaller dictionaries is the start of the largest of its kind."""
MARKER_SHARES = 0.75, 0.6, 0.5
"""Of a square's side. Corners are refined in the picture, so the nearest of these will do."""


class Corners(NamedTuple):
    ids: np.ndarray
    """They count along the board's rows."""
    pixels: np.ndarray


@dataclass(frozen=True)
class Board:
    columns: int
    rows: int
    """Of inner corners, where four squares meet."""
    square_mm: float
    charuco: cv2.aruco.CharucoDetector | None = None

    @classmethod
    def parse(cls, board: str, square: str) -> "Board":
        columns, rows = parse_pair(board, "--board", "9x6")
        if min(columns, rows) < 3 or max(columns, rows) > 100:
            raise UsageError(f"--board {board}: a board has from 3 to 100 inner corners each way.")
        value, unit = split_unit(str(square).strip())
        try:
            square_mm = number(value) * MILLIMETRES[unit]
        except (KeyError, ValueError):
            square_mm = 0
        if square_mm <= 0:
            raise UsageError(f"--square {square}: give a square's side with its unit, such as 25mm or 2.5cm.")
        return cls(columns, rows, square_mm)

    def __str__(self) -> str:
        kind = "ChArUco board" if self.charuco else "chessboard"
        return f"{kind} with {self.columns}x{self.rows} inner corners"

    def points_mm(self, ids: np.ndarray) -> np.ndarray:
        return np.c_[ids % self.columns, ids // self.columns, 0 * ids].astype(np.float32) * self.square_mm

    def recognised(self, greys: list[np.ndarray]) -> "Board":
        """The board as these pictures show it: with markers or none, and counted in corners or in squares."""
        counts = (self.columns, self.rows), (self.columns - 1, self.rows - 1)
        candidates = [Board(*count, self.square_mm) for count in counts if min(count) >= 3]
        markers = [(*_markers_in(grey), grey) for grey in greys]
        if markers and (clearest := max(markers, key=lambda each: each[0]))[0] >= MIN_CORNERS:
            turned = [*counts, *(count[::-1] for count in counts)]
            layouts = (
                _charuco(count, self.square_mm, clearest[1], share, legacy)
                for count, share, legacy in product(turned, MARKER_SHARES, (False, True))
            )
            candidates.insert(0, max(layouts, key=lambda board: board._corners_found([clearest[2]])))
        return max(candidates, key=lambda board: board._corners_found(greys) * (2 if board.charuco else 1))

    def find(self, grey: np.ndarray) -> Corners | None:
        """A chessboard must be wholly in view. A part of a ChArUco board will do."""
        if self.charuco:
            pixels, ids, *_ = self.charuco.detectBoard(grey)
            if ids is None or not self._is_enough(ids := np.ravel(ids)):
                return None
            return _refined(grey, Corners(ids, np.reshape(pixels, (-1, 2))), share=0.12)
        small = resized(grey, FOR_SEARCH((grey.shape[1], grey.shape[0])))
        flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
        found, pixels = cv2.findChessboardCorners(small, (self.columns, self.rows), flags=flags)
        if not found:
            return None
        pixels = (pixels.reshape(-1, 2) + 0.5) * np.divide(grey.shape, small.shape)[::-1] - 0.5
        return _refined(cv2.GaussianBlur(grey, (0, 0), 1), Corners(np.arange(len(pixels)), pixels), share=0.3)

    def _is_enough(self, ids: np.ndarray) -> bool:
        """Whether these corners fix the board's pose, which those along one line do not."""
        points = self.points_mm(ids)[:, :2]
        return len(ids) >= MIN_CORNERS and np.linalg.svd(points - points.mean(0))[1][1] > self.square_mm

    def shared(self, left: Corners, right: Corners) -> tuple[Corners, Corners] | None:
        """The corners that both views show, in one order."""
        if not self.charuco:  # it looks the same from either end, so take the order that lies the same way
            grid = right.pixels.reshape(self.rows, self.columns, 2)
            grids = [grid, grid.swapaxes(0, 1)] if self.rows == self.columns else [grid]
            orders = [each[::y, ::x].reshape(-1, 2) for each, x, y in product(grids, (1, -1), (1, -1))]
            return left, Corners(left.ids, min(orders, key=lambda order: (order - left.pixels).var(0).sum()))
        ids, in_left, in_right = np.intersect1d(left.ids, right.ids, return_indices=True)
        if not len(ids) or not self._is_enough(ids):
            return None
        return Corners(ids, left.pixels[in_left]), Corners(ids, right.pixels[in_right])

    def _corners_found(self, greys: list[np.ndarray]) -> int:
        return sum(len(corners.ids) for grey in greys if (corners := self.find(grey)))


def parse_pair(text: str, option: str, example: str) -> tuple[int, int]:
    if not (
        match := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX*\N{MULTIPLICATION SIGN}]\s*([1-9]\d{0,4})\s*", text)
    ):
        raise UsageError(f"{option} {text}: give two whole numbers, such as {example}.")
    return int(match[1]), int(match[2])


def _refined(grey: np.ndarray, rough: Corners, share: float) -> Corners:
    """Within this share of the distance between corners. OpenCV's pixels are half a pixel from ours."""
    pixels = np.array(rough.pixels, np.float32, order="C")
    spacing = np.linalg.norm(np.diff(pixels, axis=0), axis=1).min()
    half = int(np.clip(share * spacing, 2, 15))
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.005
    exact = cv2.cornerSubPix(grey, pixels.reshape(-1, 1, 2), (half, half), (-1, -1), until)
    return Corners(rough.ids, exact.reshape(-1, 2) + 0.5)


def _markers_in(grey: np.ndarray) -> tuple[int, cv2.aruco.Dictionary]:
    """How many markers of the likeliest dictionary the picture shows, and that dictionary."""
    dictionaries = [
        cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}")) for name in DICTIONARIES
    ]
    markers = [len(cv2.aruco.ArucoDetector(each).detectMarkers(grey)[0]) for each in dictionaries]
    return max(markers), dictionaries[int(np.argmax(markers))]


def _charuco(
    corners: tuple[int, int], square_mm: float, dictionary: cv2.aruco.Dictionary, share: float, legacy: bool
) -> Board:
    """Boards made before OpenCV 4.6 have the `legacy` layout, which starts with a white square."""
    layout = cv2.aruco.CharucoBoard(
        (corners[0] + 1, corners[1] + 1), square_mm, square_mm * share, dictionary
    )
    layout.setLegacyPattern(legacy)
    return Board(*corners, square_mm, cv2.aruco.CharucoDetector(layout))
