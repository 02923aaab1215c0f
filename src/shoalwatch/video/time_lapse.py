"""Time-lapse video, whose own clock tells how fast it is played and not when its frames were taken."""

from collections.abc import Callable, Iterator
from pathlib import Path

import av
import numpy as np

from shoalwatch.video.stream import VideoStream


class TimeLapseStream:
    """Stands in for a `VideoStream`, and puts frame n at n times the interval."""

    def __init__(self, path: Path, on_gpu: bool, interval_s: float) -> None:
        with VideoStream(path) as scan:
            self._playback_times = scan.frame_times()
            missing_frames = round(((scan.declared_duration() or 0) - scan.stored_to_s) * scan.fps)
        self._stream, self._interval_s = VideoStream(path, on_gpu), interval_s
        self._frames = len(self._playback_times) + (missing_frames if missing_frames > 3 else 0)
        self.fps, self.pixel_aspect = 1 / interval_s, self._stream.pixel_aspect
        self.indexed = self._stream.indexed
        self.notes = self._stream.track_notes
        self.stored_to_s = len(self._playback_times) * interval_s
        self.breaks_s: list[float] = []

    def close(self) -> None:
        self._stream.close()

    def declared_duration(self) -> float:
        return self._frames * self._interval_s

    def frame_times(self) -> np.ndarray:
        return np.arange(len(self._playback_times)) * self._interval_s

    def decode(
        self,
        start_s: float,
        numbered: bool,
        needed: Callable[[float], bool] | None = None,
        keys_only: bool = False,
    ) -> Iterator[tuple[int, float, av.VideoFrame | None]]:
        """As `VideoStream.decode`, but frames are always numbered and none is left out."""
        times = self._playback_times
        first = min(int(start_s * self.fps), len(times) - 1) if self.indexed else 0
        for index, playback_s, av_frame in self._stream.decode(times[first] if first > 0 else 0, False):
            if self.indexed:  # its packets give the index, even after a seek or a frame that was lost
                index = int(np.searchsorted(times, playback_s - 1e-4))
            passed = sum(break_s <= playback_s + 1e-4 for break_s in self._stream.breaks_s)
            self.breaks_s += [index * self._interval_s] * (passed - len(self.breaks_s))
            yield index, index * self._interval_s, av_frame
