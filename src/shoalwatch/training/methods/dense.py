"""What `general` and `fast` share: a grid of cells that each propose one box."""

import math

import torch
from torch import Tensor, nn

from shoalwatch.training.methods.dense_losses import feature_loss, label_loss, teacher_loss
from shoalwatch.training.methods.detector import CELL, Batch, DetectorNetwork, variety
from shoalwatch.training.trainer import half_precision

TEACHER_WEIGHT, FEATURE_WEIGHT = 2.0, 5.0
AT_ONE_SITE = variety(
    1.35,
    0.3,
    0.5,
    0.15,
    stretch=0.12,
    turned=0,
    crowds=0,
    overlaid=0,
    cluttered=0,
    drawn=0.25,
    still=0.25,
    shaken=0.05,
    resting=0.15,
)
ANYWHERE = {
    "zoom": 1.6,
    "stretch": 0.22,
    "mosaic": 0.4,
    "recoloured": 0.8,
    "degraded": 0.35,
    "turned": 0.12,
    "crowds": 0.6,
    "overlaid": 0.5,
    "cluttered": 0.5,
    "still": 0.12,
    "shaken": 0.12,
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

    def cells(self, views: Tensor) -> Tensor:
        return self.features((views.permute(0, 3, 1, 2).float() - 128) / 64)

    def predict(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """Logits (batch x cells x classes) and boxes (batch x cells x 4, in input pixels)."""
        logits, code = (head(cells).flatten(2).transpose(1, 2).float() for head in (self.score, self.box))
        centre = cell_centres(cells) + code[..., :2] * 2 * CELL
        half = torch.exp(code[..., 2:].clamp(max=math.log(64))) * 2 * CELL
        return logits, torch.cat([centre - half, centre + half], -1)

    def loss(self, batch: Batch) -> Tensor:
        with half_precision(batch.views.device):
            cells = self.cells(batch.views)
            logits, boxes = self.predict(cells)
        loss = label_loss(logits, boxes, cell_centres(cells), batch.boxes, batch.classes)
        if lesson := batch.lesson:
            loss += TEACHER_WEIGHT * teacher_loss(logits, boxes, lesson.logits, lesson.boxes)
            loss += FEATURE_WEIGHT * feature_loss(cells, lesson.cells)
        return loss

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        logits, boxes = self.predict(self.cells(views))
        return logits.sigmoid(), boxes


def cell_centres(cells: Tensor) -> Tensor:
    """The x and y of each cell's middle, row by row."""
    rows, columns = (torch.arange(side, device=cells.device).float() for side in cells.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack([x, y], -1).flatten(0, 1) + 0.5) * CELL
