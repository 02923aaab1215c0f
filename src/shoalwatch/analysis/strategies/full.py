"""Run the detector on every sampled frame. The other strategies extend this one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame
from shoalwatch.core.threads import parallel_map
from shoalwatch.models.detector import Detector
from shoalwatch.tracking.track_filter import SCORE_FLOOR, TrackFilter

SCORE_NOISE = 0.2
"""How far a score varies from frame to frame, as a share of the threshold."""


class FrameDetections(NamedTuple):
    sampled: SampledFrame
    detections: Detections
    verified: bool = True
    """False where the boxes are not the main detector's own."""


@dataclass
class Budget:
    """The footage that a deployment may still spend on extra detection, and its MaxN so far."""

    credit_s: float = 0.0
    max_n: int = 0


class DetectionStrategy:
    """Detects in each frame, and may then refine the frames a batch at a time. This one refines nothing."""

    batch_s = 0.3
    initial_credit_s = credit_share = 0.0
    """Beyond the frames that it must, it may detect in these seconds, and in this share of the footage."""

    def __init__(self, detector: Detector, min_score: float) -> None:
        self.detector, self.min_score = detector, min_score
        self.floor, self.budget = min(SCORE_FLOOR, min_score), Budget(self.initial_credit_s)
        self._predict: Callable[[Frame], Detections] = partial(detector.predict, floor=self.floor)

    def detect(self, frame: Frame) -> Detections:
        """The first pass, which every frame gets. Several threads call it."""
        return self._predict(frame)

    def refine(self, batch: list[FrameDetections], following: SampledFrame | None) -> list[FrameDetections]:
        return batch

    def _add_credit(self, batch: list[FrameDetections]) -> None:
        self.budget.credit_s += self.credit_share * (batch[-1].sampled.time_s - batch[0].sampled.time_s)

    def _run_detector(self, frames: list[SampledFrame]) -> Iterator[FrameDetections]:
        pairs = parallel_map(
            lambda each: self._predict(each.frame), frames, self.detector.network.concurrency
        )
        return (FrameDetections(*pair) for pair in pairs)

    def _counts(self, batch: list[FrameDetections]) -> np.ndarray:
        track_filter = TrackFilter(self.min_score, self.detector.threshold)
        for each in batch:
            track_filter.add(each.sampled.time_s, each.detections, each.sampled.continuous)
        tracked = track_filter.finish()
        return np.bincount(tracked.samples[tracked.counted], minlength=len(batch))

    def _soft_counts(self, batch: list[FrameDetections]) -> np.ndarray:
        """Each frame's count, in which a box near the threshold is a part of a fish."""
        noise = SCORE_NOISE * self.detector.threshold
        margins = ((each.detections.scores - self.min_score) / noise for each in batch)
        return np.array([(1 / (1 + np.exp(-margin))).sum() for margin in margins])


def descending_order(values: np.ndarray) -> list[int]:
    return np.argsort(-values, kind="stable").tolist()


def min_soft_count(count: int) -> float:
    """The lowest soft count from which a frame nearby may reach this count."""
    return 0.75 * count - 0.6
