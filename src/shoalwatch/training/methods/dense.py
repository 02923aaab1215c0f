"""What `general` and `fast` share: a grid of cells that each propose one box."""

import math

import torch
from torch import Tensor, nn

from shoalwatch.training.methods.dense_losses import cell_centres, detection_loss
from shoalwatch.training.methods.detector import (
    CELL,
    Batch,
    DenseOutputs,
    DetectorNetwork,
    augmentation_options,
)
from shoalwatch.training.trainer import mixed_precision

FINE_TUNING = augmentation_options(
    zoom=1.35,
    mosaic=0.3,
    recoloured=0.5,
    degraded=0.15,
    stretch=0.12,
    magnified=0.1,
    turned=0,
    tanks=0,
    crowds=0,
    overlaid=0,
    cluttered=0,
    distractors=0.3,
    drawn=0.25,
    overhead=0,
    dense=0,
    still=0.25,
    animated=0.5,
    shaken=0.05,
    resting=0.15,
)
FROM_SCRATCH = {
    "zoom": 1.6,
    "stretch": 0.22,
    "magnified": 0.33,
    "mosaic": 0.45,
    "recoloured": 0.75,
    "degraded": 0.3,
    "turned": 0.12,
    "tanks": 0.12,
    "crowds": 0.4,
    "overhead": 0.15,
    "dense": 0.14,
    "overlaid": 0.35,
    "cluttered": 0.4,
    "distractors": 0.45,
    "still": 0.3,
    "animated": 0.6,
    "shaken": 0.14,
}


class DenseDetector(DetectorNetwork):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.score = nn.Conv2d(width, classes, 1)
        self.box = nn.Conv2d(width, 4, 1)
        nn.init.constant_(self.score.bias, -5)  # type: ignore[arg-type]
        nn.init.zeros_(self.box.weight)
        nn.init.zeros_(self.box.bias)  # type: ignore[arg-type]

    def features(self, planes: Tensor) -> Tensor:
        """Batch x 8 x height x width, from -2 to 2, to one vector for each cell."""
        raise NotImplementedError

    def _predict(self, views: Tensor) -> DenseOutputs:
        cells = self.features((views.permute(0, 3, 1, 2).float() - 128) / 64)
        logits, code = (head(cells).flatten(2).transpose(1, 2).float() for head in (self.score, self.box))
        centre = cell_centres(cells) + code[..., :2] * 2 * CELL
        half = torch.exp(code[..., 2:].clamp(max=math.log(64))) * 2 * CELL
        return DenseOutputs(logits, torch.cat([centre - half, centre + half], -1), cells)

    def outputs(self, views: Tensor) -> DenseOutputs:
        """For training, in mixed precision."""
        with mixed_precision(views.device):
            return self._predict(views)

    def loss(self, batch: Batch) -> Tensor:
        return detection_loss(self.outputs(batch.views), batch)

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        logits, boxes, _ = self._predict(views)
        return logits.sigmoid(), boxes
