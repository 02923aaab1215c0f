"""A deployment of one still or of many, timed by their EXIF data."""

from collections.abc import Iterator

from shoalwatch.analysis.sources.base import FileSource, check_present
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.analysis import Deployment
from shoalwatch.core.errors import InputError
from shoalwatch.models.detector import Detector
from shoalwatch.video.reader import Gap
from shoalwatch.video.stills import is_still, read_still, time_taken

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
            try:
                check_present(parts[row])
                frame = read_still(parts[row].path, detector.still_input_size)
            except InputError as error:
                self._note_damage(parts[row], str(error))
                continue
            starts_segment = number > first and number % SEGMENT_STILLS == 0
            cursor = self._copy_cursor(part=number) if starts_segment else None
            self.coverage.has_frames = True
            yield SampledFrame(frame, part=row, time_s=times[row], continuous=False, cursor=cursor)

    def _times(self) -> list[float]:
        parts = self.deployment.parts
        if len(parts) == 1:
            return [0.0]
        taken = [time for part in parts if (time := time_taken(part.path))]
        if len(taken) == len(parts):
            earliest = min(taken)
            return [(time - earliest).total_seconds() for time in taken]
        if not self.cursor.part:
            self.coverage.add_note(
                "", "not all its stills say when they were taken, so their times are only their order"
            )
        return [float(row) for row in range(len(parts))]
