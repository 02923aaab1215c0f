"""One camera's files, read as if they were one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from shoalwatch.core.errors import InputError, prefix_errors
from shoalwatch.core.frame import Frame, SizeRule
from shoalwatch.video.reader import FrameSampler, VideoReader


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
        sampler = FrameSampler(rate, start_s)
        for path, first_s in self.files_between(start_s, end_s):
            with prefix_errors(path), VideoReader(path) as video:
                if key_frames:
                    video.decode_key_frames_only()
                for frame in video.frames(
                    input_size,
                    lambda index, time_s, first_s=first_s: sampler(index, first_s + time_s),  # type: ignore[misc]
                    max(start_s - first_s, 0),
                    end_s - first_s,
                    numbered=False,
                ):
                    yield replace(frame, index=round(frame.time_s * video.fps), time_s=first_s + frame.time_s)

    def frame_at(self, time_s: float, input_size: SizeRule = full_size) -> Frame | None:
        """The frame that is nearest to this time, if there is one within a frame of it."""
        frames = self.frames(time_s - 1 / self.fps, time_s + 1 / self.fps, input_size)
        return min(frames, key=lambda frame: abs(frame.time_s - time_s), default=None)
