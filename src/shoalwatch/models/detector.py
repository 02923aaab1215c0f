"""The interface of every detector, ours or another tool's."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame, MotionViews, Size, resized
from shoalwatch.imaging.motion import with_live_motion, with_motion
from shoalwatch.models.card import checked_score
from shoalwatch.models.runtime import OnnxNetwork

MAX_CANDIDATES = 10_000
IMAGENET_MEAN = 0.485, 0.456, 0.406
IMAGENET_STD = 0.229, 0.224, 0.225


class Detector(ABC):
    name: str
    labels: list[str]
    threshold: float
    checksum: str
    precision: str
    network: OnnxNetwork
    max_boxes: int = MAX_CANDIDATES
    """The most boxes that it can return in a frame. A frame that reaches it may hold more fish."""

    @property
    def description(self) -> str:
        return f"{self.name} ({self.precision}) on {self.network.device}"

    def min_score(self, asked: float | None) -> float:
        """The lowest score that counts: the one asked for, or else the detector's own."""
        return checked_score(asked, self.threshold)

    def prepare(self, frames: Iterable[Frame], live: bool = False) -> Iterator[Frame]:
        """One video's frames, with the views that this detector takes as input."""
        return with_live_motion(frames) if live else with_motion(frames)

    @abstractmethod
    def input_size(self, size: Size) -> Size:
        """The size to which a frame of this size must be scaled."""

    def still_input_size(self, size: Size) -> Size:
        """The size for the most careful detection, which stills and a video's fullest frames get."""
        return self.input_size(size)

    def predict(self, frame: Frame, floor: float) -> Detections:
        """The boxes that score at least `floor`, in displayed pixels."""
        return self.detect(frame.views, floor).rescaled(frame.scaled_size, frame.size)

    def predict_resized(self, frame: Frame, floor: float) -> Detections:
        """As `predict`, in a frame that was scaled for another detector."""
        size = self.input_size(frame.size)
        needs_antialiasing = size[0] <= 0.8 * frame.scaled_size[0]  # which is slow
        views = frame.views.resized(size, resized if needs_antialiasing else cv2.resize)
        return self.detect(views, floor).rescaled(size, frame.size)

    @abstractmethod
    def detect(self, views: MotionViews, floor: float) -> Detections:
        """The boxes that score at least `floor`, in the pixels of the scaled frame."""


def candidates(scores: np.ndarray, boxes: np.ndarray, floor: float) -> Detections:
    """Each box with its best class. `scores` has a row for each box and a column for each class."""
    best = scores.max(1)
    rows = np.flatnonzero(best >= floor)
    rows = rows[np.argsort(-best[rows], kind="stable")[:MAX_CANDIDATES]]
    return Detections(boxes[rows], best[rows], scores[rows].argmax(1))
