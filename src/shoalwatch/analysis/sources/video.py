"""A deployment of video files, read end to end."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from shoalwatch.analysis.sources.base import FileSource, check_present, check_unchanged
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.analysis import Deployment, Part
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame
from shoalwatch.formats.times import clock
from shoalwatch.models.detector import Detector
from shoalwatch.video.chapters import starts_late
from shoalwatch.video.reader import FrameSampler, Gap, VideoReader

SEGMENT_S, SEGMENT_FRAMES = 30.0, 24
"""The least of each in a segment. A file's last segment is not left under a third of that time."""
TYPICAL_FPS = 30


class VideoSource(FileSource):
    def __init__(self, deployment: Deployment, rate: float | None, skim: bool = False) -> None:
        super().__init__(deployment)
        self.rate, self.skim = rate, skim
        self._sampler = FrameSampler(rate, deployment.start_s)
        self._segment_start_s, self._segment_frames = 0.0, 0

    @cached_property
    def _lengths_s(self) -> list[float | None]:
        return [_declared_length(part) for part in self.deployment.parts]

    @property
    def expected_frames(self) -> float:
        seconds = self.coverage.seconds_in_window(0, sum(filter(None, self._lengths_s)))
        return max(seconds, 0) * (self.rate or TYPICAL_FPS)

    def progress(self, item: SampledFrame | Gap) -> float:
        time_s = item.end_s if isinstance(item, Gap) else item.time_s
        return min((time_s - self.deployment.start_s) * (self.rate or TYPICAL_FPS), self.expected_frames)

    def frames(self, detector: Detector) -> Iterator[SampledFrame | Gap]:
        parts, cursor, coverage = self.deployment.parts, self.cursor, self.coverage
        if starts_late(parts[0].path) and not coverage.has_frames:
            coverage.add_note(
                parts[0].name, "earlier chapters of this recording are missing, so the clock starts here"
            )
        for number in range(cursor.part, len(parts)):
            part, length_s, cursor.part = parts[number], self._lengths_s[number], number
            if cursor.offset_s >= coverage.end_s:
                return
            if length_s and cursor.offset_s + length_s <= coverage.start_s:
                cursor.offset_s += length_s
                continue
            try:
                check_present(part)
                with VideoReader(part.path, detector.network.on_gpu) as video:
                    yield from self._read(video, detector)
                cursor.offset_s += self._finish_file(video, part)
            except InputError as error:
                cursor.continuous = False
                cursor.offset_s += self._skip_file(str(error))
            cursor.frame = None
        self._note_early_end()

    def _read(self, video: VideoReader, detector: Detector) -> Iterator[SampledFrame | Gap]:
        cursor, offset_s, last_s = self.cursor, self.cursor.offset_s, math.inf

        def continuous(frame: Frame) -> bool:
            return cursor.continuous and not any(last_s < gap.end_s <= frame.time_s for gap in video.gaps)

        end_s = min(video.duration_s or math.inf, self.coverage.end_s - offset_s)
        for first, segment in self._segments(self._decode(video, detector), end_s):
            resume_from = None
            if first:
                if video.damage:
                    check_unchanged(self.deployment.parts[cursor.part])
                resume_from = self._copy_cursor(
                    frame=(first.index, first.time_s),
                    gaps=list(video.gaps),
                    damage=video.damage,
                    continuous=continuous(first),
                )
            for frame in detector.prepare(segment):
                yield SampledFrame(
                    frame, cursor.part, offset_s + frame.time_s, continuous(frame), cursor=resume_from
                )
                last_s, resume_from = frame.time_s, None
                cursor.continuous = self.coverage.has_frames = True

    def _decode(self, video: VideoReader, detector: Detector) -> Iterator[Frame]:
        """The file's sampled frames inside the window, from the cursor on."""
        cursor, offset_s = self.cursor, self.cursor.offset_s
        start_s, end_s = self.coverage.start_s - offset_s, self.coverage.end_s - offset_s

        def wanted(index: int, time_s: float) -> bool:
            return self._sampler(index, offset_s + time_s)

        if self.skim:
            video.decode_key_frames_only()
        else:  # packets are asked about before their frames are, and so need a sampler of their own
            packet_sampler = FrameSampler(self.rate, self.deployment.start_s)
            video.decode_only(lambda index, time_s: packet_sampler(index, offset_s + time_s))
        if not cursor.frame:
            return video.frames(detector.input_size, wanted, start_s, end_s)
        video.gaps, video.damage = cursor.gaps, cursor.damage
        return video.frames_from(*cursor.frame, detector.input_size, wanted, end_s)

    def _segments(
        self, frames: Iterator[Frame], end_s: float
    ) -> Iterator[tuple[Frame | None, Iterator[Frame]]]:
        """One file's frames in runs, each with its first frame if that starts a segment."""
        first, starts_file = None, True

        def segment_of(frame: Frame) -> Frame | None:
            nonlocal first, starts_file
            time_s = self.cursor.offset_s + frame.time_s
            due = self._segment_frames >= SEGMENT_FRAMES and time_s - self._segment_start_s >= SEGMENT_S
            if due and (starts_file or end_s - frame.time_s > SEGMENT_S / 3):
                first, self._segment_frames = frame, 0
            if not self._segment_frames:
                self._segment_start_s = time_s
            self._segment_frames, starts_file = self._segment_frames + 1, False
            return first

        return groupby(frames, segment_of)

    def _finish_file(self, video: VideoReader, part: Part) -> float:
        """Add a file that has been read to the coverage. Returns its length."""
        offset_s, coverage = self.cursor.offset_s, self.coverage
        length_s = max(video.read_to_s, video.duration_s or 0) if video.damage else video.read_to_s
        if video.damage:
            self._note_damage(part, video.damage)
            self.cursor.continuous = False
        lost_s = sum(
            coverage.add_gap(part.name, gap.cause, offset_s + gap.start_s, offset_s + gap.end_s)
            for gap in video.gaps
        )
        coverage.observed_s += max(coverage.seconds_in_window(offset_s, offset_s + length_s) - lost_s, 0)
        return length_s

    def _skip_file(self, cause: str) -> float:
        """Add a file that cannot be read to the coverage. Returns the length that the clock allows for it."""
        number, offset_s = self.cursor.part, self.cursor.offset_s
        part, length_s = self.deployment.parts[number], self._lengths_s[number]
        if length_s is None and number + 1 < len(self.deployment.parts):
            length_s = max(filter(None, self._lengths_s), default=0.0)  # cameras cut chapters at one size
            cause += (
                f"; later times take it to be {clock(length_s)} long, like the longest of the other files"
            )
        self._note_damage(part, cause)
        self.coverage.add_gap(part.name, "unreadable file", offset_s, offset_s + (length_s or 0))
        return length_s or 0.0

    def _note_early_end(self) -> None:
        coverage, footage_end_s = self.coverage, self.cursor.offset_s
        if not coverage.has_frames and not coverage.damaged:
            coverage.add_note(
                "",
                f"no frame lies in its window, which starts at {clock(coverage.start_s)}; "
                f"the footage ends at {clock(footage_end_s)}",
            )
        elif coverage.has_frames and footage_end_s < coverage.end_s - 1 < math.inf:
            coverage.add_gap("", "the footage ends before the window does", footage_end_s, coverage.end_s)


def _declared_length(part: Part) -> float | None:
    try:
        check_present(part)
        with VideoReader(part.path) as video:
            return video.duration_s
    except InputError:
        return None
