"""Batches of training pictures, as tensors."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from shoalwatch.core.frame import CHANNELS, MotionViews, Size
from shoalwatch.training.detection.augment import Augmenter
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.detector import PADDING, Batch, Lesson
from shoalwatch.training.trainer import half_precision

ECHO_DELAY = 16
"""Fresh batches between one use of a batch and the next."""


class _Pictures(IterableDataset):
    def __init__(self, augmenter: Augmenter, sizes: list[Size], count: int, seed: int, channels: int) -> None:
        self.channels = channels
        self.augmenter, self.sizes, self.count, self.seed = augmenter, sizes, count, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        rng = np.random.default_rng([self.seed, worker.id if worker else 0])
        while True:
            yield self._batch(self.sizes[rng.integers(len(self.sizes))], rng)

    def _batch(self, size: Size, rng: np.random.Generator) -> Batch:
        canvases = [self.augmenter.picture(size, rng) for _ in range(self.count)]
        stacks = np.stack(
            [MotionViews(*[*each.views, each.foreground]).stacked(self.channels) for each in canvases]
        )
        most = max(1, *(len(each.classes) for each in canvases))
        boxes, classes = np.zeros((self.count, most, 4), np.float32), np.full((self.count, most), PADDING)
        for row, canvas in enumerate(canvases):
            boxes[row, : len(canvas.boxes)], classes[row, : len(canvas.boxes)] = canvas.boxes, canvas.classes
        tensors = torch.from_numpy(stacks), torch.from_numpy(boxes), torch.from_numpy(classes)
        return Batch(*tensors, outlines=tuple(each.outlines for each in canvases))


def batches(
    augmenter: Augmenter, sizes: list[Size], count: int, seed: int, workers: int = 0, channels: int = CHANNELS
) -> Iterator[Batch]:
    """Endless batches of `count` pictures, each batch of one of `sizes`."""
    if workers:
        cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork
    pictures = _Pictures(augmenter, sizes, count, seed, channels)
    return iter(DataLoader(pictures, batch_size=None, num_workers=workers, collate_fn=_as_it_is))


def _as_it_is(batch: Any) -> Batch:
    return batch


def taught(stream: Iterator[Batch], teacher: DenseDetector, device: torch.device) -> Iterator[Batch]:
    teacher = teacher.to(device).eval()
    for batch in stream:
        with torch.no_grad(), half_precision(device):
            cells = teacher.cells(batch.views)
            lesson = Lesson(*teacher.predict(cells), cells)
        yield batch._replace(lesson=lesson)


def echoed(stream: Iterator[Batch], uses: int) -> Iterator[Batch]:
    """Use each batch several times, mirrored in turn, where making it costs more than learning from it."""
    recent: deque[Batch] = deque(maxlen=ECHO_DELAY * (uses - 1) + 1)
    for batch in stream:
        recent.appendleft(batch)
        for echo, earlier in enumerate(list(recent)[::ECHO_DELAY]):
            yield earlier.mirrored() if echo % 2 else earlier
