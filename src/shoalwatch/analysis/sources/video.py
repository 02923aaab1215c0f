"""A deployment of video files, read end to end."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby
from typing import cast

from shoalwatch.analysis.sources.base import FileSource, check_present, check_unchanged
from shoalwatch.analysis.sources.frames import ReadCursor, SampledFrame
from shoalwatch.analysis.sources.gaps import GapDetector
from shoalwatch.core.analysis import Deployment, FileSpan, Part
from shoalwatch.core.coverage import ENDS_EARLY, MIN_SHORTFALL_S
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame
from shoalwatch.formats.times import clock
from shoalwatch.models.detector import Detector
from shoalwatch.video.chapters import starts_late
from shoalwatch.video.header import read_header
from shoalwatch.video.pieces import follows_on
from shoalwatch.video.reader import MAX_FRAME_GAP_S, FrameSampler, Gap, VideoReader

SEGMENT_S, SEGMENT_FRAMES = 30.0, 24
"""The least of each in a segment. A file's last segment is not left under a third of that time."""
TYPICAL_FPS = 30
DETAIL_EVERY_S = 0.8
"""At 1080p."""


class VideoSource(FileSource):
    def __init__(self, deployment: Deployment, rate: float | None, skim: bool = False) -> None:
        super().__init__(deployment)
        self.rate, self.skim = rate, skim
        self._sampler = FrameSampler(rate, deployment.start_s)
        self._segment_start_s, self._segment_frames = 0.0, 0
        self._gap_detector = GapDetector()

    @cached_property
    def _lengths_s(self) -> list[float | None]:
        return [declared_length(part) for part in self.deployment.parts]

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
            is_over = cursor.offset_s >= coverage.end_s
            if length_s and (is_over or cursor.offset_s + length_s <= coverage.start_s):
                coverage.file_spans.append(FileSpan(number, cursor.offset_s, length_s))
                cursor.offset_s += length_s
                continue
            if is_over:
                return
            if cursor.continuous and not cursor.frame:
                cursor.continuous = follows_on(parts[number - 1].path, part.path)
            try:
                check_present(part)
                with VideoReader(part.path, detector.network.on_gpu, part.frame_interval_s) as video:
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
            breaks_s = [*(gap.end_s for gap in video.gaps), *video.breaks_s]
            return cursor.continuous and not any(
                last_s < time_s <= frame.time_s + 1e-6 for time_s in breaks_s
            )

        self._gap_detector = GapDetector()
        end_s = min(video.duration_s or math.inf, self.coverage.end_s - offset_s)
        for segment_start, run in self._runs(self._usable_frames(video, detector), end_s):
            if isinstance(first := next(run), Gap):
                cursor.continuous = False
                gaps = chain([first], cast(Iterator[Gap], run))
                yield from (Gap(offset_s + gap.start_s, offset_s + gap.end_s, gap.cause) for gap in gaps)
                continue
            resume_from = self._cursor_at(first, video, continuous(first)) if first is segment_start else None
            for frame in detector.prepare(chain([first], cast(Iterator[Frame], run))):
                yield SampledFrame(
                    frame, cursor.part, offset_s + frame.time_s, continuous(frame), cursor=resume_from
                )
                last_s, resume_from = frame.time_s, None
                cursor.continuous = self.coverage.has_frames = True

    def _cursor_at(self, frame: Frame, video: VideoReader, continuous: bool) -> ReadCursor:
        if video.damage:
            check_unchanged(self.deployment.parts[self.cursor.part])
        return self._copy_cursor(
            frame=(frame.index, frame.time_s),
            gaps=[*video.gaps, *self._gap_detector.gaps],
            damage=video.damage,
            continuous=continuous,
        )

    def _usable_frames(self, video: VideoReader, detector: Detector) -> Iterator[Frame | Gap]:
        """The frames in which a fish could be seen. In place of the rest of a long gap, that gap so far."""
        for frame in self._decode(video, detector):
            yield from self._gap_detector.add(
                frame if self._keeps_detail(frame) else replace(frame, detail=None)
            )
            if (gap := self._gap_detector.open_gap) and gap.end_s - gap.start_s > MAX_FRAME_GAP_S:
                yield gap
        yield from self._gap_detector.finish(video.read_to_s)

    def _keeps_detail(self, frame: Frame) -> bool:
        """Some frames keep their full resolution for thumbnails: as many as memory allows."""
        every_s = DETAIL_EVERY_S * frame.size[0] * frame.size[1] / (1920 * 1080)
        return (frame.time_s + 1e-3) % every_s < 1 / (self.rate or TYPICAL_FPS)

    def _decode(self, video: VideoReader, detector: Detector) -> Iterator[Frame]:
        """The file's sampled frames inside the window, from the cursor on."""
        cursor, offset_s = self.cursor, self.cursor.offset_s
        start_s, end_s = self.coverage.start_s - offset_s, self.coverage.end_s - offset_s

        def wanted(index: int, time_s: float) -> bool:
            return self._sampler(index, offset_s + time_s)

        video.keep_detail = True
        packet_sampler = FrameSampler(self.rate, self.deployment.start_s)  # it runs ahead of the frames
        video.decode_only(lambda index, time_s: packet_sampler(index, offset_s + time_s))
        if self.skim:
            video.decode_key_frames_only()
        if not cursor.frame:
            return video.frames(detector.input_size, wanted, start_s, end_s)
        video.gaps, video.damage = cursor.gaps, cursor.damage
        return video.frames_from(*cursor.frame, detector.input_size, wanted, end_s)

    def _runs(
        self, items: Iterator[Frame | Gap], end_s: float
    ) -> Iterator[tuple[Frame | None, Iterator[Frame | Gap]]]:
        """One file's frames and long gaps, in runs of one kind that lie within one segment.

        Each comes with the frame that starts its segment, or None if that lies before this reading.
        """
        first, starts_file = None, True

        def segment_of(item: Frame | Gap) -> Frame | None:
            nonlocal first, starts_file
            if isinstance(item, Gap):
                return None
            time_s = self.cursor.offset_s + item.time_s
            due = self._segment_frames >= SEGMENT_FRAMES and time_s - self._segment_start_s >= SEGMENT_S
            is_repeat = item.time_s != self._gap_detector.changed_s
            if due and not is_repeat and (starts_file or end_s - item.time_s > SEGMENT_S / 3):
                first, self._segment_frames = item, 0
                self._gap_detector.restart_from(item)
            if not self._segment_frames:
                self._segment_start_s = time_s
            self._segment_frames, starts_file = self._segment_frames + 1, False
            return first

        runs = groupby(items, lambda item: (segment_of(item), type(item)))
        return ((segment, run) for (segment, _), run in runs)

    def _finish_file(self, video: VideoReader, part: Part) -> float:
        """Add a file that has been read to the coverage. Returns its length."""
        offset_s, coverage = self.cursor.offset_s, self.coverage
        stopped_short = video.damage or offset_s + video.read_to_s > coverage.end_s + 1e-6
        length_s = max(video.read_to_s, video.duration_s or 0) if stopped_short else video.read_to_s
        if video.damage:
            self._note_damage(part, video.damage)
            self.cursor.continuous = False
        for note in video.notes:
            coverage.add_note(part.name, note)
        lost_s = sum(
            coverage.add_gap(part.name, gap.cause, offset_s + gap.start_s, offset_s + gap.end_s)
            for gap in sorted([*video.gaps, *self._gap_detector.gaps], key=lambda gap: gap.start_s)
        )
        coverage.file_spans.append(FileSpan(self.cursor.part, offset_s, length_s))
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
        explained = coverage.damaged or any(problem.end_s for problem in coverage.problems)
        if not coverage.has_frames and not explained:
            coverage.add_note(
                "",
                f"no frame lies in its window, which starts at {clock(coverage.start_s)}; "
                f"the footage ends at {clock(footage_end_s)}",
            )
        elif coverage.has_frames and footage_end_s < coverage.end_s - MIN_SHORTFALL_S < math.inf:
            coverage.add_gap("", ENDS_EARLY, footage_end_s, coverage.end_s)


def declared_length(part: Part) -> float | None:
    try:
        check_present(part)
        if not part.frame_interval_s:
            return header.duration_s if (header := read_header(part.path)) else None
        with VideoReader(part.path, frame_interval_s=part.frame_interval_s) as video:
            return video.duration_s
    except InputError:
        return None
