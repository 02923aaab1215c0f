"""Gather one deployment's shots and boxes into an analysis. Files and live cameras both come through here."""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

import numpy as np

from shoalwatch.analysis.behaviour import BehaviourRecogniser
from shoalwatch.analysis.frames import SampledFrame
from shoalwatch.core.analysis import (
    FLOW,
    SAMPLE,
    Analysis,
    Deployment,
    Event,
    FlowStats,
    Problem,
    Status,
    TrackedDetections,
)
from shoalwatch.core.detections import Detections, ragged, scaled
from shoalwatch.imaging.drawing import downscale, thumbnail, to_jpeg
from shoalwatch.imaging.flow import NO_FLOW, FlowMeter
from shoalwatch.measures.events import LEAST_SURGE, STARTLE, activity_anomalies, behaviour_intervals, startles
from shoalwatch.models.classifier import Classifier
from shoalwatch.models.detector import Detector
from shoalwatch.tracking.track_filter import TrackFilter

GLIMPSE_PX, GLIMPSE_EVERY_S = 320, 4.0
"""Small pictures are kept this often, and at every surge, so that each event can have one."""


class DeploymentProcessor:
    def __init__(
        self, detector: Detector, min_score: float, behaviour: Classifier | None, moving: bool = True
    ) -> None:
        """Only `moving` pictures, which stills and key frames are not, have activity and behaviour."""
        self.taxa, self.track_filter = detector.labels, TrackFilter(min_score, detector.threshold)
        self.meter = FlowMeter() if moving else None
        self.reader = BehaviourRecogniser(behaviour) if behaviour and moving else None
        self.samples: list[tuple[float, ...]] = []
        self.flows: list[FlowStats] = []
        self.judged: list[tuple[float, np.ndarray]] = []
        self._thumbnails: dict[int, tuple[float, bytes]] = {}
        self._glimpses: list[tuple[float, bytes]] = []
        self._looks: list[tuple[float, Detections, bool]] = []
        self._portrayed: set[int] = set()
        self._told = [0] * len(self._lists)
        """With the two before it: what `news` has yet to tell."""

    @property
    def _lists(self) -> list[list]:
        return [self.samples, self.flows, self.judged, self._glimpses]

    def add(self, shot: SampledFrame, found: Detections) -> None:
        frame, found = shot.frame, replace(found, scores=found.scores.astype(float))
        self._looks.append((shot.time_s, found, shot.continuous))
        self.samples.append((shot.part, frame.index, frame.time_s, shot.time_s, *frame.size))
        tracks = self.track_filter.add(shot.time_s, found, shot.continuous)
        for row in np.flatnonzero(found.scores >= self.track_filter.min_score):
            if found.scores[row] > self._thumbnails.get(tracks[row], (0,))[0]:
                box = scaled(found.boxes[row], frame.size, frame.scaled_size)
                self._thumbnails[tracks[row]] = found.scores[row], to_jpeg(thumbnail(frame.image, box))
                self._portrayed.add(tracks[row])
        self.flows.append(
            self.meter.add(shot.time_s, frame.image, shot.continuous) if self.meter else NO_FLOW
        )
        every_s = 0.5 if self.flows[-1].surge >= LEAST_SURGE else GLIMPSE_EVERY_S
        if self.meter and (not self._glimpses or shot.time_s - self._glimpses[-1][0] >= every_s):
            self._glimpses.append((shot.time_s, to_jpeg(downscale(frame.image, GLIMPSE_PX), 75)))
        in_step = shot.continuous and not shot.place
        if self.reader and (verdict := self.reader.add(shot.frame, shot.time_s, in_step)):
            self.judged.append(verdict)

    def news(self) -> dict[str, Any]:
        """What has been added since this was last asked, for a checkpoint."""
        looks = [
            (
                time_s,
                found.boxes,
                found.scores,
                found.classes,
                None if found.outlines is None else [*found.outlines],
                continuous,
            )
            for time_s, found, continuous in self._looks
        ]
        news = {
            "looks": looks,
            "lists": [items[told:] for items, told in zip(self._lists, self._told, strict=True)],
            "thumbnails": [(track, *self._thumbnails[track]) for track in self._portrayed],
            "meter": self.meter and (self.meter.last, self.meter.field),
        }
        self._looks, self._portrayed, self._told = [], set(), [*map(len, self._lists)]
        return news

    def restore(self, news: dict[str, Any]) -> None:
        """Take a checkpoint's news. The tracker comes to its old state by following the boxes again."""
        for time_s, boxes, scores, classes, outlines, continuous in news["looks"]:
            found = Detections(boxes, scores, classes, None if outlines is None else ragged(outlines))
            self.track_filter.add(time_s, found, continuous)
        for items, more in zip(self._lists, news["lists"], strict=True):
            items += map(tuple, more)
        self._thumbnails |= {track: (score, jpeg) for track, score, jpeg in news["thumbnails"]}
        self._told = [*map(len, self._lists)]
        if self.meter:
            self.meter.last, self.meter.field = news["meter"]

    def analysis(
        self,
        deployment: Deployment,
        status: Status,
        analysed_s: float,
        problems: list[Problem],
        events: list[Event] | None = None,
    ) -> Analysis:
        """Without `events`, they are worked out from the whole deployment."""
        tracked, samples, flows = (
            self.track_filter.finish(),
            np.array(self.samples, SAMPLE),
            np.array(self.flows, FLOW),
        )
        numbers = _track_numbers(tracked)
        counted = set(tracked.tracks[tracked.counted]) & set(self._thumbnails)
        found = replace(tracked.detections, boxes=tracked.detections.boxes.round(2))
        if events is None:
            times = samples["time_s"]
            events = [
                *startles(times, flows),
                *activity_anomalies(times, flows["activity"]),
                *behaviours(self.judged, self.reader),
            ]
        return Analysis(
            deployment,
            status,
            analysed_s,
            self.taxa,
            samples,
            replace(tracked, detections=found, tracks=numbers[tracked.tracks]),
            problems,
            thumbnails={int(numbers[track]): self._thumbnails[track][1] for track in counted},
            flows=flows,
            events=[self._with_picture(event) for event in sorted(events)],
        )

    def _with_picture(self, event: Event) -> Event:
        time_s = (
            event.start_s
            if event.behaviour == STARTLE
            else (event.start_s + event.end_s - GLIMPSE_EVERY_S) / 2
        )
        row = min(bisect_left(self._glimpses, (time_s,)), len(self._glimpses) - 1)
        return event._replace(picture=self._glimpses[row][1]) if self._glimpses else event


def behaviours(judged: list[tuple[float, np.ndarray]], reader: BehaviourRecogniser | None) -> list[Event]:
    if not (judged and reader):
        return []
    times, probabilities = map(np.array, zip(*judged, strict=True))
    return behaviour_intervals(
        times, probabilities, reader.classifier.labels, reader.classifier.card.threshold
    )


def _track_numbers(tracked: TrackedDetections) -> np.ndarray:
    """New numbers for the tracks, so that those with counted fish come first, from 1."""
    counted = np.bincount(tracked.tracks, tracked.counted, 1) > 0
    return np.argsort(np.argsort(~counted, kind="stable")) + 1
