"""Pairs of views of a calibration board, from two cameras' stills or videos."""

import math
import re
from bisect import bisect
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from shoalwatch.core.errors import InputError, prefix_errors
from shoalwatch.core.frame import Frame, Size
from shoalwatch.core.listener import Listener
from shoalwatch.stereo.board import Board, Corners
from shoalwatch.stereo.board_fit import MIN_PAIRS, Pair
from shoalwatch.stereo.offset_search import ROUGH_ERROR_S
from shoalwatch.stereo.recording import Recording, full_size
from shoalwatch.stereo.rig import Side
from shoalwatch.stereo.synchronise import synchronise
from shoalwatch.video.folders import is_media, media_below, natural_order
from shoalwatch.video.stills import is_still, read_still

TASK = "Finding the board"
VIDEO_MOMENTS = 100
TIMING_MOMENTS = 10
RECOGNITION_SAMPLES = 10


def footage_in(path: Path) -> list[Path]:
    """One file, the footage in a folder, or the files that match a pattern such as `left*.jpg`."""
    if path.is_file():
        return [path]
    files = media_below(path) if path.is_dir() else filter(is_media, path.parent.glob(path.name or "*"))
    if not (found := sorted(files, key=natural_order)):
        raise InputError(f"{path} {'holds no pictures or videos' if path.exists() else 'does not exist'}.")
    if len({*map(is_still, found)}) > 1:
        raise InputError(f"{path} holds both pictures and videos. Give one kind.")
    return found


