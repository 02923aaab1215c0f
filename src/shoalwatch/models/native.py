"""Run a detector from a shoalwatch model folder."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from shoalwatch.core.detections import Detections, box_sizes, iou, ragged, scaled
from shoalwatch.core.frame import CHANNELS, Frame, MotionViews, Size, size_with_area
from shoalwatch.core.masks import mask_to_polygon
from shoalwatch.imaging.mixture import motion_boxes, with_foreground
from shoalwatch.models import cuda
from shoalwatch.models.card import GPU_GRAPH, GRAPH, read_card
from shoalwatch.models.detector import Detector, candidates
from shoalwatch.models.runtime import backbone_for, load_network
from shoalwatch.models.tiling import small_and_whole, split_into_tiles, tiled_size

NMS_IOU = 0.5
VOTING_IOU = 0.55


def merge_boxes(scores: np.ndarray, boxes: np.ndarray, floor: float) -> Detections:
    """NMS with box voting: each kept box becomes the score-weighted mean of those that overlap it."""
    proposed = candidates(scores, boxes, floor)
    best = proposed.nms(NMS_IOU)
    votes = (iou(best.boxes, proposed.boxes) > VOTING_IOU) * (proposed.scores**2 + 1e-9)
    return replace(best, boxes=votes @ proposed.boxes / votes.sum(1, keepdims=True).clip(1e-12))


def graph_inputs(views: MotionViews, mixture: bool) -> list[np.ndarray]:
    stack = views.stacked(CHANNELS + mixture)
    return [stack[None], motion_boxes(stack[..., CHANNELS])] if mixture else [stack[None]]


def decode_outputs(outputs: list[np.ndarray], floor: float) -> Detections:
    """Decode a dense detector's cells (a batch of one), or a two-stage detector's final boxes."""
    scores, boxes, *masks = outputs
    if scores.ndim == 3:
        return merge_boxes(scores[0], boxes[0], floor)
    rows = np.flatnonzero((scores.max(1) >= max(floor, 1e-6)) & (box_sizes(boxes).min(1) >= 1))
    outlines = ragged(_mask_outline(masks[0][row], boxes[row]) for row in rows) if masks else None
    return Detections(boxes[rows], scores[rows].max(1), scores[rows].argmax(1), outlines)


def _mask_outline(mask: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The polygon of a low-resolution mask that covers `box`."""
    size = tuple(box_sizes(box).round().astype(int))
    return mask_to_polygon(cv2.resize(mask, size) > 0.5) * box_sizes(box) / size + box[:2]


class NativeDetector(Detector):
    def __init__(self, folder: Path, backbone: str | Path | None = None) -> None:
        self.card = card = read_card(folder, "detector")
        self.name, self.labels, self.threshold = card.name, card.labels, card.threshold
        graph = GPU_GRAPH if GPU_GRAPH in card.checksums and cuda.cuda_works() else GRAPH
        self.checksum, self.precision = card.checksum, "FP32" if graph == GPU_GRAPH else card.precision
        on_gpu = self.precision == "FP32" and cuda.cuda_works()  # CUDA lacks these graphs' INT8 operators
        self.network = load_network(folder, backbone_for(card, backbone), graph, on_gpu)
        self._mixture = card.settings.get("mixture", False)
        self._takes_tiles = card.method in ("general", "fast")
        scores_shape = self.network.session.get_outputs()[0].shape
        if len(scores_shape) == 2:  # a two-stage graph ends with a fixed number of boxes
            self.max_boxes = scores_shape[0]

    def prepare(self, frames: Iterable[Frame], live: bool = False) -> Iterator[Frame]:
        return (
            with_foreground(super().prepare(frames, live)) if self._mixture else super().prepare(frames, live)
        )

    def input_size(self, size: Size) -> Size:
        return size_with_area(size, self.card.pixels, self.card.multiple)

    def still_input_size(self, size: Size) -> Size:
        return tiled_size(self.input_size(size)) if self._takes_tiles else self.input_size(size)

    def detect(self, views: MotionViews, floor: float) -> Detections:
        size = views.image.shape[1], views.image.shape[0]
        if self._takes_tiles and np.prod(size) > 2 * self.card.pixels:
            return self._detect_tiled(views, size, floor)
        return decode_outputs(self.network.run(*graph_inputs(views, self._mixture)), floor)

    def _detect_tiled(self, views: MotionViews, size: Size, floor: float) -> Detections:
        """The boxes of the whole picture, merged with the small ones of its tiles."""
        tile_size = self.input_size(size)
        scores, boxes = self._cells(views.resized(tile_size))
        parts = [(scores, scaled(boxes, tile_size, size))]
        for tile, tile_views in split_into_tiles(views, tile_size):
            scores, boxes = self._cells(tile_views)
            boxes = boxes + np.tile(tile[:2], 2)
            kept = small_and_whole(boxes, tile, size)
            parts.append((scores[kept], boxes[kept]))
        all_scores, all_boxes = map(np.vstack, zip(*parts, strict=True))
        return merge_boxes(all_scores, all_boxes, floor)

    def _cells(self, views: MotionViews) -> tuple[np.ndarray, np.ndarray]:
        scores, boxes = self.network.run(*graph_inputs(views, mixture=False))
        return scores[0], boxes[0]
