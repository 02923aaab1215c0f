"""Turn one deployment's frames and detections into an analysis. Files and live cameras both come here."""

from bisect import bisect_left
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from shoalwatch.analysis.behaviour import BehaviourPrediction, BehaviourRecogniser
from shoalwatch.analysis.models import Models
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.analysis.species import crop_quality
from shoalwatch.core.analysis import (
    FLOW,
    SAMPLE,
    Analysis,
    Deployment,
    Event,
    FlowStats,
    SpeciesPrediction,
    TrackedDetections,
)
from shoalwatch.core.coverage import Coverage, status_of
from shoalwatch.core.detections import Detections, ragged, scaled
from shoalwatch.core.frame import Frame
from shoalwatch.imaging.crowding import is_crowded
from shoalwatch.imaging.drawing import downscale, thumbnail, to_jpeg
from shoalwatch.imaging.flow import NO_FLOW, FlowMeter
from shoalwatch.measures.events import STARTLE, activity_anomalies
from shoalwatch.measures.startles import FishInView, StartleMeter, startles
from shoalwatch.tracking.track_filter import TrackFilter

PREVIEW_PX, PREVIEW_EVERY_S = 320, 4.0
"""Small pictures are kept this often, and at every startle, so that each event can have one."""
CROWDING_EVERY_S = 0.5
_TIME = (SAMPLE.names or ()).index("time_s")
MIN_THUMBNAIL_GAIN = 1.1
"""How much better a view must be to replace a track's thumbnail."""
LOW_DETAIL_WEIGHT = 0.5
"""What a view is worth in a frame that has not kept its full resolution."""


