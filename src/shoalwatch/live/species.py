"""Name a live camera's tracks from crops that are taken as the frames pass."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shoalwatch.analysis.species import CROPS_PER_TRACK, crop_quality, framed_crops, vote
from shoalwatch.core.analysis import SpeciesPrediction, TrackedDetections
from shoalwatch.core.detections import scaled
from shoalwatch.core.frame import Frame
from shoalwatch.models.classifier import Classifier, ClassifierOutputs, infer_image

CROP_EVERY_S = 1.0
"""The least time between two crops of one track."""
MAX_CROPS_PER_FRAME = 8


class _Crop(NamedTuple):
    quality: float
    time_s: float
    outputs: list[ClassifierOutputs]


class OnlineTrackClassifier:
    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self._crops = classifier, dict[int, list[_Crop]]()

    def add(self, frame: Frame, time_s: float, fish: TrackedDetections) -> None:
        """Take the counted fish of one frame. Tracks with the fewest crops come first."""
        image = frame.detail() if frame.detail else frame.image
        boxes = scaled(fish.detections.boxes, frame.size, (image.shape[1], image.shape[0]))
        qualities, tracks = crop_quality(fish.detections, frame.size), fish.tracks.tolist()
        rows = [row for row, track in enumerate(tracks) if self._wants(track, qualities[row], time_s)]
        rows.sort(key=lambda row: len(self._crops.get(tracks[row], [])))
        for row in rows[:MAX_CROPS_PER_FRAME]:
            pictures = framed_crops(image, boxes[row], self.classifier)
            outputs = [infer_image(self.classifier.network, picture) for picture in pictures]
            crops = [*self._crops.get(tracks[row], []), _Crop(qualities[row], time_s, outputs)]
            self._crops[tracks[row]] = sorted(crops, key=lambda crop: -crop.quality)[:CROPS_PER_TRACK]

    def names(self, tracks: Iterable[int] | None = None) -> dict[int, SpeciesPrediction]:
        """Of these tracks, or of all. Those that have no crop yet are left out."""
        asked = self._crops if tracks is None else tracks
        crops = [(track, crop) for track in asked for crop in self._crops.get(track, [])]
        if not crops:
            return {}
        outputs = ClassifierOutputs.joined([each for _, crop in crops for each in crop.outputs])
        return vote(self.classifier, outputs, np.array([track for track, _ in crops]))

    def _wants(self, track: int, quality: float, time_s: float) -> bool:
        crops = self._crops.get(track, [])
        if any(time_s - crop.time_s < CROP_EVERY_S for crop in crops):
            return False
        return len(crops) < CROPS_PER_TRACK or quality > crops[-1].quality
