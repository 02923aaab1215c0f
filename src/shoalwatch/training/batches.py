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


class Batch(NamedTuple):
    views: Tensor
    boxes: Tensor
    classes: Tensor
    """A class, `IGNORE` or `PADDING` for each box."""

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=True) for part in self))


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
        return Batch(*map(torch.from_numpy, (np.stack(stacks), boxes, classes)))


def batches(
    augmenter: Augmenter, sizes: list[Size], count: int, seed: int, workers: int = 0
) -> Iterator[Batch]:
    """Endless batches of `count` pictures, each batch of one of `sizes`."""
    if workers:
        cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork
    pictures = _Pictures(augmenter, sizes, count, seed)
    return iter(DataLoader(pictures, batch_size=None, num_workers=workers, pin_memory=workers > 0))


def echoed(stream: Iterator[Batch], device: torch.device) -> Iterator[Batch]:
    """Use each batch again, mirrored, a little later: a GPU learns faster than processors make pictures."""
    recent: deque[Batch] = deque()
    for batch in stream:
        recent.append(batch.to(device))
        yield recent[-1]
        if len(recent) > 16:
            views, boxes, classes = recent.popleft()
            left, top, right, bottom = boxes.unbind(-1)
            width = views.shape[2]
            yield Batch(views.flip(2), torch.stack([width - right, top, width - left, bottom], -1), classes)
