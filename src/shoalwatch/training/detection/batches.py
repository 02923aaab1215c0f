"""Batches of training pictures, as tensors."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from shoalwatch.core.frame import CHANNELS, Size
from shoalwatch.training.detection.augment import Augmenter
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.detector import PADDING, Batch

ECHO_DELAY = 16
"""Fresh batches between one use of a batch and the next."""


@dataclass(eq=False)
class _Batches(IterableDataset):
    augmenter: Augmenter
    shapes: list[tuple[int, Size]]
    seed: int
    channels: int
    outlines: bool

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        rng = np.random.default_rng([self.seed, worker.id if worker else 0])
        while True:
            yield self._batch(*self.shapes[rng.integers(len(self.shapes))], rng)

    def _batch(self, count: int, size: Size, rng: np.random.Generator) -> Batch:
        views, labels = torch.empty(count, *size[::-1], self.channels, dtype=torch.uint8), []
        for view in views.numpy():
            canvas = self.augmenter.picture(size, rng)
            view[:] = canvas.stacked(self.channels)
            labels.append((canvas.boxes, canvas.classes, canvas.outlines))
        most = max(1, *(len(each[0]) for each in labels))
        boxes, classes = np.zeros((count, most, 4), np.float32), np.full((count, most), PADDING)
        for row, (own_boxes, own_classes, _) in enumerate(labels):
            boxes[row, : len(own_boxes)], classes[row, : len(own_boxes)] = own_boxes, own_classes
        outlines = tuple(each[2] for each in labels) if self.outlines else ()
        return Batch(views, torch.from_numpy(boxes), torch.from_numpy(classes), outlines=outlines)


def batches(
    augmenter: Augmenter,
    shapes: list[tuple[int, Size]],
    seed: int,
    workers: int = 0,
    channels: int = CHANNELS,
    outlines: bool = False,
) -> Iterator[Batch]:
    """Endless batches, each of one of `shapes`: a number of pictures and their size. Workers feed a GPU."""
    if workers:
        cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork
    dataset = _Batches(augmenter, shapes, seed, channels, outlines)
    pinned = workers > 0 and torch.cuda.is_available()
    return iter(DataLoader(dataset, None, num_workers=workers, collate_fn=_unchanged, pin_memory=pinned))


def _unchanged(batch: Any) -> Batch:
    return batch


def with_teacher(stream: Iterator[Batch], teacher: DenseDetector, device: torch.device) -> Iterator[Batch]:
    teacher = teacher.to(device).eval()
    for batch in stream:
        with torch.no_grad():
            outputs = teacher.outputs(batch.views)
        yield batch._replace(teacher=outputs)


def echoed(stream: Iterator[Batch], uses: int) -> Iterator[Batch]:
    """Data echoing: use each batch several times, mirrored in turn, as making it costs more than a step."""
    recent: deque[Batch] = deque(maxlen=ECHO_DELAY * (uses - 1) + 1)
    for batch in stream:
        recent.appendleft(batch)
        for echo, earlier in enumerate(list(recent)[::ECHO_DELAY]):
            yield earlier.mirrored() if echo % 2 else earlier
