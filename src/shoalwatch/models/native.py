"""Run a detector from a shoalwatch model folder."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from shoalwatch.core.detections import Detections, iou, ragged, scaled, sides
from shoalwatch.core.frame import Frame, Size, resized, with_area
from shoalwatch.core.masks import traced
from shoalwatch.imaging.mixture import motion_boxes, with_foreground
from shoalwatch.imaging.motion import CHANNELS, Scene, Views
from shoalwatch.models import cuda
from shoalwatch.models.card import GPU_GRAPH, GRAPH, read_card
from shoalwatch.models.detector import Detector, candidates
from shoalwatch.models.runtime import network_of, published_for

SAME_FISH_IOU = 0.5
VOTING_IOU = 0.55
STILL_AREA = 2
"""A still has no motion to help, and no video to keep up with, so it gets a second look at this scale."""


def one_box_a_fish(scores: np.ndarray, boxes: np.ndarray, floor: float) -> Detections:
    """Many cells propose each fish. The best stands for them, with the weighted mean of their boxes."""
    proposed = candidates(scores, boxes, floor)
    best = proposed.without_duplicates(SAME_FISH_IOU)
    votes = (iou(best.boxes, proposed.boxes) > VOTING_IOU) * (proposed.scores**2 + 1e-9)
    return replace(best, boxes=votes @ proposed.boxes / votes.sum(1, keepdims=True).clip(1e-12))


def graph_inputs(views: Views, mixture: bool) -> list[np.ndarray]:
    stack = views.stacked(CHANNELS + mixture)
    return [stack[None], motion_boxes(stack[..., CHANNELS])] if mixture else [stack[None]]


def decoded(outputs: list[np.ndarray], floor: float) -> Detections:
    """From a dense detector's cells, which come as a batch of one, or from a two-stage detector's choice."""
    scores, boxes, *masks = outputs
    if scores.ndim == 3:
        return one_box_a_fish(scores[0], boxes[0], floor)
    rows = np.flatnonzero((scores.max(1) >= max(floor, 1e-6)) & (sides(boxes).min(1) >= 1))
    outlines = ragged(_outline(masks[0][row], boxes[row]) for row in rows) if masks else None
    return Detections(boxes[rows], scores[rows].max(1), scores[rows].argmax(1), outlines)


def _outline(mask: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A small mask, spread over its box."""
    size = tuple(sides(box).round().astype(int))
    return traced(cv2.resize(mask, size) > 0.5) * sides(box) / size + box[:2]


class NativeDetector(Detector):
    def __init__(self, folder: Path, backbone: str | Path | None = None) -> None:
        self.card = card = read_card(folder, "detector")
        self.name, self.labels, self.threshold = card.name, card.labels, card.threshold
        graph = GPU_GRAPH if GPU_GRAPH in card.checksums and cuda.cuda_works() else GRAPH
        self.checksum, self.precision = card.checksum, "FP32" if graph == GPU_GRAPH else card.precision
        on_gpu = self.precision == "FP32" and cuda.cuda_works()  # CUDA lacks these graphs' INT8 operators
        self.network = network_of(folder, published_for(card, backbone), graph, on_gpu)
        self._mixture = card.settings.get("mixture", False)
        self._looks_twice = card.method in ("general", "fast")

    def scenes(self, frames: Iterable[Frame], live: bool = False) -> Iterator[Scene]:
        return (
            with_foreground(super().scenes(frames, live)) if self._mixture else super().scenes(frames, live)
        )

    def fit(self, size: Size) -> Size:
        return with_area(size, self.card.pixels, self.card.multiple)

    def fit_still(self, size: Size) -> Size:
        return (
            with_area(size, self.card.pixels * STILL_AREA, self.card.multiple)
            if self._looks_twice
            else self.fit(size)
        )

    def detect(self, views: Views, floor: float) -> Detections:
        size = views.image.shape[1], views.image.shape[0]
        if self._looks_twice and np.prod(size) > self.card.pixels * (1 + STILL_AREA) / 2:
            return self._at_two_scales(views.image, size, floor)
        return decoded(self.network.run(*graph_inputs(views, self._mixture)), floor)

    def _at_two_scales(self, image: np.ndarray, size: Size, floor: float) -> Detections:
        usual = self.fit(size)
        (fine_scores, fine), (scores, boxes) = (
            self.network.run(Views.still(picture).stacked()[None])
            for picture in (image, resized(image, usual))
        )
        return one_box_a_fish(
            np.vstack([fine_scores[0], scores[0]]), np.vstack([fine[0], scaled(boxes[0], usual, size)]), floor
        )
