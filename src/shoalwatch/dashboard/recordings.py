"""Record the frames that are analysed, in short files, so that they can be watched again and marked."""

import math
import queue
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

import av
import numpy as np

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.frame import Frame
from shoalwatch.core.listener import Listener
from shoalwatch.imaging.drawing import downscale
from shoalwatch.live.history import History
from shoalwatch.live.observer import Observer
from shoalwatch.video.writer import write_video

RECORDINGS = "recordings"
LENGTH_S, SIDE_PX = 30.0, 672
MIN_STEP_S, MAX_STEP_S = 0.09, 3.0
"""Frames that come sooner are left out, and one that comes later begins a new file."""
MAX_WAITING = 50


class Recording(NamedTuple):
    start_s: float
    end_s: float
    file: str


def recordings_within(history: History, start_s: float, end_s: float, limit: int = -1) -> list[Recording]:
    """Those that overlap this time, in order."""
    rows = history.query(
        "SELECT start_s, end_s, file FROM recordings WHERE start_s > ? AND start_s < ? AND end_s > ? "
        "ORDER BY start_s LIMIT ?",
        *(start_s - 2 * LENGTH_S, end_s, start_s, limit),
    )
    return [each for each in map(Recording._make, rows) if (history.folder / RECORDINGS / each.file).exists()]


class Recorder(Observer):
    """Frames are encoded as they come, in a thread. If it falls behind, they are dropped."""

    def __init__(self, history: History, listener: Listener) -> None:
        self._history, self._listener = history, listener
        self._waiting: queue.Queue[tuple[float, np.ndarray] | None] = queue.Queue(MAX_WAITING)
        self._next: tuple[float, np.ndarray] | None = None
        self._added_s = self._written_s = -math.inf
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="record", daemon=True)
        self._thread.start()

    def frame(self, unix_s: float, frame: Frame, fish: TrackedDetections) -> None:
        if abs(unix_s - self._added_s) >= MIN_STEP_S:
            self._added_s = unix_s
            with suppress(queue.Full):
                self._waiting.put_nowait((unix_s, downscale(frame.image, SIDE_PX)))

    def close(self) -> None:
        if self._thread.is_alive():
            self._waiting.put(None)
            self._thread.join()

    def _run(self) -> None:
        failing = False
        for unfinished in (self._history.folder / RECORDINGS).glob(".part-*"):  # left by a power cut
            unfinished.unlink(missing_ok=True)
        while not self._closed:
            if not (first := self._next or self._take(None)):
                return
            start = datetime.fromtimestamp(first[0], UTC)
            name = f"{start:%Y%m%dT%H%M%S}.{start.microsecond // 1000:03}Z.mp4"
            try:
                write_video(self._history.folder / RECORDINGS / name, self._frames_from(*first), 5)
                self._history.query(
                    "REPLACE INTO recordings VALUES (?, ?, ?)", first[0], self._written_s, name
                )
                failing = False
            except (ShoalwatchError, OSError, av.FFmpegError) as error:
                if not failing:
                    self._listener.say(f"Could not record: {error}")
                failing = True

    def _frames_from(self, start_s: float, first: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        """Those of one file. The frame that ends it is kept to begin the next."""
        self._next = start_s, first
        self._written_s = start_s
        while self._next:
            unix_s, image = self._next
            follows = 0 <= unix_s - self._written_s <= MAX_STEP_S and image.shape == first.shape
            if not follows or unix_s - start_s >= LENGTH_S:
                self._written_s = unix_s if follows else self._written_s
                return
            self._written_s, self._next = unix_s, None
            yield unix_s, image
            self._next = self._take(MAX_STEP_S)

    def _take(self, timeout_s: float | None) -> tuple[float, np.ndarray] | None:
        try:
            frame = self._waiting.get(timeout=timeout_s)
        except queue.Empty:
            return None
        self._closed = frame is None
        return frame
