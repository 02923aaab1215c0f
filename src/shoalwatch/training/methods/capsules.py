"""A backbone of capsules, with dynamic routing at each position."""

import torch
from torch import Tensor, nn

from shoalwatch.training.methods.method import conv, with_input_channels

TYPES = 8
DIMENSIONS = 8, 8, 16, 16
STEM = 32
POSITIONS = 200
"""Routed at once in training on a CPU, so that the predictions stay in its cache."""


def squash(vectors: Tensor, axis: int) -> Tensor:
    squared = vectors.square().sum(axis, keepdim=True)
    return vectors * ((squared + 1e-12).sqrt() / (1 + squared))


def route(predictions: Tensor, passes: int = 3) -> Tensor:
    """From batch x children x parents x dimensions x positions to the parents' vectors.

    The couplings are found by agreement and not by descent, so no gradient flows through them.
    """
    fixed = predictions.detach()
    agreement = torch.zeros_like(fixed[:, :, :, :1])
    for _ in range(passes - 1):
        parents = squash((agreement.softmax(2) * fixed).sum(1, keepdim=True), 3)
        agreement = agreement + (fixed * parents).sum(3, keepdim=True)
    return squash((agreement.softmax(2) * predictions).sum(1), 2)


class CapsuleStage(nn.Module):
    def __init__(self, inputs: int, dimensions: int, rectified: bool) -> None:
        """Squashing is nearly linear, so planes that are not `rectified` first pass through a ReLU layer."""
        super().__init__()
        width = TYPES * dimensions
        self.primary = (
            conv(inputs, width, stride=2)[:2]
            if rectified
            else nn.Sequential(conv(inputs, width, stride=2), conv(width, width)[:2])
        )
        self.poses = nn.Parameter(
            torch.randn(TYPES, TYPES * dimensions, dimensions) * (TYPES / dimensions) ** 0.5
        )

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.primary(maps)
        with torch.autocast(maps.device.type, enabled=False):
            return self._routed(maps.float())

    def _routed(self, maps: Tensor) -> Tensor:
        children = squash(maps.contiguous().flatten(2).unflatten(1, (TYPES, -1)), 2)
        parts = children.split(POSITIONS, 3) if self.training and maps.is_cpu else [children]
        parents = [route((self.poses @ part).unflatten(2, (TYPES, -1))) for part in parts]
        return torch.cat(parents, 3).reshape(maps.shape)


class Backbone(nn.Module):
    """Features at strides 4, 8, 16 and 32."""

    def __init__(
        self, stem: nn.Sequential, stages: list[nn.Module], widths: list[int], channels: int
    ) -> None:
        super().__init__()
        stem[0] = with_input_channels(stem[0], channels)  # type: ignore[arg-type]
        self.stem, self.stages, self.widths = stem, nn.ModuleList(stages), widths

    def forward(self, maps: Tensor) -> list[Tensor]:
        levels = [self.stem(maps)]
        for stage in self.stages:
            levels.append(stage(levels[-1]))
        return levels[1:]


def capsule_backbone(channels: int) -> Backbone:
    widths = [TYPES * dimensions for dimensions in DIMENSIONS]
    shapes = zip([STEM, *widths[:-1]], DIMENSIONS, (True, False, False, False), strict=True)
    return Backbone(conv(3, STEM, 5, 2), [CapsuleStage(*shape) for shape in shapes], widths, channels)
