"""Decode one video file into upright frames with true times, and say what could not be read."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Fit, Frame, Size

VIDEO_ENDINGS = frozenset({
    ".3gp", ".asf", ".avi", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg",
    ".mts", ".mxf", ".ogg", ".ogv", ".ts", ".vob", ".webm", ".wmv",
})  # fmt: skip
ONE_PACKET_A_FRAME = "mov,mp4", "matroska"
PAUSE_S = 2.0
"""A longer silence between frames, and over five frames' worth, is time that the camera did not see."""

Wanted = Callable[[int, float], bool]
"""Asked once for each frame, in order, with its index and time."""


@dataclass(frozen=True)
class Gap:
    """Time of which there is no picture."""

    start_s: float
    end_s: float
    cause: str


class Sampler:
    """Wants the first frame in each 1/rate seconds. With no rate it wants them all."""

    def __init__(self, rate: float | None, origin_s: float = 0.0) -> None:
        self.rate, self.origin_s, self.slot = rate, origin_s, -math.inf

    def __call__(self, index: int, time_s: float) -> bool:
        if self.rate is None:
            return True
        last, self.slot = self.slot, math.floor((time_s - self.origin_s) * self.rate + 0.01)
        return self.slot > last


class Video:
    """An open file, to be read once. Afterwards `gaps` and `damage` tell what was lost."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size == 0:
                raise InputError("the file is empty")
            # Only this file may be opened: a playlist under a video's name must not reach the network.
            self._container = av.open(
                f"file:{path}", options={"protocol_whitelist": "file"}, metadata_errors="replace"
            )
        except (av.InvalidDataError, av.EOFError) as error:
            raise InputError("it is not a video, or its index is missing (a recording cut short)") from error
        except (OSError, av.FFmpegError) as error:
            raise InputError(str(error.strerror)) from error
        cover = av.stream.Disposition.attached_pic
        streams = [s for s in self._container.streams.video if s.codec_context and not s.disposition & cover]
        if not streams:
            self._container.close()
            raise InputError("it holds no video track that can be decoded")
        self._stream = max(streams, key=lambda stream: stream.width * stream.height)
        self._stream.thread_type = "AUTO"
        self._tick_s = float(self._stream.time_base or 0)
        self._reformatter = VideoReformatter()
        self._stored_to_s = 0.0
        self.fps = float(self._stream.guessed_rate or self._stream.average_rate or 25)
        self.duration_s = self._declared_duration()
        """What the file says of its length, if it says."""
        self.read_to_s = 0.0
        """The end of the last frame that was decoded."""
        self.gaps: list[Gap] = []
        self.damage: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def frames(
        self, fit: Fit, wanted: Wanted, start_s: float = 0.0, end_s: float = math.inf
    ) -> Iterator[Frame]:
        """The wanted frames from `start_s` up to `end_s`. No other frame is converted."""
        stumbled = False
        for index, time_s, picture in self._timed(start_s):
            if picture is None or picture.is_corrupt:
                stumbled = True
                continue
            silence = time_s - self.read_to_s
            if time_s > start_s and (stumbled or silence > max(PAUSE_S, 5 / self.fps)):
                cause = "damaged data" if stumbled else "no frames were recorded"
                self._lose(max(self.read_to_s, start_s), min(time_s, end_s), cause)
                if stumbled and not self.damage:
                    self.damage = f"some frames cannot be decoded, the first near {self.read_to_s:.1f} s"
            stumbled = False
            self.read_to_s = time_s + 1 / self.fps
            if time_s >= end_s - 1e-6:
                return
            if time_s >= start_s - 1e-6 and wanted(index, time_s):
                yield self._upright(picture, index, time_s, fit)
        self._check_ending(stumbled, start_s, end_s)

    def frame_times(self) -> np.ndarray:
        """The time of every frame, read from the packets without decoding them."""
        packets = (packet for packet in self._packets() if packet is not None and not packet.is_discard)
        stamps = np.sort([packet.dts or 0 if packet.pts is None else packet.pts for packet in packets])
        return (stamps - stamps[:1]) * self._tick_s

    def _lose(self, start_s: float, end_s: float, cause: str) -> None:
        if end_s > start_s + 1e-3:
            self.gaps.append(Gap(start_s, end_s, cause))

    def _check_ending(self, stumbled: bool, start_s: float, end_s: float) -> None:
        if not self.read_to_s:
            raise InputError("none of its frames can be decoded")
        declared = self.duration_s or 0
        if stumbled or declared - self._stored_to_s > max(0.5, 3 / self.fps):
            self._lose(max(self.read_to_s, start_s), min(declared, end_s), "the file ends early")
            self.damage = self.damage or f"the file is cut short or damaged after {self.read_to_s:.1f} s"
        else:
            self.read_to_s = max(self.read_to_s, self._stored_to_s)

    def _declared_duration(self) -> float | None:
        stream = self._stream
        if self._container.format.name == "avi" and stream.frames:  # survives a cut, unlike the duration
            return stream.frames * self._tick_s
        if stream.duration:
            return stream.duration * self._tick_s
        if clock := stream.metadata.get("DURATION"):
            hours, minutes, seconds = map(float, clock.split(":"))
            return hours * 3600 + minutes * 60 + seconds - (stream.start_time or 0) * self._tick_s
        if self._container.duration and len(self._container.streams) == 1:
            return self._container.duration / av.time_base
        return None

    def _timed(self, start_s: float) -> Iterator[tuple[int, float, av.VideoFrame | None]]:
        """Each frame's index and time. None stands for data that would not decode."""
        index, time_s, origin = -1, -1 / self.fps, self._stream.start_time
        skipped: list[int] = []
        for picture in self._decoded(start_s, skipped):
            if picture is None:
                yield index, time_s, None
                continue
            stamp = picture.dts if self._container.format.name == "avi" else picture.pts
            if index < 0 and skipped:
                index += sum(earlier < (stamp or 0) for earlier in skipped)
            index, expected_s = index + 1, time_s + 1 / self.fps
            if stamp is not None:
                if origin is None or (index == 0 and self._container.format.name == "avi"):
                    origin = stamp
                elif (stamp - origin) * self._tick_s < time_s - 1:  # joined recordings: the clock restarts
                    origin = stamp - round(expected_s / self._tick_s)
            stamped_s = -math.inf if stamp is None or origin is None else (stamp - origin) * self._tick_s
            time_s = max(stamped_s if stamped_s > time_s else expected_s, 0.0)
            yield index, time_s, picture

    def _decoded(self, start_s: float, skipped: list[int]) -> Iterator[av.VideoFrame | None]:
        for packet in self._from_key_frame(start_s, skipped):
            if packet is None:
                yield None
            else:
                yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame] | list[None]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            return [None]

    def _from_key_frame(self, start_s: float, skipped: list[int]) -> Iterator[av.Packet | None]:
        """Packets from the last key frame before `start_s`. `skipped` gets the stamps of all before it."""
        packets = self._packets()
        if start_s > 0 and self._container.format.name.startswith(ONE_PACKET_A_FRAME):
            start = (self._stream.start_time or 0) + start_s / self._tick_s
            held: list[av.Packet | None] = []
            for packet in packets:
                late = packet is None or packet.pts is None or packet.pts > start
                if packet is not None and not late:
                    held = [] if packet.is_keyframe else held
                    skipped += [] if packet.is_discard else [packet.pts or 0]
                held.append(packet)
                if late:
                    break
            yield from held
        yield from packets

    def _packets(self) -> Iterator[av.Packet | None]:
        try:
            for packet in self._container.demux(self._stream):
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = stamp + (packet.duration or 0) - (self._stream.start_time or 0)
                    self._stored_to_s = max(self._stored_to_s, end * self._tick_s)
                if packet.size:  # an empty packet repeats the last frame, but a decoder takes it for the end
                    yield packet
        except (av.FFmpegError, IndexError):  # IndexError: damage that looks like a new stream
            yield None

    def _upright(self, picture: av.VideoFrame, index: int, time_s: float, fit: Fit) -> Frame:
        turns = round(picture.rotation / 90) % 4
        stretch = self._stream.sample_aspect_ratio or 1
        stored: Size = round(picture.width * stretch), picture.height
        size = (stored[1], stored[0]) if turns % 2 else stored
        width, height = fit(size)[:: -1 if turns % 2 else 1]
        rows = picture.height if picture.interlaced_frame else height
        smoothing = "AREA" if width < picture.width else "BILINEAR"
        image: np.ndarray = self._reformatter.reformat(
            picture, width, rows, "rgb24", interpolation=smoothing
        ).to_ndarray()
        if picture.interlaced_frame:  # one field alone, or a moving fish would show twice
            image = cv2.resize(image[::2], (width, height), interpolation=cv2.INTER_AREA)
        return Frame(np.ascontiguousarray(np.rot90(image, turns)), index, time_s, size)
