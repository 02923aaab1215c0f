"""A live camera's footage is cut into periods, each of which is saved as one deployment."""

import time
from collections import deque
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import numpy as np

from shoalwatch.analysis.models import Models
from shoalwatch.analysis.processor import DeploymentProcessor
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.analysis import SAMPLE, Analysis, Deployment, Event, FileSpan, Part, TrackedDetections
from shoalwatch.core.coverage import Coverage
from shoalwatch.core.detections import Detections
from shoalwatch.core.taxa import NOT_FISH, UNKNOWN
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.live.local_time import local
from shoalwatch.live.species import OnlineTrackClassifier
from shoalwatch.results.species import species_taxa
from shoalwatch.video.reader import Gap

SETTLING_S, CONTEXT_S = 0.7, 4.0
"""A frame's count is final once it is this old, and depends on no more of the past than this."""
MAX_CLOCK_DRIFT_S = 5.0


class Period:
    """Takes times by `time.monotonic`, and hands them to its processor from its own start."""

    def __init__(
        self, camera: str, address: str, models: Models, start_s: float, zone: tzinfo | None
    ) -> None:
        self.start_s, self.unix_s = start_s, time.time() - (time.monotonic() - start_s)
        name = f"{camera}-{datetime.fromtimestamp(self.unix_s, UTC):%Y%m%dT%H%M%SZ}"
        metadata = {
            "camera": camera,
            "date_time": local(self.unix_s, zone).isoformat(timespec="milliseconds"),
        }
        self.deployment = Deployment(name, [Part(Path(), address, "")], metadata=metadata)
        self.processor, self.coverage = DeploymentProcessor(models), Coverage(name)
        self._species = OnlineTrackClassifier(models.species) if models.species else None
        self._taxa = species_taxa(models.species.labels) if models.species else models.detector.labels
        self.counts = dict.fromkeys(self._taxa, 0)
        """Of each taxon, in the newest frame."""
        self._lost_s = 0.0
        # A camera's frames cannot be read again, so those that may show a MaxN are kept.
        self._unsettled: deque[tuple[int, float, np.ndarray]] = deque()
        self._peaks, self._pictures = np.full(len(self._taxa), -1), dict[int, bytes]()

    def to_unix(self, time_s: float) -> float:
        return self.unix_s + time_s - self.start_s

    def clock_jumped(self) -> bool:
        """Whether the computer has slept or had its clock set, which `time.monotonic` does not show."""
        return abs(time.time() - self.to_unix(time.monotonic())) > MAX_CLOCK_DRIFT_S

    @property
    def crowded(self) -> bool:
        """Whether the newest frame holds too many fish to count."""
        return bool(np.array(self.processor.samples[-1:], SAMPLE)["crowded"].any())

    def process(self, sampled: SampledFrame, detections: Detections) -> TrackedDetections:
        """Returns the fish that are counted in this frame."""
        time_s, row = max(sampled.time_s - self.start_s, 0), len(self.processor.samples)
        frame = replace(sampled.frame, time_s=time_s)
        self.processor.process(replace(sampled, frame=frame, time_s=time_s), detections)
        self.coverage.has_frames = True
        recent = self.processor.track_filter.finish(time_s - CONTEXT_S)
        fish = recent[recent.counted]
        if self._species:
            self._species.add(frame, time_s, fish.at(row))
        self.counts = dict(zip(self._taxa, self._count(fish.at(row)).tolist(), strict=True))
        self._unsettled.append((row, time_s, frame.image))
        while time_s - self._unsettled[0][1] > SETTLING_S:
            settled, _, image = self._unsettled.popleft()
            counts = self._count(fish.at(settled))
            if (counts > self._peaks).any():
                self._peaks, self._pictures[settled] = np.maximum(counts, self._peaks), to_jpeg(image)
        return fish.at(row)

    def add_gap(self, gap: Gap) -> None:
        start_s, end_s = gap.start_s - self.start_s, gap.end_s - self.start_s
        self._lost_s += self.coverage.add_gap(self.deployment.parts[0].name, gap.cause, start_s, end_s)

    def analysis(self, now_s: float, events: list[Event]) -> Analysis:
        length_s, coverage = now_s - self.start_s, self.coverage.copy()
        coverage.observed_s = max(length_s - self._lost_s, 0)
        coverage.file_spans = [FileSpan(0, 0.0, length_s)]
        if not coverage.has_frames and not coverage.problems:
            coverage.add_note("", "no frame came")
        own_events = [
            event._replace(
                start_s=round(max(event.start_s - self.start_s, 0), 2),
                end_s=round(min(event.end_s - self.start_s, length_s), 2),
            )
            for event in events
            if event.end_s > self.start_s
        ]
        names = self._species.names() if self._species else None
        analysis = self.processor.finish(self.deployment, coverage, own_events, names)
        unsettled = {row: to_jpeg(image) for row, _, image in self._unsettled}
        return replace(analysis, pictures=self._pictures | unsettled)

    def _count(self, fish: TrackedDetections) -> np.ndarray:
        classes = fish.detections.classes
        if self._species:
            names = self._species.names(fish.tracks.tolist())
            taxa = (names[track].taxon if track in names else UNKNOWN for track in fish.tracks.tolist())
            classes = np.array([self._taxa.index(taxon) for taxon in taxa if taxon != NOT_FISH], int)
        return np.bincount(classes, minlength=len(self._taxa))
