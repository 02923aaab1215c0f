"""One camera's files, read as if they were one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from shoalwatch.core.errors import InputError, prefix_errors
from shoalwatch.core.frame import Frame, SizeRule
from shoalwatch.video.reader import MIN_SEEK_S, FrameSampler, FrameSelector, VideoReader


def full_size(size: tuple[int, int]) -> tuple[int, int]:
    return size


class Recording:
    """Its clock runs through the files, end to end. A file that cannot be read is a gap."""

    def __init__(self, paths: Sequence[Path], starts_s: Sequence[float] | None = None) -> None:
        """`starts_s` places the files on a clock that is already known."""
        self.paths = list(paths)
        lengths_s, errors = dict[Path, float](), []
        for path in reversed(self.paths):
            try:
                with prefix_errors(path), VideoReader(path) as video:
                    self.fps = video.fps
                    lengths_s[path] = video.duration_s or len(video.stream.frame_times()) / video.fps
            except InputError as error:
                errors.append(error)
        if not lengths_s:
            raise errors[-1] if errors else InputError("a camera has no files")
        longest_s = max(lengths_s.values())  # cameras cut their files at one size
        ends_s = accumulate((lengths_s.get(path, longest_s) for path in self.paths[:-1]), initial=0.0)
        self.starts_s = list(ends_s if starts_s is None else starts_s)
        self._spans = [
            (path, start_s, start_s + lengths_s[path])
            for path, start_s in zip(self.paths, self.starts_s, strict=True)
            if path in lengths_s
        ]
        self.duration_s = self._spans[-1][2]

    def files_between(self, start_s: float, end_s: float) -> list[tuple[Path, float]]:
        """The readable files that hold some of this time, each with the time at which it starts."""
        return [
            (path, first_s) for path, first_s, last_s in self._spans if first_s < end_s and last_s > start_s
        ]

    def locate(self, time_s: float) -> tuple[Path, int] | None:
        """The file, and its frame that is nearest to this time. None if nothing was recorded then."""
        middle_s = time_s + 0.5 / self.fps
        for path, first_s in self.files_between(middle_s, middle_s + 1e-9):
            return path, int((middle_s - first_s) * self.fps)
        return None

    def frames(
        self,
        start_s: float = 0.0,
        end_s: float = math.inf,
        input_size: SizeRule = full_size,
        rate: float | None = None,
        key_frames: bool = False,
    ) -> Iterator[Frame]:
        """Frames with their times on the clock. Each one's `index` counts within its file."""
        return self._read(start_s, end_s, input_size, FrameSampler(rate, start_s), key_frames)

    def frames_at(self, times_s: Sequence[float], input_size: SizeRule = full_size) -> Iterator[Frame | None]:
        """The frame that is nearest to each of these rising times, or None where there is none."""
        for run in np.split(np.array(times_s), np.flatnonzero(np.diff(times_s) > MIN_SEEK_S) + 1):
            yield from self._frames_near(run, input_size) if len(run) else ()

    def frame_at(self, time_s: float, input_size: SizeRule = full_size) -> Frame | None:
        return next(self.frames_at([time_s], input_size))

    def _frames_near(self, times_s: np.ndarray, input_size: SizeRule) -> Iterator[Frame | None]:
        reach_s = 0.55 / self.fps  # half a frame, with room for rounded times

        def wanted(_: int, time_s: float) -> bool:
            return np.abs(times_s - time_s).min() <= reach_s

        frames = self._read(times_s[0] - reach_s, times_s[-1] + reach_s, input_size, wanted)
        near: list[Frame] = []
        for time_s in times_s:
            while not (near and near[-1].time_s >= time_s) and (frame := next(frames, None)):
                near = [*near[-1:], frame]
            nearest = min(near, key=lambda frame: abs(frame.time_s - time_s), default=None)
            yield nearest if nearest and abs(nearest.time_s - time_s) <= reach_s else None

    def _read(
        self,
        start_s: float,
        end_s: float,
        input_size: SizeRule,
        wanted: FrameSelector,
        key_frames: bool = False,
    ) -> Iterator[Frame]:
        for path, first_s in self.files_between(start_s, end_s):
            with suppress(InputError), VideoReader(path) as video:
                if key_frames:
                    video.decode_key_frames_only()
                selector = partial(_on_clock, wanted, first_s)
                for frame in video.frames(
                    input_size, selector, max(start_s - first_s, 0), end_s - first_s, numbered=False
                ):
                    yield replace(frame, index=round(frame.time_s * video.fps), time_s=first_s + frame.time_s)


def _on_clock(wanted: FrameSelector, first_s: float, index: int, time_s: float) -> bool:
    return wanted(index, first_s + time_s)
