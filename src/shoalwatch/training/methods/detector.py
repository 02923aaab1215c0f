"""What every detector's network shares: its input, its batches, and the settings of its training."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from shoalwatch.core.frame import CHANNELS
from shoalwatch.training.methods.method import Network, Signature
from shoalwatch.training.options import Option, fraction

IGNORE = -1
PADDING = -2
CELL = 8
"""Pixels from one cell of a dense detector to the next."""


class DenseOutputs(NamedTuple):
    logits: Tensor
    """Batch x cells x classes."""
    boxes: Tensor
    """Batch x cells x 4, in input pixels."""
    features: Tensor
    """Batch x channels x rows x columns."""


class Batch(NamedTuple):
    views: Tensor
    boxes: Tensor
    classes: Tensor
    """A class, `IGNORE` or `PADDING` for each box."""
    teacher: DenseOutputs | None = None
    outlines: tuple[list[np.ndarray], ...] = ()

    def to(self, device: torch.device) -> "Batch":
        views, boxes, classes = (part.to(device, non_blocking=True) for part in self[:3])
        return self._replace(views=views, boxes=boxes, classes=classes)

    def mirrored(self) -> "Batch":
        width = self.views.shape[2]

        def boxes(old: Tensor) -> Tensor:
            left, top, right, bottom = old.unbind(-1)
            return torch.stack([width - right, top, width - left, bottom], -1)

        def cells(old: Tensor) -> Tensor:
            return old.unflatten(1, (-1, width // CELL)).flip(2).flatten(1, 2)

        if teacher := self.teacher:
            teacher = DenseOutputs(
                cells(teacher.logits), cells(boxes(teacher.boxes)), teacher.features.flip(3)
            )
        outlines = tuple(
            [each * (-1, 1) + (width, 0) if len(each) else each for each in picture]
            for picture in self.outlines
        )
        return Batch(self.views.flip(2), boxes(self.boxes), self.classes, teacher, outlines)


class DetectorNetwork(Network):
    """Maps stacked views (batch x height x width x channels, uint8) to scores and boxes."""

    multiple: int
    """Both sides of the input are multiples of this."""
    pixels: int
    """The area of the input at inference."""
    channels = CHANNELS

    def signature(self) -> Signature:
        views = torch.zeros(1, 5 * self.multiple, 7 * self.multiple, self.channels, dtype=torch.uint8)
        return Signature({"views": views}, ["scores", "boxes"], self.multiple)


def augmentation_options(
    zoom: float, mosaic: float, recoloured: float, degraded: float, **others: float
) -> dict[str, Option]:
    """Settings for the fields of `AugmentationConfig`."""
    return {
        "zoom": Option(zoom, limits=(1, 3), tuned=(1.1, 1.8)),
        "mosaic": fraction(mosaic, (0, 0.6)),
        "recoloured": fraction(recoloured, (0, 0.9)),
        "degraded": fraction(degraded),
        **{name: fraction(value) for name, value in others.items()},
    }
