"""What a behaviour model is given: once a second, a picture and the measures of the last few seconds.

Training, `analyse` and `watch` all come through here. School measures always use the `fast` detector, so
that a model means the same whichever detector does the counting.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from shoalwatch.core.analysis import SAMPLE, Event, FlowStats
from shoalwatch.core.detections import box_sizes
from shoalwatch.core.frame import Frame, resized
from shoalwatch.imaging.flow import NO_FLOW, FlowMeter
from shoalwatch.imaging.motion import MIN_STEP_S
from shoalwatch.measures.events import behaviour_intervals
from shoalwatch.measures.school import group_means, school_measures
from shoalwatch.models.classifier import Classifier, infer_image
from shoalwatch.models.loading import fast_detector
from shoalwatch.tracking.track_filter import SCORE_FLOOR, TrackFilter

BEHAVIOUR_RATE, WINDOW_S = 5, 3.0
CONTEXT_S = 15.0
"""The amount of movement is also averaged over this long, which evens out a fish that passes close by."""
AMOUNTS = ["activity", "changed", "fastest", "surge"]
FLOW_MEASURES = [*FlowStats._fields, *(f"{name} spread" for name in FlowStats._fields)]
SCHOOL_MEASURES = [
    "fish",
    "speed",
    "nearest_neighbour",
    "flocking_index",
    "polarisation",
    "school height",
    "shape",
]
CONTEXT_MEASURES = [f"context {name}" for name in AMOUNTS]
MEASURES = [*FLOW_MEASURES, *SCHOOL_MEASURES, *CONTEXT_MEASURES]
FLOW_GAIN = 500
"""Grey levels for each diagonal a second, in the picture's fourth channel."""

BehaviourPrediction = tuple[float, np.ndarray]
"""A time, and each behaviour's probability then. All are zero in a view unlike those it learned from."""


class BehaviourSample(NamedTuple):
    time_s: float
    """The middle of the second that it stands for."""
    picture: np.ndarray
    measures: np.ndarray


class BehaviourFeatures:
    def __init__(self, settings: dict) -> None:
        """`settings` are the model's. They say whether it takes measures, and flow beside RGB."""
        self.side = settings["side"]
        self.with_flow, self.with_measures = settings.get("flow", False), settings.get("measures", False)
        self.context_s = settings.get("context_s", 0.0)
        self._meter = FlowMeter()
        self._context: deque[tuple[float, FlowStats]] = deque()
        self._recent: deque[tuple] = deque()
        self._last_s = self._due_s = -math.inf

    def add_context(self, time_s: float, image: np.ndarray, continuous: bool = True) -> FlowStats:
        """Measure a frame's movement, and no more."""
        if not continuous:
            self._context.clear()
        flow = self._meter.add(time_s, image, continuous)
        if not math.isnan(flow.activity):
            self._context.append((time_s, flow))
        while self._context and time_s - self._context[0][0] > self.context_s:
            self._context.popleft()
        return flow

    def add(self, frame: Frame, time_s: float, continuous: bool) -> BehaviourSample | None:
        if not continuous or not self._recent:
            self._recent.clear()
            self._due_s = time_s + 0.75
        elif time_s - self._last_s < MIN_STEP_S:
            return None
        self._last_s, image = time_s, frame.views.image
        flow = self.add_context(time_s, image, continuous) if self.with_flow or self.with_measures else None
        found = fast_detector().predict_resized(frame, SCORE_FLOOR) if self.with_measures else None
        self._recent.append((time_s, flow, found, frame.size))
        while time_s - self._recent[0][0] > WINDOW_S:
            self._recent.popleft()
        if time_s < self._due_s:
            return None
        self._due_s = max(self._due_s + 1, time_s + 0.5)
        return BehaviourSample(
            time_s - 0.3, self.picture(image), self._measures() if self.with_measures else np.empty(0)
        )

    def picture(self, image: np.ndarray) -> np.ndarray:
        square = resized(image, (self.side, self.side))
        if not self.with_flow:
            return square
        speeds = resized(np.linalg.norm(self._meter.field, axis=2), (self.side, self.side))
        return np.dstack([square, (speeds * FLOW_GAIN).clip(0, 255).astype(np.uint8)])

    def _measures(self) -> np.ndarray:
        """`MEASURES`. Speeds and sizes go in by their logarithms, so that a linear model can weigh ratios."""
        threshold = fast_detector().threshold
        track_filter = TrackFilter(threshold, threshold)
        for time_s, _, found, _ in self._recent:
            track_filter.add(time_s, found)
        fish = (tracked := track_filter.finish())[tracked.counted]
        samples = np.array(
            [(0, 0, time_s, time_s, *size, True, False) for time_s, _, _, size in self._recent], SAMPLE
        )
        seconds = (samples["time_s"][-1] - samples["time_s"]).astype(int)
        school = school_measures(fish, samples, seconds, seconds[0] + 1)
        count, speed, polarisation, nearest, flocking, height = (
            group_means(np.zeros(len(school), int), column, 1)[0] for column in school.T
        )
        shapes = np.log(np.divide(*box_sizes(fish.detections.boxes).T)) if len(fish) else np.zeros(1)
        flows = _flow_table([flow for _, flow, _, _ in self._recent][len(self._recent) > 1 :])
        logs = np.log([count + 0.5, speed + 0.05, nearest + 0.1, flocking + 0.1])
        measures = np.r_[flows.mean(0), flows.std(0), logs, polarisation - 0.5, height - 0.5, shapes.mean()]
        if self.context_s:
            context = _flow_table([flow for _, flow in self._context] or [NO_FLOW])
            measures = np.r_[measures, context.mean(0)[: len(AMOUNTS)]]
        return np.nan_to_num(measures)


def _flow_table(flows: list[FlowStats]) -> np.ndarray:
    table = np.nan_to_num(np.array(flows))
    table[:, : len(AMOUNTS)] = np.log(table[:, : len(AMOUNTS)] + (1e-4, 1e-3, 1e-2, 1e-2))
    return table


class BehaviourRecogniser:
    """Classifies each second of one camera's footage."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self._features = classifier, BehaviourFeatures(classifier.card.settings)

    def add(self, frame: Frame, time_s: float, continuous: bool) -> BehaviourPrediction | None:
        if not (sample := self._features.add(frame, time_s, continuous)):
            return None
        outputs = infer_image(self.classifier.network, sample.picture)
        decisions = self.classifier.decisions(outputs, measures=sample.measures[None])
        return sample.time_s, decisions.probabilities[0] * (decisions.familiarity[0] >= 0)

    def intervals(self, predictions: list[BehaviourPrediction]) -> list[Event]:
        if not predictions:
            return []
        times, probabilities = map(np.array, zip(*predictions, strict=True))
        return behaviour_intervals(
            times, probabilities, self.classifier.labels, self.classifier.card.threshold
        )