class BoardFootage:
    """The `board` is as it was given, until `pairings` has seen what it really is."""

    def __init__(self, board: Board, listener: Listener) -> None:
        self.board, self._listener = board, listener
        self.sizes: dict[Side, Size] = {}
        self._seen_by: set[Side] = set()

    def pairings(self, left: list[Path], right: list[Path]) -> list[list[Pair]]:
        """Each way in which the views might belong together, the likeliest first."""
        if is_still(left[0]) != is_still(right[0]):
            raise InputError("One camera has pictures and the other has video. Give one kind for both.")
        if is_still(left[0]):
            pairings = self._from_stills(left, right)
        else:
            pairings = [self._from_videos(Recording(left), Recording(right))]
        if not self._seen_by:
            raise InputError(
                f"No {self.board} was found in any picture. --board counts the corners where four squares "
                "meet, and the whole board must be sharp and in view, with a light margin around it."
            )
        if blind := {"left", "right"} - self._seen_by:
            raise InputError(
                f"The {self.board} was not found in any picture of the {blind.pop()} camera. "
                "Check its footage, and --board."
            )
        return pairings

    def _from_stills(self, left: list[Path], right: list[Path]) -> list[list[Pair]]:
        numbered = [{_number(path): path for path in side} for side in (left, right)]
        by_number = [(path, numbered[1][key]) for key, path in numbered[0].items() if key in numbered[1]]
        orders = [list(zip(left, right, strict=True))] if len(left) == len(right) else []
        if len(by_number) > min(len(left), len(right)) / 2 and by_number not in orders:
            orders.append(by_number)
        if not orders:
            raise InputError(
                f"The left camera has {len(left)} picture(s) and the right has {len(right)}, so they cannot "
                "be paired. Give each pair one number, as in left07.jpg and right07.jpg."
            )
        self._recognise(map(_read, left[:: math.ceil(len(left) / RECOGNITION_SAMPLES)]))
        files: list[tuple[Side, Path]] = [("left", path) for path in left]
        files += [("right", path) for path in right]
        corners = {}
        for done, (side, path) in enumerate(files, 1):
            frame = _read(path)
            with prefix_errors(path):
                corners[side, path] = self._find(frame, side)
            self._listener.advance(TASK, done, len(files))
        return [
            self._pairs((corners["left", one], corners["right", other]) for one, other in each)
            for each in orders
        ]

    def _from_videos(self, left: Recording, right: Recording) -> list[Pair]:
        sync = synchronise(left, right, listener=self._listener)
        moments = (np.arange(VIDEO_MOMENTS) + 0.5) * left.duration_s / VIDEO_MOMENTS
        self._recognise(left.frames_at(moments[:: VIDEO_MOMENTS // RECOGNITION_SAMPLES].tolist()))
        seen: dict[float, Corners] = {}  # the left views, under their times on the right clock
        for done, frame in enumerate(left.frames_at(moments.tolist()), 1):
            if frame and (corners := self._find(frame, "left")):
                seen[sync.right_time(frame.time_s)] = corners
            self._listener.advance(TASK, done, VIDEO_MOMENTS + 1)
        # The moving board itself tells the exact offset: only then do its corners fit one epipolar geometry.
        reach = 1 if sync.cue in ("sound", "light") else math.ceil(1.5 * ROUGH_ERROR_S * right.fps)
        some_s = np.array(list(seen)[:: max(len(seen) // TIMING_MOMENTS, 1)])
        views = self._views_around(right, some_s, reach + 1)
        late_s = min(
            sorted(np.linspace(-reach, reach, 20 * reach + 1) / right.fps, key=abs),
            key=lambda late_s: _epipolar_error(self._pairs_at(seen, some_s, views, late_s)),
        )
        views = self._views_around(right, np.array(list(seen)) + late_s, 0.5)
        self._listener.advance(TASK, 1, 1)
        return self._pairs_at(seen, seen, views, late_s)

    def _views_around(
        self, right: Recording, times_s: np.ndarray, reach: float
    ) -> dict[float, Corners | None]:
        """The board in the right camera's frames, up to `reach` frames either side of each time."""
        wanted_s = np.unique(np.add.outer(times_s, np.arange(-reach, reach + 1) / right.fps))
        frames = filter(None, right.frames_at(wanted_s.tolist()))
        return {frame.time_s: self._find(frame, "right") for frame in frames}

    def _pairs_at(
        self,
        seen: dict[float, Corners],
        times_s: Iterable[float],
        views: dict[float, Corners | None],
        late_s: float,
    ) -> list[Pair]:
        """The cameras' frames do not coincide, so the right corners are interpolated between two frames."""
        frames_s, pairs = list(views), []
        for time_s in times_s:
            after = bisect(frames_s, time_s + late_s)
            if 0 < after < len(frames_s):
                start_s, end_s = frames_s[after - 1 : after + 1]
                for first, second in self._pairs([(views[start_s], views[end_s])]):
                    pixels = first.pixels + (second.pixels - first.pixels) * (time_s + late_s - start_s) / (
                        end_s - start_s
                    )
                    pairs += self._pairs([(seen[time_s], Corners(first.ids, pixels))])
        return pairs

    def _recognise(self, frames: Iterable[Frame | None]) -> None:
        self.board = self.board.recognised([_grey(frame) for frame in frames if frame])

    def _find(self, frame: Frame, side: Side) -> Corners | None:
        if (size := self.sizes.setdefault(side, frame.size)) != frame.size:
            raise InputError(
                f"a picture is {frame.size[0]}x{frame.size[1]}, but the {side} camera's first is "
                f"{size[0]}x{size[1]}. Keep one size."
            )
        if corners := self.board.find(_grey(frame)):
            self._seen_by.add(side)
        return corners

    def _pairs(self, views: Iterable[tuple[Corners | None, Corners | None]]) -> list[Pair]:
        return [pair for left, right in views if left and right and (pair := self.board.shared(left, right))]


def _read(path: Path) -> Frame:
    with prefix_errors(path):
        return read_still(path, full_size)


def _grey(frame: Frame) -> np.ndarray:
    return cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)


def _number(path: Path) -> int | None:
    return int(numbers[-1]) if (numbers := re.findall(r"\d+", path.stem)) else None


def _epipolar_error(pairs: list[Pair]) -> float:
    if len(pairs) < MIN_PAIRS:
        return np.inf
    left, right = (np.concatenate([pair[side].pixels for pair in pairs]) for side in (0, 1))
    fundamental = cv2.findFundamentalMat(left, right, cv2.FM_8POINT)[0]
    if fundamental is None:
        return np.inf
    lines = cv2.computeCorrespondEpilines(left, 1, fundamental).reshape(-1, 3)
    return float(np.abs(np.vecdot(lines[:, :2], right) + lines[:, 2]).mean())
