"""Read a moment here and there of a long recording, without decoding what lies between."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, dropwhile
from pathlib import Path
from typing import Self

import av
from av.video.reformatter import VideoReformatter

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame, SizeRule
from shoalwatch.video.file_types import video_tracks
from shoalwatch.video.header import stated_length
from shoalwatch.video.reader import to_upright_frame
from shoalwatch.video.stream import open_container

MIN_SEEK_S = 1.0
"""A frame that is less far ahead is reached by decoding on."""
MAX_SEEK_BACK_S = 40.0


class _OpenFile:
    """Decodes on from where it is, or from a key frame, whichever is nearer."""

    def __init__(self, path: Path) -> None:
        self.container = open_container(path)
        tracks = [track for track in video_tracks(self.container) if track.cctx]
        self._stream = max(tracks, key=lambda track: track.cctx.width * track.cctx.height)
        if (self._stream.guessed_rate or 0) > 20:  # at lower rates, too few frames would be left
            self._stream.cctx.skip_frame = "NONREF"
        self._tick_s, self._first_pts = float(self._stream.time_base or 0), self._stream.start_time or 0
        self.pixel_aspect = float(self._stream.sample_aspect_ratio or 1)
        self._frames, self._position_s = self._decode(), 0.0
        self._key_interval_s = MIN_SEEK_S
        """The longest way back to a key frame so far."""

    def frames_from(self, time_s: float, slack_s: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """They may start up to `slack_s` early, where that saves decoding."""
        if not -1e-3 <= time_s - self._position_s <= max(self._key_interval_s - slack_s, MIN_SEEK_S):
            self._seek(time_s)
        else:
            slack_s = 0
        return dropwhile(lambda each: each[0] < time_s - slack_s - 1e-3, self._frames)

    def _seek(self, time_s: float) -> None:
        """A file with no index is entered between key frames, so the seek may have to start earlier."""
        back_s = 0.0
        while True:
            pts = max(self._first_pts + round((time_s - back_s) / self._tick_s), 0)
            self.container.seek(pts, stream=self._stream)
            key = next((packet for packet in self.container.demux(self._stream) if packet.is_keyframe), None)
            key_s = math.inf if key is None else self._seconds(key.dts if key.pts is None else key.pts)
            if key_s <= time_s + 0.25 or back_s > min(time_s, MAX_SEEK_BACK_S):
                break
            back_s = max(3 * back_s, 1.5)
        self._key_interval_s = max(self._key_interval_s, time_s - key_s)
        self._frames = self._decode(key)

    def _decode(self, first: av.Packet | None = None) -> Iterator[tuple[float, av.VideoFrame]]:
        for packets in [] if first is None else [first], self.container.demux(self._stream):
            for packet in packets:
                with suppress(av.InvalidDataError):
                    for frame in self._stream.decode(packet) if packet.size or packet.dts is None else []:
                        self._position_s = self._seconds(frame.pts)
                        yield self._position_s, frame

    def _seconds(self, pts: int | None) -> float:
        if pts is None:
            raise InputError("its frames carry no times")
        return (pts - self._first_pts) * self._tick_s


class SparseReader:
    """One camera's files on one clock. What cannot be read gives no frames."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        lengths_s = [*map(stated_length, paths)]
        self._readable = [*map(bool, lengths_s)]
        longest_s = max(lengths_s, default=0.0)  # cameras cut their files at one size
        self._starts_s = [0.0, *accumulate(length_s or longest_s for length_s in lengths_s)]
        self.duration_s = max(
            (end_s for end_s, length_s in zip(self._starts_s[1:], lengths_s, strict=True) if length_s),
            default=0.0,
        )
        self._file: _OpenFile | None = None
        self._number, self._reformatter = -1, VideoReformatter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def frames(
        self, start_s: float, step_s: float, size: SizeRule, slack_s: float = 0, end_s: float = math.inf
    ) -> Iterator[Frame]:
        """Frames at least `step_s` apart, from `start_s`, or from a key frame up to `slack_s` before it."""
        due_s = -math.inf
        for number in range(max(bisect_right(self._starts_s, start_s) - 1, 0), len(self._paths)):
            if not self._readable[number]:
                return
            offset_s = self._starts_s[number]
            try:
                file = self._open(number)
                for time_s, frame in file.frames_from(max(start_s - offset_s, 0), slack_s):
                    if (time_s := offset_s + time_s) > end_s + 1e-3:
                        return
                    if time_s >= due_s:
                        due_s = time_s + step_s - 1e-3
                        yield to_upright_frame(frame, 0, time_s, size, file.pixel_aspect, self._reformatter)
            except (av.FFmpegError, InputError, IndexError):  # IndexError: damage that looks like a stream
                self._close()
                return
            self._close()

    def _open(self, number: int) -> _OpenFile:
        if not self._file or number != self._number:
            self._close()
            self._file, self._number = _OpenFile(self._paths[number]), number
        return self._file

    def _close(self) -> None:
        if self._file:
            self._file.container.close()
        self._file = None
