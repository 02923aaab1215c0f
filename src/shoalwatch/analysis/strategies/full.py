"""Look cheaply at everything, and closely wherever the MaxN could change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shoalwatch.analysis.frames import SampledFrame
from shoalwatch.analysis.source import FileSource
from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame
from shoalwatch.core.threads import parallel_map
from shoalwatch.models.detector import Detector
from shoalwatch.tracking.track_filter import SCORE_FLOOR, TrackFilter

DOUBT = 0.2
"""How far a score wavers from frame to frame, as a share of the threshold."""


class FrameDetections(NamedTuple):
    shot: SampledFrame
    detections: Detections


@dataclass
class Budget:
    """What a deployment has left to spend on closer looks, and the count that they would have to beat."""

    credit_s: float = 0.0
    max_n: int = 0


class DetectionStrategy:
    """Takes a deployment's frames in batches. This one gives each a single look, and passes it on."""

    batch_s = 0.3
    first_credit_s = share = 0.0
    """Beyond what must be looked at, it may look closely at these seconds, and this share of the footage."""

    def __init__(self, detector: Detector, min_score: float, footage: FileSource) -> None:
        self.detector, self.min_score, self.footage = detector, min_score, footage
        self.floor, self.budget = min(SCORE_FLOOR, min_score), Budget(self.first_credit_s)

    def glance(self, frame: Frame) -> Detections:
        """The look that every frame gets. Several threads call it."""
        return self.detector.predict(frame, self.floor)

    def refined(self, batch: list[FrameDetections], following: SampledFrame | None) -> list[FrameDetections]:
        return batch

    def _earn(self, batch: list[FrameDetections]) -> None:
        self.budget.credit_s += self.share * (batch[-1].shot.time_s - batch[0].shot.time_s)

    def _closely(self, shots: list[SampledFrame]) -> Iterator[FrameDetections]:
        def find(shot: SampledFrame) -> Detections:
            return self.detector.predict(shot.frame, self.floor)

        return (
            FrameDetections(*pair) for pair in parallel_map(find, shots, self.detector.network.concurrency)
        )

    def _counts(self, looks: list[FrameDetections]) -> np.ndarray:
        track_filter = TrackFilter(self.min_score, self.detector.threshold)
        for shot, found in looks:
            track_filter.add(shot.time_s, found, shot.continuous)
        tracked = track_filter.finish()
        return np.bincount(tracked.samples[tracked.counted], minlength=len(looks))

    def _promise(self, looks: list[FrameDetections]) -> np.ndarray:
        """Each frame's count, in which a doubtful box is a part of a fish."""
        margins = ((found.scores - self.min_score) / (DOUBT * self.detector.threshold) for _, found in looks)
        return np.array([(1 / (1 + np.exp(-each))).sum() for each in margins])


def best_first(promise: np.ndarray) -> list[int]:
    return np.argsort(-promise, kind="stable").tolist()


def nearly(count: int) -> float:
    """The least promise from which a frame nearby may reach this count."""
    return 0.75 * count - 0.6
