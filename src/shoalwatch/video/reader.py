"""Decode one video file into upright frames with true times, and say what could not be read."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame, Size, SizeRule, max_area
from shoalwatch.video.colour import to_rgb
from shoalwatch.video.stream import VideoStream
from shoalwatch.video.time_lapse import TimeLapseStream

MAX_FRAME_GAP_S = 2.0
"""A longer interval between frames, and over five frames' worth, is time that the camera did not see."""
MIN_SEEK_S = 3.0
"""Between wanted frames that are farther apart, it is quicker to open the file afresh than to decode on."""
FOR_CROPS = max_area(2704 * 1520)

FrameSelector = Callable[[int, float], bool]
"""Asked once for each frame, in order, with its index and time."""


@dataclass(frozen=True)
class Gap:
    """Time of which there is no picture."""

    start_s: float
    end_s: float
    cause: str


class FrameSampler:
    """Selects the first frame in each 1/rate seconds, or every frame if there is no rate."""

    def __init__(self, rate: float | None, origin_s: float = 0.0) -> None:
        self.rate, self.origin_s, self.slot = rate, origin_s, -math.inf

    def __call__(self, index: int, time_s: float) -> bool:
        if self.rate is None:
            return True
        last, self.slot = self.slot, math.floor((time_s - self.origin_s) * self.rate + 0.01)
        return self.slot > last


class VideoReader:
    """An open file, to be read once. Afterwards `gaps` and `damage` tell what was lost.

    Given the `frame_interval_s` of a time-lapse, frame n is at n times that interval.
    """

    def __init__(self, path: Path, on_gpu: bool = False, frame_interval_s: float | None = None) -> None:
        self.stream = (
            TimeLapseStream(path, on_gpu, frame_interval_s) if frame_interval_s else VideoStream(path, on_gpu)
        )
        self._needed: Callable[[float], bool] | None = None
        self._keys_only = False
        self.fps, self.duration_s = self.stream.fps, self.stream.declared_duration()
        self._reformatter = VideoReformatter()
        self.keep_detail = False
        """Whether each frame keeps its decoded picture, to give its `detail` from."""
        self.read_to_s = 0.0
        """The end of the last frame that was decoded."""
        self.gaps: list[Gap] = []
        self.damage: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stream.close()

    @property
    def breaks_s(self) -> list[float]:
        """The times at which another recording begins. It is complete up to the last frame that was given."""
        return self.stream.breaks_s

    @property
    def notes(self) -> list[str]:
        """What was left out or assumed. Ask once the frames have been read."""
        if not (breaks_s := self.breaks_s):
            return self.stream.notes
        return [
            *self.stream.notes,
            f"its clock jumps, first after {breaks_s[0]:.1f} s, so it was read as {len(breaks_s) + 1} "
            "recordings end to end",
        ]

    def decode_key_frames_only(self) -> None:
        """Decode key frames alone, where the file allows it."""
        self._needed, self._keys_only = self._needed or (lambda _: True), True

    def decode_only(self, wanted: FrameSelector) -> None:
        """Decode only the frames that `wanted` takes by their times, and those on which they depend."""
        self._needed = partial(wanted, 0)

    def frames(
        self,
        input_size: SizeRule,
        wanted: FrameSelector,
        start_s: float = 0.0,
        end_s: float = math.inf,
        numbered: bool = True,
    ) -> Iterator[Frame]:
        """The wanted frames from `start_s` up to `end_s`. No other frame is converted.

        If frames need not be `numbered`, it may seek to `start_s`, which leaves their indices wrong.
        """
        decode_failed = False
        for index, time_s, av_frame in self.stream.decode(start_s, numbered, self._needed, self._keys_only):
            if av_frame is None or av_frame.is_corrupt:
                decode_failed = True
                continue
            interval_s = time_s - self.read_to_s
            if time_s > start_s and (decode_failed or interval_s > max(MAX_FRAME_GAP_S, 5 / self.fps)):
                cause = "damaged data" if decode_failed else "no frames were recorded"
                self._add_gap(max(self.read_to_s, start_s), min(time_s, end_s), cause)
                if decode_failed and not self.damage:
                    self.damage = f"some frames cannot be decoded, the first near {self.read_to_s:.1f} s"
            decode_failed = False
            self.read_to_s = time_s + 1 / self.fps
            if time_s >= end_s - 1e-6:
                return
            if time_s >= start_s - 1e-6 and wanted(index, time_s):
                yield self._convert(av_frame, index, time_s, input_size)
        self._check_ending(decode_failed, start_s, end_s)

    def frames_from(
        self, index: int, time_s: float, input_size: SizeRule, wanted: FrameSelector, end_s: float
    ) -> Iterator[Frame]:
        """The same from a frame that was read before, which must be wanted. Numbers go on from its own."""
        shift = None
        for frame in self.frames(input_size, wanted, time_s, end_s, numbered=False):
            shift = index - frame.index if shift is None else shift
            yield replace(frame, index=frame.index + shift)

    def _convert(self, av_frame: av.VideoFrame, index: int, time_s: float, input_size: SizeRule) -> Frame:
        convert = partial(to_upright_frame, av_frame, index, time_s, pixel_aspect=self.stream.pixel_aspect)
        frame = convert(input_size, reformatter=self._reformatter)
        if not self.keep_detail or FOR_CROPS(frame.size)[0] <= frame.scaled_size[0]:
            return frame
        return replace(frame, detail=lambda: convert(FOR_CROPS, reformatter=VideoReformatter()).image)

    def _add_gap(self, start_s: float, end_s: float, cause: str) -> None:
        if end_s > start_s + 1e-3:
            self.gaps.append(Gap(start_s, end_s, cause))

    def _check_ending(self, decode_failed: bool, start_s: float, end_s: float) -> None:
        if not self.read_to_s:
            raise InputError("none of its frames can be decoded")
        declared = self.duration_s or 0
        if decode_failed or declared - self.stream.stored_to_s > max(0.5, 3 / self.fps):
            self._add_gap(max(self.read_to_s, start_s), min(declared, end_s), "the file ends early")
            self.damage = self.damage or f"the file is cut short or damaged after {self.read_to_s:.1f} s"
        else:
            self.read_to_s = max(self.read_to_s, self.stream.stored_to_s)
            if self.breaks_s:
                self.duration_s = self.read_to_s


def to_upright_frame(
    av_frame: av.VideoFrame,
    index: int,
    time_s: float,
    input_size: SizeRule,
    pixel_aspect: float,
    reformatter: VideoReformatter,
) -> Frame:
    turns = round(av_frame.rotation / 90) % 4
    stored: Size = round(av_frame.width * pixel_aspect), av_frame.height
    size = (stored[1], stored[0]) if turns % 2 else stored
    width, height = input_size(size)[:: -1 if turns % 2 else 1]
    rows = av_frame.height if av_frame.interlaced_frame else height
    image = to_rgb(av_frame, width, rows, reformatter)
    if av_frame.interlaced_frame:  # one field alone, or a moving fish would show twice
        image = cv2.resize(image[::2], (width, height), interpolation=cv2.INTER_AREA)
    return Frame(np.ascontiguousarray(np.rot90(image, turns)), index, time_s, size)
