"""A file's video stream as PyAV gives it: packets, decoded frames, and their times."""

import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, takewhile
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.codec.hwaccel import HWAccel

from shoalwatch.core.errors import InputError
from shoalwatch.core.limits import check_frame
from shoalwatch.video.file_types import video_tracks
from shoalwatch.video.joins import JOINABLE_FORMATS, JoinedClock, may_be_joined
from shoalwatch.video.packet_skipping import MarkedPacket, mark_wanted, skip_to_key_frames

INDEXED_FORMATS = "mov,mp4", "matroska"
"""They hold one packet for each frame, and can be entered at any key frame."""
MJPEG_FORMATS = "mpjpeg", "jpeg_pipe"
"""FFmpeg gives their frames times at a rate of its own choosing."""
PROGRESSIVE = 1
"""FFmpeg's field order of video that is not interlaced."""


class VideoStream:
    """The largest video stream of an open file, to be read once."""

    def __init__(self, path: Path, on_gpu: bool = False) -> None:
        self._path, self._container = path, open_container(path, on_gpu)
        tracks = video_tracks(self._container)
        streams = [stream for stream in tracks if stream.cctx]
        if not streams:
            self.close()
            raise InputError("it holds no video track that can be decoded")
        self._stream = max(streams, key=lambda stream: stream.cctx.width * stream.cctx.height)
        try:
            check_frame(self._stream.cctx.width, self._stream.cctx.height)
        except InputError:
            self.close()
            raise
        self._stream.cctx.thread_type = "AUTO"
        self._format = self._container.format.name
        self.indexed = self._format.startswith(INDEXED_FORMATS)
        self._tick_s, self._first_pts = float(self._stream.time_base or 0), self._stream.start_time or 0
        progressive_ts = self._format == "mpegts" and self._stream.cctx.field_order == PROGRESSIVE
        self._whole_frames = self.indexed or progressive_ts
        """Whether each packet is one frame with its own time. An interlaced .MTS may hold single fields."""
        # With B-frames, AVI has no true pts: only the order in which frames leave the decoder.
        self._use_dts = self._format == "avi" and self._stream.cctx.has_b_frames
        self.fps = float(self._stream.guessed_rate or self._stream.average_rate or 25)
        self.pixel_aspect = float(self._stream.sample_aspect_ratio or 1)
        self.size = self._stream.cctx.width, self._stream.cctx.height
        self.first_time_s = self._first_pts * self._tick_s
        tags = self._stream.metadata | self._container.metadata
        self.tags = {key.lower(): text for key, text in tags.items()}
        self.stored_to_s = 0.0
        """The end of the last packet that was read."""
        self._clock = JoinedClock(self._stream, self.fps)
        self.track_notes = []
        if len(tracks) > 1:
            self.track_notes.append(
                f"it holds {len(tracks)} video tracks, and only track {tracks.index(self._stream) + 1} "
                f"({self._stream.cctx.width}x{self._stream.cctx.height}) was read"
            )
        self.notes = list(self.track_notes)
        """What is left out or assumed in reading it."""
        if (
            self._container.format.flags & av.format.Flags.no_timestamps.value
            or self._format in MJPEG_FORMATS
        ):
            self.notes.append(
                f"its frames carry no times, so it was taken to run at {self.fps:.4g} frames a second"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    @property
    def breaks_s(self) -> list[float]:
        """Where another recording begins, as far as the file has been read."""
        return [(pts - self._first_pts) * self._tick_s for pts in self._clock.break_pts]

    def declared_duration(self) -> float | None:
        """What the file says of its length, if it says. Joined recordings are measured."""
        stream = self._stream
        if self._format in JOINABLE_FORMATS:
            status = self._path.stat()
            if joined_s := _joined_duration(self._path, status.st_size, status.st_mtime_ns):
                return joined_s
        if self._format == "avi" and stream.frames:  # survives a cut, unlike the duration
            return stream.frames * self._tick_s
        if stream.duration:
            return stream.duration * self._tick_s
        if clock := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
            hours, minutes, seconds = map(float, clock.groups())
            return hours * 3600 + minutes * 60 + seconds - self._first_pts * self._tick_s
        if self._container.duration and len(self._container.streams) == 1:
            return self._container.duration / av.time_base
        return None

    def measure_joined_duration(self) -> float | None:
        """The length of the recordings end to end, if there are several. It uses up the stream."""
        if not may_be_joined(self._container, self._stream):
            return None
        with VideoStream(self._path) as whole:
            whole.frame_times()
            return whole.stored_to_s if whole.breaks_s else None

    def frame_times(self) -> np.ndarray:
        """The time of every frame, read from the packets without decoding them."""
        packets = (packet for packet in self._packets() if packet is not None and not packet.is_discard)
        timestamps = np.sort([packet.dts or 0 if packet.pts is None else packet.pts for packet in packets])
        return (timestamps - timestamps[:1]) * self._tick_s

    def decode(
        self,
        start_s: float,
        numbered: bool,
        needed: Callable[[float], bool] | None = None,
        keys_only: bool = False,
    ) -> Iterator[tuple[int, float, av.VideoFrame | None]]:
        """Each frame's index and time, from `start_s` or earlier. None is data that would not decode.

        The start is reached sooner if the frames need not be `numbered`. Those at times that are
        not `needed` may be left out, and with `keys_only` all but the key frames.
        """
        index, time_s = -1, -1 / self.fps
        origin = None if self._use_dts else self._stream.start_time
        skipped: list[float] = []
        order: deque[int] = deque()
        packets = self._from_key_frame(start_s, numbered, skipped)
        marked: Iterator[MarkedPacket] = ((packet, True) for packet in packets)
        if needed and origin is not None and self._whole_frames:
            marked = mark_wanted(packets, self._wanted_from(start_s, needed), order)
            if self.indexed:
                marked = skip_to_key_frames(
                    marked, self._stream, 1 / self.fps, self._pts_at(start_s), keys_only
                )
        for av_frame in self._decode_packets(marked):
            if av_frame is None:
                yield index, time_s, None
                continue
            pts = av_frame.dts if self._use_dts else av_frame.pts
            if is_first := index < 0:
                index += sum(earlier < (pts or 0) for earlier in skipped)
            while order and order[0] <= (pts or 0):
                index += order.popleft() < (pts or 0) and not is_first
            index, expected_s, pts_s = index + 1, time_s + 1 / self.fps, -math.inf
            if pts is not None:
                origin = pts if origin is None else origin
                pts_s = (pts - origin) * self._tick_s
            time_s = max(pts_s if pts_s > time_s else expected_s, 0.0)
            yield index, time_s, av_frame

    def _wanted_from(self, start_s: float, needed: Callable[[float], bool]) -> Callable[[int], bool]:
        """The frame at the start is always wanted, since a run may be resuming from it."""
        start, started = self._pts_at(start_s), False

        def wanted(pts: int) -> bool:
            nonlocal started
            is_first, started = not started and pts >= start, started or pts >= start
            return (needed((pts - self._first_pts) * self._tick_s) and pts >= start) or is_first

        return wanted

    def _decode_packets(self, packets: Iterator[MarkedPacket]) -> Iterator[av.VideoFrame | None]:
        for packet, wanted in packets:
            self._stream.cctx.skip_frame = "DEFAULT" if wanted else "NONREF"
            yield from [None] if packet is None else self._decode_packet(packet)
        yield from self._decode_packet(None)

    def _decode_packet(self, packet: av.Packet | None) -> list[av.VideoFrame] | list[None]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            return [None]

    def _from_key_frame(
        self, start_s: float, numbered: bool, skipped: list[float]
    ) -> Iterator[av.Packet | None]:
        """Packets from the last key frame before `start_s`. `skipped` gets the pts of those before."""
        packets = self._packets()
        countable = self._whole_frames or (self._format == "avi" and not self._use_dts)
        if start_s > 0 and (countable or (self._format == "mpegts" and not numbered)):
            start, entries = self._pts_at(start_s), self._stream.index_entries
            lists_every_frame = self._format.startswith("mov") and len(entries) == self._stream.frames
            if self.indexed and (lists_every_frame or not numbered):
                with suppress(av.FFmpegError):
                    self._container.seek(int(max(start - 1 / self._tick_s, 0)), stream=self._stream)
                if numbered and (first := next(packets, None)) is not None:
                    passed = takewhile(lambda entry: entry.pos != first.pos, entries)
                    skipped += [-math.inf for entry in passed if not entry.is_discard]
                    packets = chain([first], packets)
            pending: list[av.Packet | None] = []
            first_key = -math.inf if self.indexed else math.inf  # a stream may begin with undecodable frames
            for packet in packets:
                pts = None if packet is None else packet.pts
                if packet is None or pts is None or pts > start:
                    pending.append(packet)
                    break
                pending = [packet] if packet.is_keyframe else [*pending, packet]
                first_key = min(first_key, pts) if packet.is_keyframe else first_key
                skipped += [pts] if pts >= first_key and not packet.is_discard else []
            yield from pending
        yield from packets

    def _pts_at(self, time_s: float) -> int:
        return self._first_pts + round(time_s / self._tick_s)

    def _packets(self) -> Iterator[av.Packet | None]:
        try:
            for packet in self._container.demux(self._stream):
                self._clock.retime(packet)
                if (pts := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = pts + (packet.duration or 0) - self._first_pts
                    self.stored_to_s = max(self.stored_to_s, end * self._tick_s)
                if packet.size:  # an empty packet repeats the last frame, but a decoder takes it for the end
                    yield packet
        except (av.FFmpegError, IndexError):  # IndexError: damage that looks like a new stream
            yield None


@lru_cache(256)
def _joined_duration(path: Path, *_version: int) -> float | None:
    with VideoStream(path) as stream:
        return stream.measure_joined_duration()


@cache
def _gpu_decoder() -> HWAccel | None:
    """FFmpeg itself goes back to the CPU for a codec or a size that the GPU cannot decode."""
    try:
        (decoder := HWAccel("cuda")).create(av.Codec("h264", "r"))
    except (av.FFmpegError, NotImplementedError):  # no driver, no card, or a build without it
        return None
    return decoder


def open_container(path: Path, on_gpu: bool = False) -> av.container.InputContainer:
    try:
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        # Only files may be opened: a playlist under a video's name must not reach the network.
        return av.open(
            f"file:{path}", options={"protocol_whitelist": "file"}, hwaccel=_gpu_decoder() if on_gpu else None
        )
    except (av.InvalidDataError, av.EOFError) as error:
        raise InputError("it is not a video, or its index is missing (a recording cut short)") from error
    except (OSError, av.FFmpegError) as error:
        raise InputError(str(error.strerror)) from error
