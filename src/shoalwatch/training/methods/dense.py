"""What `general` and `fast` share: a grid of cells that each propose one box."""

import math

import torch
from torch import Tensor, nn

CELL = 8
"""Pixels from one cell to the next."""


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class DenseDetector(nn.Module):
    """Maps stacked views (batch x height x width x 8, uint8) to a score and a box in each cell."""

    multiple: int
    """Both sides of the input are multiples of this."""
    pixels: int
    """The area of the input at inference."""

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

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        logits, boxes = self.predict(self.cells(views))
        return logits.sigmoid(), boxes


def cell_centres(cells: Tensor) -> Tensor:
    """The x and y of each cell's middle, row by row."""
    rows, columns = (torch.arange(side, device=cells.device).float() for side in cells.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack([x, y], -1).flatten(0, 1) + 0.5) * CELL