class DeploymentProcessor:
    """Call `process` for each frame in order, and then `finish`."""

    def __init__(self, models: Models, dense: bool = True) -> None:
        """Only `dense` frames, which stills and key frames are not, show activity and behaviour."""
        self.taxa, self._max_boxes = models.detector.labels, models.detector.max_boxes
        self.track_filter = TrackFilter(models.min_score, models.detector.threshold)
        self.recogniser = BehaviourRecogniser(models.behaviour) if models.behaviour and dense else None
        self.samples: list[tuple[float, ...]] = []
        self.flows: list[FlowStats] = []
        self.behaviours: list[BehaviourPrediction] = []
        self._flow_meter = FlowMeter() if dense else None
        self._startle_meter = StartleMeter()
        self.startle_strength = 0.0
        """In the newest frame."""
        self._bursts: list[tuple[float, float]] = []
        """The time and strength of each frame of a startle."""
        self._thumbnails: dict[int, tuple[float, bytes]] = {}
        """By track: the quality of its best view so far, and that view."""
        self._previews: list[tuple[float, bytes]] = []
        # What the next checkpoint must hold.
        self._new_detections: list[tuple[float, Detections, bool]] = []
        self._new_thumbnails: set[int] = set()
        self._saved_lengths = [0] * len(self._series)

    @property
    def _series(self) -> list[list]:
        return [self.samples, self.flows, self.behaviours, self._previews, self._bursts]

    def process(self, sampled: SampledFrame, detections: Detections, verified: bool = True) -> None:
        frame, time_s, continuous = sampled.frame, sampled.time_s, sampled.continuous
        detections = replace(detections, scores=detections.scores.astype(float))
        self._new_detections.append((time_s, detections, continuous))
        crowded = self._is_crowded(sampled, detections)
        self.samples.append((sampled.part, frame.index, frame.time_s, time_s, *frame.size, verified, crowded))
        tracks = self.track_filter.add(time_s, detections, continuous)
        self._update_thumbnails(frame, detections, tracks)
        self.flows.append(
            self._flow_meter.add(time_s, frame.image, continuous) if self._flow_meter else NO_FLOW
        )
        if self._flow_meter:
            sure = detections.scores >= self.track_filter.min_score
            fish = FishInView(
                boxes=detections.boxes[sure], tracks=tracks[sure], frame_size=frame.size, crowded=crowded
            )
            strength = self._startle_meter.add(time_s, self.flows[-1], self._flow_meter.compared, fish)
            self.startle_strength = strength
            if strength >= 1:
                self._bursts.append((time_s, strength))
            self._update_previews(frame, time_s)
        same_segment = continuous and not sampled.cursor
        if self.recogniser and (prediction := self.recogniser.add(frame, time_s, same_segment)):
            self.behaviours.append(prediction)

    def finish(
        self,
        deployment: Deployment,
        coverage: Coverage,
        events: list[Event] | None = None,
        names: dict[int, SpeciesPrediction] | None = None,
    ) -> Analysis:
        """The analysis so far; more frames may follow.

        A live camera gives the `events` and `names` that it has found on the way. Without them, events are
        worked out from the whole deployment, and tracks are named in a later pass.
        """
        tracked = self.track_filter.finish()
        samples, flows = np.array(self.samples, SAMPLE), np.array(self.flows, FLOW)
        numbers, counted = _track_numbers(tracked), set(tracked.tracks[tracked.counted].tolist())
        detections = replace(tracked.detections, boxes=tracked.detections.boxes.round(2))
        if events is None:
            events = self._events(samples["time_s"], flows)
        analysis = Analysis(
            deployment=deployment,
            status="unreadable",
            analysed_s=coverage.observed_s,
            taxa=self.taxa,
            samples=samples,
            tracked=replace(tracked, detections=detections, tracks=numbers[tracked.tracks]),
            problems=list(coverage.problems),
            thumbnails={
                int(numbers[track]): jpeg for track, (_, jpeg) in self._thumbnails.items() if track in counted
            },
            names={int(numbers[track]): name for track, name in (names or {}).items() if track in counted},
            flows=flows,
            events=[self._with_preview(event) for event in sorted(events)],
            damaged=coverage.damaged,
            file_spans=list(coverage.file_spans),
        )
        return replace(analysis, status=status_of(analysis.observed_share, analysis.damaged))

    def checkpoint(self) -> dict[str, Any]:
        """All that has been added since the last checkpoint."""
        state = {
            "frames": [
                (time_s, each.boxes, each.scores, each.classes, _outline_list(each), continuous)
                for time_s, each, continuous in self._new_detections
            ],
            "series": [items[saved:] for items, saved in zip(self._series, self._saved_lengths, strict=True)],
            "thumbnails": [(track, *self._thumbnails[track]) for track in self._new_thumbnails],
            "flow_meter": self._flow_meter and (self._flow_meter.last, self._flow_meter.field),
            "startle_meter": asdict(self._startle_meter),
        }
        self._new_detections, self._new_thumbnails = [], set()
        self._saved_lengths = [*map(len, self._series)]
        return state

    def restore(self, state: dict[str, Any]) -> None:
        """Take each checkpoint in turn. The tracker regains its state by following the boxes again."""
        for time_s, boxes, scores, classes, outlines, continuous in state["frames"]:
            detections = Detections(boxes, scores, classes, None if outlines is None else ragged(outlines))
            self.track_filter.add(time_s, detections, continuous)
        for items, more in zip(self._series, state["series"], strict=True):
            items += map(tuple, more)
        self._thumbnails |= {track: (score, jpeg) for track, score, jpeg in state["thumbnails"]}
        self._saved_lengths = [*map(len, self._series)]
        self._startle_meter = StartleMeter(**state["startle_meter"])
        if self._flow_meter:
            self._flow_meter.last, self._flow_meter.field = state["flow_meter"]

    def _is_crowded(self, sampled: SampledFrame, detections: Detections) -> bool:
        """A school does not come and go within a second, so a few frames of each are searched for one."""
        found = int((detections.scores >= self.track_filter.min_score).sum())
        slot = sampled.time_s // CROWDING_EVERY_S
        due = not self.samples or slot != self.samples[-1][_TIME] // CROWDING_EVERY_S
        return found >= self._max_boxes or (due and is_crowded(sampled.frame.views, found))

    def _update_thumbnails(self, frame: Frame, detections: Detections, tracks: np.ndarray) -> None:
        rows = np.flatnonzero(detections.scores >= self.track_filter.min_score)
        qualities = crop_quality(detections[rows], frame.size) * (1 if frame.detail else LOW_DETAIL_WEIGHT)
        better = [
            (track, quality, box)
            for track, quality, box in zip(
                tracks[rows].tolist(), qualities, detections.boxes[rows], strict=True
            )
            if quality > MIN_THUMBNAIL_GAIN * self._thumbnails.get(track, (0,))[0]
        ]
        image = frame.detail() if better and frame.detail else frame.image
        for track, quality, box in better:
            picture = thumbnail(image, scaled(box, frame.size, (image.shape[1], image.shape[0])))
            self._thumbnails[track] = quality, to_jpeg(picture)
            self._new_thumbnails.add(track)

    def _update_previews(self, frame: Frame, time_s: float) -> None:
        every_s = 0.5 if self.startle_strength >= 1 else PREVIEW_EVERY_S
        if not self._previews or time_s - self._previews[-1][0] >= every_s:
            self._previews.append((time_s, to_jpeg(downscale(frame.image, PREVIEW_PX), 75)))

    def _events(self, times: np.ndarray, flows: np.ndarray) -> list[Event]:
        behaviours = self.recogniser.intervals(self.behaviours) if self.recogniser else []
        sudden = startles(*np.reshape(self._bursts, (-1, 2)).T)
        return [*sudden, *activity_anomalies(times, flows["activity"]), *behaviours]

    def _with_preview(self, event: Event) -> Event:
        if not self._previews:
            return event
        before_middle_s = (event.start_s + event.end_s - PREVIEW_EVERY_S) / 2
        time_s = event.start_s if event.behaviour == STARTLE else before_middle_s
        row = min(bisect_left(self._previews, (time_s,)), len(self._previews) - 1)
        return event._replace(picture=self._previews[row][1])


def _outline_list(detections: Detections) -> list[np.ndarray] | None:
    return None if detections.outlines is None else [*detections.outlines]


def _track_numbers(tracked: TrackedDetections) -> np.ndarray:
    """New numbers for the tracks, so that those with counted fish come first, from 1."""
    counted = np.bincount(tracked.tracks, tracked.counted, 1) > 0
    return np.argsort(np.argsort(~counted, kind="stable")) + 1
