"""What every detector offers, whoever trained it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame, Size, resized
from shoalwatch.imaging.motion import Scene, Views, live_scenes, scenes
from shoalwatch.models.card import checked_score
from shoalwatch.models.runtime import Network

MOST_CANDIDATES = 2000
IMAGENET_MEAN = 0.485, 0.456, 0.406
IMAGENET_STD = 0.229, 0.224, 0.225


class Detector(ABC):
    name: str
    labels: list[str]
    threshold: float
    checksum: str
    precision: str
    network: Network

    @property
    def description(self) -> str:
        return f"{self.name} ({self.precision}) on {self.network.device}"

    def min_score(self, asked: float | None) -> float:
        """The lowest score that counts: the one asked for, or else the detector's own."""
        return checked_score(asked, self.threshold)

    def scenes(self, frames: Iterable[Frame], live: bool = False) -> Iterator[Scene]:
        """One video's frames, with the views that this detector looks at."""
        return live_scenes(frames) if live else scenes(frames)

    @abstractmethod
    def fit(self, size: Size) -> Size:
        """The size to which a frame of this size must be scaled."""

    def fit_still(self, size: Size) -> Size:
        return self.fit(size)

    def find(self, scene: Scene, floor: float) -> Detections:
        """The boxes that score at least `floor`, in displayed pixels."""
        return self.detect(scene.views, floor).rescaled(scene.frame.scaled_size, scene.frame.size)

    def find_rescaled(self, scene: Scene, floor: float) -> Detections:
        """The same in a scene that was scaled for another detector."""
        fitted = self.fit(scene.frame.size)
        slight = fitted[0] > 0.8 * scene.frame.scaled_size[0]  # it needs no smoothing, which is slow
        views = scene.views.resized(fitted, cv2.resize if slight else resized)
        return self.detect(views, floor).rescaled(fitted, scene.frame.size)

    @abstractmethod
    def detect(self, views: Views, floor: float) -> Detections:
        """The boxes that score at least `floor`, in the pixels of the scaled frame."""


def candidates(scores: np.ndarray, boxes: np.ndarray, floor: float) -> Detections:
    """Each box with its best class. `scores` has a row for each box and a column for each class."""
    best = scores.max(1)
    rows = np.flatnonzero(best >= floor)
    rows = rows[np.argsort(-best[rows], kind="stable")[:MOST_CANDIDATES]]
    return Detections(boxes[rows], best[rows], scores[rows].argmax(1))
