"""Gather one deployment's shots and boxes into an analysis. Files and live cameras both come through here."""

from bisect import bisect_left
from dataclasses import replace
from typing import Any

import numpy as np

from shoalwatch.core.analysis import (
    FLOW,
    SAMPLE,
    Analysis,
    Deployment,
    Event,
    Flow,
    Problem,
    Sightings,
    Status,
)
from shoalwatch.core.detections import Detections, ragged, scaled
from shoalwatch.imaging.drawing import portrait, shrunk, to_jpeg
from shoalwatch.imaging.flow import NO_FLOW, FlowMeter
from shoalwatch.measures.events import LEAST_SURGE, STARTLE, spells, startles, states
from shoalwatch.models.classifier import Classifier
from shoalwatch.models.detector import Detector
from shoalwatch.pipeline.observing import BehaviourReader
from shoalwatch.pipeline.shots import Shot
from shoalwatch.tracking.sightings import Follower

GLIMPSE_PX, GLIMPSE_EVERY_S = 320, 4.0
"""Small pictures are kept this often, and at every surge, so that each event can have one."""


class Tally:
    def __init__(
        self, detector: Detector, min_score: float, behaviour: Classifier | None, moving: bool = True
    ) -> None:
        """Only `moving` pictures, which stills and key frames are not, have activity and behaviour."""
        self.taxa, self.follower = detector.labels, Follower(min_score, detector.threshold)
        self.meter = FlowMeter() if moving else None
        self.reader = BehaviourReader(behaviour) if behaviour and moving else None
        self.samples: list[tuple[float, ...]] = []
        self.flows: list[Flow] = []
        self.judged: list[tuple[float, np.ndarray]] = []
        self._portraits: dict[int, tuple[float, bytes]] = {}
        self._glimpses: list[tuple[float, bytes]] = []
        self._looks: list[tuple[float, Detections, bool]] = []
        self._portrayed: set[int] = set()
        self._told = [0] * len(self._lists)
        """With the two before it: what `news` has yet to tell."""

    @property
    def _lists(self) -> list[list]:
        return [self.samples, self.flows, self.judged, self._glimpses]

    def add(self, shot: Shot, found: Detections) -> None:
        frame, found = shot.scene.frame, replace(found, scores=found.scores.astype(float))
        self._looks.append((shot.time_s, found, shot.follows_on))
        self.samples.append((shot.part, frame.index, frame.time_s, shot.time_s, *frame.size))
        tracks = self.follower.add(shot.time_s, found, shot.follows_on)
        for row in np.flatnonzero(found.scores >= self.follower.min_score):
            if found.scores[row] > self._portraits.get(tracks[row], (0,))[0]:
                box = scaled(found.boxes[row], frame.size, frame.scaled_size)
                self._portraits[tracks[row]] = found.scores[row], to_jpeg(portrait(frame.image, box))
                self._portrayed.add(tracks[row])
        self.flows.append(
            self.meter.add(shot.time_s, frame.image, shot.follows_on) if self.meter else NO_FLOW
        )
        every_s = 0.5 if self.flows[-1].surge >= LEAST_SURGE else GLIMPSE_EVERY_S
        if self.meter and (not self._glimpses or shot.time_s - self._glimpses[-1][0] >= every_s):
            self._glimpses.append((shot.time_s, to_jpeg(shrunk(frame.image, GLIMPSE_PX), 75)))
        in_step = shot.follows_on and not shot.place
        if self.reader and (verdict := self.reader.add(shot.scene, shot.time_s, in_step)):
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
                follows_on,
            )
            for time_s, found, follows_on in self._looks
        ]
        news = {
            "looks": looks,
            "lists": [items[told:] for items, told in zip(self._lists, self._told, strict=True)],
            "portraits": [(track, *self._portraits[track]) for track in self._portrayed],
            "meter": self.meter and (self.meter.last, self.meter.field),
        }
        self._looks, self._portrayed, self._told = [], set(), [*map(len, self._lists)]
        return news

    def restore(self, news: dict[str, Any]) -> None:
        """Take a checkpoint's news. The tracker comes to its old state by following the boxes again."""
        for time_s, boxes, scores, classes, outlines, follows_on in news["looks"]:
            found = Detections(boxes, scores, classes, None if outlines is None else ragged(outlines))
            self.follower.add(time_s, found, follows_on)
        for items, more in zip(self._lists, news["lists"], strict=True):
            items += map(tuple, more)
        self._portraits |= {track: (score, jpeg) for track, score, jpeg in news["portraits"]}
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
        sightings, samples, flows = (
            self.follower.finish(),
            np.array(self.samples, SAMPLE),
            np.array(self.flows, FLOW),
        )
        numbers = _track_numbers(sightings)
        counted = set(sightings.tracks[sightings.counted]) & set(self._portraits)
        found = replace(sightings.found, boxes=sightings.found.boxes.round(2))
        if events is None:
            times = samples["time_s"]
            events = [
                *startles(times, flows),
                *spells(times, flows["activity"]),
                *behaviours(self.judged, self.reader),
            ]
        return Analysis(
            deployment,
            status,
            analysed_s,
            self.taxa,
            samples,
            replace(sightings, found=found, tracks=numbers[sightings.tracks]),
            problems,
            portraits={int(numbers[track]): self._portraits[track][1] for track in counted},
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


def behaviours(judged: list[tuple[float, np.ndarray]], reader: BehaviourReader | None) -> list[Event]:
    if not (judged and reader):
        return []
    times, probabilities = map(np.array, zip(*judged, strict=True))
    return states(times, probabilities, reader.classifier.labels, reader.classifier.card.threshold)


def _track_numbers(sightings: Sightings) -> np.ndarray:
    """New numbers for the tracks, so that those with counted fish come first, from 1."""
    counted = np.bincount(sightings.tracks, sightings.counted, 1) > 0
    return np.argsort(np.argsort(~counted, kind="stable")) + 1
