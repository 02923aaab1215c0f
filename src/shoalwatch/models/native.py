"""Run a detector from a shoalwatch model folder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shoalwatch.core.detections import Detections, iou
from shoalwatch.core.frame import Size, with_area
from shoalwatch.imaging.motion import Views
from shoalwatch.models.backbone import FILE, backbone_file
from shoalwatch.models.card import GRAPH, WEIGHTS, read_card
from shoalwatch.models.detector import Detector, candidates
from shoalwatch.models.runtime import Network

SAME_FISH_IOU = 0.5
VOTING_IOU = 0.55


def one_box_a_fish(scores: np.ndarray, boxes: np.ndarray, floor: float) -> Detections:
    """Many cells propose each fish. The best stands for them, with the weighted mean of their boxes."""
    proposed = candidates(scores, boxes, floor)
    best = proposed.without_duplicates(SAME_FISH_IOU)
    votes = (iou(best.boxes, proposed.boxes) > VOTING_IOU) * (proposed.scores**2 + 1e-9)
    return replace(best, boxes=votes @ proposed.boxes / votes.sum(1, keepdims=True).clip(1e-12))


class NativeDetector(Detector):
    def __init__(self, folder: Path, backbone: str | Path | None = None) -> None:
        self.card = card = read_card(folder)
        self.name, self.labels, self.threshold = card.name, card.labels, card.threshold
        self.checksum, self.precision = card.checksum, card.precision
        external = {FILE: backbone_file(backbone), WEIGHTS: folder / WEIGHTS} if card.backbone else None
        self.network = Network(folder / GRAPH, external)

    def fit(self, size: Size) -> Size:
        return with_area(size, self.card.pixels, self.card.multiple)

    def detect(self, views: Views, floor: float) -> Detections:
        scores, boxes = self.network.run(views.stacked()[None])
        return one_box_a_fish(scores[0], boxes[0], floor)
