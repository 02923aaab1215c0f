"""Run a detector from a shoalwatch model folder."""

from pathlib import Path

from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Size, with_area
from shoalwatch.imaging.motion import Views
from shoalwatch.models.backbone import FILE, backbone_file
from shoalwatch.models.card import GRAPH, WEIGHTS, read_card
from shoalwatch.models.detector import Detector, candidates
from shoalwatch.models.runtime import Network

SAME_FISH_IOU = 0.55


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
        return candidates(scores[0], boxes[0], floor).without_duplicates(SAME_FISH_IOU)
