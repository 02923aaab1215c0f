"""Keep a live camera's record in bounded memory: a deployment for each quarter of an hour, a folder a day."""

import time
from collections import deque
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from shoalwatch.analysis.frames import SampledFrame
from shoalwatch.analysis.processor import DeploymentProcessor
from shoalwatch.core.analysis import Analysis, Deployment, Event, Part, Problem, RunSettings
from shoalwatch.core.detections import Detections
from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import Frame
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.live.mqtt import iso_time
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.publishing import Results, publish
from shoalwatch.results.layout import DERIVED, RECORD
from shoalwatch.results.record import open_record

MOST_UNSAVED = 24
SETTLING_S, JUDGED_OVER_S = 0.7, 4.0
"""A frame's count is final once it is this old, and depends on no more of the past than this."""


class Period:
    """One deployment in the making. It takes times by `time.monotonic`, and keeps them from its start."""

    def __init__(self, camera: str, source: str, processor: DeploymentProcessor, start_s: float) -> None:
        self.processor, self.start_s, self.unix_s = (
            processor,
            start_s,
            time.time() - (time.monotonic() - start_s),
        )
        name = f"{camera}-{datetime.fromtimestamp(self.unix_s, UTC):%Y%m%dT%H%M%SZ}"
        metadata = {"camera": camera, "date_time": iso_time(self.unix_s)}
        self.deployment = Deployment(name, [Part(Path(), source, "")], metadata=metadata)
        self.gaps: list[Problem] = []
        self.counts = np.zeros(len(processor.taxa), int)
        """Of each taxon, in the newest frame."""
        self._unsettled: deque[tuple[int, float, np.ndarray]] = deque()
        self._peaks, self._pictures = np.full(len(processor.taxa), -1), dict[int, bytes]()

    def add(self, frame: Frame, found: Detections, continuous: bool) -> None:
        time_s, row = max(frame.time_s - self.start_s, 0), len(self.processor.samples)
        self.processor.add(SampledFrame(replace(frame, time_s=time_s), 0, time_s, continuous), found)
        self._unsettled.append((row, time_s, frame.image))
        recent = self.processor.track_filter.finish(time_s - JUDGED_OVER_S)
        fish = recent[recent.counted]
        self.counts = np.bincount(fish.at(row).detections.classes, minlength=len(self.counts))
        while time_s - self._unsettled[0][1] > SETTLING_S:
            old, _, image = self._unsettled.popleft()
            counts = np.bincount(fish.at(old).detections.classes, minlength=len(self.counts))
            if (counts > self._peaks).any():
                self._peaks, self._pictures[old] = np.maximum(counts, self._peaks), to_jpeg(image)

    def lose(self, from_s: float, to_s: float, cause: str) -> None:
        """Note time with no picture. Told again of a gap, it lengthens it, and keeps its first cause."""
        start_s, end_s = round(max(from_s - self.start_s, 0), 3), round(to_s - self.start_s, 3)
        if self.gaps and self.gaps[-1].start_s == start_s:
            cause = self.gaps.pop().cause
        if end_s > start_s:
            self.gaps.append(
                Problem(self.deployment.name, self.deployment.parts[0].name, cause, start_s, end_s)
            )

    def analysis(self, now_s: float, events: list[Event]) -> Analysis:
        length_s = now_s - self.start_s
        own = [
            event._replace(
                start_s=round(max(event.start_s - self.start_s, 0), 2),
                end_s=round(min(event.end_s - self.start_s, length_s), 2),
            )
            for event in events
            if event.end_s > self.start_s
        ]
        seen_s = length_s - sum((gap.end_s or 0) - (gap.start_s or 0) for gap in self.gaps)
        problems = list(self.gaps) or (
            [] if self.processor.samples else [Problem(self.deployment.name, "", "no frame came")]
        )
        analysis = self.processor.analysis(
            self.deployment,
            "unreadable" if not self.processor.samples else "partial" if self.gaps else "complete",
            seen_s,
            problems,
            own,
        )
        return replace(
            analysis, pictures=self._pictures | {row: to_jpeg(image) for row, _, image in self._unsettled}
        )


class LiveStore:
    def __init__(self, folder: Path, settings: RunSettings, listener: Listener) -> None:
        self.folder, self.settings, self.listener = folder, settings, listener
        self.results: Results | None = None
        self._unsaved: dict[str, Analysis] = {}
        with open_record(folder) as record:
            earlier = record.settings if record.statuses() else None
        if earlier and not earlier.live:
            raise UsageError(f"{folder} holds the results of `analyse`. Give the camera a folder of its own.")
        self._same = earlier is None or replace(earlier, device="", relations=[]) == replace(
            settings, device=""
        )

    def save(self, analysis: Analysis, published: bool) -> None:
        """What cannot be written now, for a full disk or a review of the folder, is tried again next time."""
        self._unsaved[analysis.deployment.name] = analysis
        self._unsaved = dict(list(self._unsaved.items())[-MOST_UNSAVED:])
        for name, waiting in list(self._unsaved.items()):
            self._begin_day(_day(waiting.deployment))
            with open_record(self.folder) as record:
                if not record.statuses():
                    record.restart(self.settings)
                record.save(waiting)
                del self._unsaved[name]
                remove_pictures(self.folder, [name])
                if published and not self._unsaved:
                    self.results = publish(record, self.folder, self.listener)

    def _begin_day(self, day: str) -> None:
        """Results of another day, or of other settings, move into a folder named for their day."""
        with open_record(self.folder) as record:
            earlier = next((_day(record.deployment(name)) for name in record.statuses()), day)
            if earlier == day and self._same:
                return
            publish(record, self.folder, SILENT)
        names = (
            self.folder / (f"{earlier}-{number}" if number > 1 else earlier) for number in range(1, 10**6)
        )
        (archive := next(name for name in names if not name.exists())).mkdir()
        for name in *DERIVED, RECORD:
            if (self.folder / name).exists():
                (self.folder / name).rename(archive / name)
        self._same = True
        self.listener.say(f"The earlier results are now in {archive}.")


def _day(deployment: Deployment) -> str:
    return datetime.fromisoformat(deployment.metadata["date_time"]).astimezone().date().isoformat()
