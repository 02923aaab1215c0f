"""Batches of training pictures, as tensors."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from shoalwatch.core.frame import Size
from shoalwatch.imaging.motion import Views
from shoalwatch.training.augment import Augmenter
from shoalwatch.training.canvas import PADDING
from shoalwatch.training.methods.dense import CELL, DenseDetector

ECHO_DELAY = 16
"""Fresh batches between one use of a batch and the next."""


class Batch(NamedTuple):
    views: Tensor
    boxes: Tensor
    classes: Tensor
    """A class, `IGNORE` or `PADDING` for each box."""
    lesson: tuple[Tensor, Tensor] | None = None
    """A teacher's logits and boxes for every cell."""

    def to(self, device: torch.device) -> "Batch":
        views, boxes, classes = (part.to(device, non_blocking=True) for part in self[:3])
        return Batch(views, boxes, classes, self.lesson)

    def mirrored(self) -> "Batch":
        width = self.views.shape[2]

        def boxes(old: Tensor) -> Tensor:
            left, top, right, bottom = old.unbind(-1)
            return torch.stack([width - right, top, width - left, bottom], -1)

        def cells(old: Tensor) -> Tensor:
            return old.unflatten(1, (-1, width // CELL)).flip(2).flatten(1, 2)

        lesson = self.lesson and (cells(self.lesson[0]), cells(boxes(self.lesson[1])))
        return Batch(self.views.flip(2), boxes(self.boxes), self.classes, lesson)


class _Pictures(IterableDataset):
    def __init__(self, augmenter: Augmenter, sizes: list[Size], count: int, seed: int) -> None:
        self.augmenter, self.sizes, self.count, self.seed = augmenter, sizes, count, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        rng = np.random.default_rng([self.seed, worker.id if worker else 0])
        while True:
            yield self._batch(self.sizes[rng.integers(len(self.sizes))], rng)

    def _batch(self, size: Size, rng: np.random.Generator) -> Batch:
        stacks, labels = [], []
        for _ in range(self.count):
            canvas = self.augmenter.picture(size, rng)
            stacks.append(Views(*canvas.views).stacked())
            labels.append((canvas.boxes, canvas.classes))
        most = max(1, *(len(classes) for _, classes in labels))
        boxes, classes = np.zeros((self.count, most, 4), np.float32), np.full((self.count, most), PADDING)
        for row, (own_boxes, own_classes) in enumerate(labels):
            boxes[row, : len(own_boxes)], classes[row, : len(own_boxes)] = own_boxes, own_classes
        return Batch(torch.from_numpy(np.stack(stacks)), torch.from_numpy(boxes), torch.from_numpy(classes))


def batches(
    augmenter: Augmenter, sizes: list[Size], count: int, seed: int, workers: int = 0
) -> Iterator[Batch]:
    """Endless batches of `count` pictures, each batch of one of `sizes`."""
    if workers:
        cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork
    pictures = _Pictures(augmenter, sizes, count, seed)
    return iter(DataLoader(pictures, batch_size=None, num_workers=workers, pin_memory=workers > 0))


def taught(stream: Iterator[Batch], teacher: DenseDetector, device: torch.device) -> Iterator[Batch]:
    teacher = teacher.to(device).eval()
    for batch in stream:
        with torch.no_grad(), half_precision(device):
            lesson = teacher.predict(teacher.cells(batch.views))
        yield batch._replace(lesson=lesson)


def echoed(stream: Iterator[Batch], uses: int) -> Iterator[Batch]:
    """Use each batch several times, mirrored in turn, where making it costs more than learning from it."""
    recent: deque[Batch] = deque(maxlen=ECHO_DELAY * (uses - 1) + 1)
    for batch in stream:
        recent.appendleft(batch)
        for echo, earlier in enumerate(list(recent)[::ECHO_DELAY]):
            yield earlier.mirrored() if echo % 2 else earlier


def half_precision(device: torch.device) -> torch.autocast:
    return torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda")
