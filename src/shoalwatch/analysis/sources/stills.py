"""A deployment of one still or of many, timed by their EXIF data."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from shoalwatch.analysis.sources.base import FileSource, check_present, check_unchanged
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.analysis import Deployment, FileSpan, Part
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame
from shoalwatch.imaging.visibility import unreadable_cause
from shoalwatch.models.detector import Detector
from shoalwatch.video.reader import FOR_CROPS, Gap
from shoalwatch.video.stills import is_still, read_still, still_notes, time_taken

SEGMENT_STILLS = 100


def is_stills(deployment: Deployment) -> bool:
    return any(is_still(part.path) for part in deployment.parts if part.fingerprint)


class StillsSource(FileSource):
    @property
    def expected_frames(self) -> float:
        return len(self.deployment.parts)

    def progress(self, item: SampledFrame | Gap) -> float:
        return item.part + 1 if isinstance(item, SampledFrame) else 0

    def frames(self, detector: Detector) -> Iterator[SampledFrame | Gap]:
        parts, times, first = self.deployment.parts, self._times(), self.cursor.part
        order = sorted(range(len(parts)), key=times.__getitem__)
        for number, row in enumerate(order[first:], first):
            if not (frame := self._read(parts[row], detector)):
                continue
            starts_segment = number > first and number % SEGMENT_STILLS == 0
            cursor = self._copy_cursor(part=number) if starts_segment else None
            for note in still_notes(parts[row].path):
                self.coverage.add_note(parts[row].name, note)
            self.coverage.has_frames = True
            self.coverage.file_spans.append(FileSpan(row, times[row], 0.0))
            yield SampledFrame(frame, part=row, time_s=times[row], continuous=False, cursor=cursor)

    def _read(self, part: Part, detector: Detector) -> Frame | None:
        try:
            check_present(part)
            frame = read_still(part.path, detector.still_input_size)
        except InputError as error:
            self._note_damage(part, str(error))
            return None
        if cause := unreadable_cause(frame.image):
            self.coverage.add_note(part.name, cause)
            return None
        return (
            frame
            if frame.size[0] <= frame.scaled_size[0]
            else replace(frame, detail=partial(_detail, part, frame))
        )

    def _times(self) -> list[float]:
        parts = self.deployment.parts
        if len(parts) == 1:
            return [0.0]
        if interval_s := parts[0].frame_interval_s:
            return [row * interval_s for row in range(len(parts))]
        taken = [time for part in parts if (time := time_taken(part.path))]
        if len(taken) == len(parts):
            earliest = min(taken)
            return [(time - earliest).total_seconds() for time in taken]
        if not self.cursor.part:
            self.coverage.add_note(
                "", "not all its stills say when they were taken, so their times are only their order"
            )
        return [float(row) for row in range(len(parts))]


def _detail(part: Part, frame: Frame) -> np.ndarray:
    try:
        return read_still(part.path, FOR_CROPS).image
    except InputError:
        check_unchanged(part)
        return frame.image
