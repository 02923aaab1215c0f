"""Look cheaply at everything, and closely wherever the MaxN could change."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shoalwatch.core.detections import Detections
from shoalwatch.core.threads import in_parallel
from shoalwatch.imaging.motion import Scene
from shoalwatch.models.detector import Detector
from shoalwatch.pipeline.footage import Footage
from shoalwatch.pipeline.shots import Shot
from shoalwatch.tracking.sightings import FLOOR, Follower

DOUBT = 0.2
"""How far a score wavers from frame to frame, as a share of the threshold."""


class Look(NamedTuple):
    shot: Shot
    found: Detections


@dataclass
class Purse:
    """What a deployment has left to spend on closer looks, and the count that they would have to beat."""

    credit_s: float = 0.0
    max_n: int = 0


class Looker:
    """Takes a deployment's frames in batches. This one gives each a single look, and passes it on."""

    batch_s = 0.3
    first_credit_s = share = 0.0
    """Beyond what must be looked at, it may look closely at these seconds, and this share of the footage."""

    def __init__(self, detector: Detector, min_score: float, footage: Footage) -> None:
        self.detector, self.min_score, self.footage = detector, min_score, footage
        self.floor, self.purse = min(FLOOR, min_score), Purse(self.first_credit_s)

    def glance(self, scene: Scene) -> Detections:
        """The look that every frame gets. Several threads call it."""
        return self.detector.find(scene, self.floor)

    def refined(self, batch: list[Look], following: Shot | None) -> list[Look]:
        return batch

    def _earn(self, batch: list[Look]) -> None:
        self.purse.credit_s += self.share * (batch[-1].shot.time_s - batch[0].shot.time_s)

    def _closely(self, shots: list[Shot]) -> Iterator[Look]:
        def find(shot: Shot) -> Detections:
            return self.detector.find(shot.scene, self.floor)

        return (Look(*pair) for pair in in_parallel(find, shots, self.detector.network.lanes))

    def _counts(self, looks: list[Look]) -> np.ndarray:
        follower = Follower(self.min_score, self.detector.threshold)
        for shot, found in looks:
            follower.add(shot.time_s, found, shot.follows_on)
        sightings = follower.finish()
        return np.bincount(sightings.samples[sightings.counted], minlength=len(looks))

    def _promise(self, looks: list[Look]) -> np.ndarray:
        """Each frame's count, in which a doubtful box is a part of a fish."""
        margins = ((found.scores - self.min_score) / (DOUBT * self.detector.threshold) for _, found in looks)
        return np.array([(1 / (1 + np.exp(-each))).sum() for each in margins])


def best_first(promise: np.ndarray) -> list[int]:
    return np.argsort(-promise, kind="stable").tolist()


def nearly(count: int) -> float:
    """The least promise from which a frame nearby may reach this count."""
    return 0.75 * count - 0.6
