"""`fast`: MobileNetV4-small under a light pyramid. It learns from `general`."""

from typing import Any

import timm
from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.imaging.motion import CHANNELS
from shoalwatch.training.methods.dense import DenseDetector, conv

TRUNK = "mobilenetv4_conv_small.e2400_r224_in1k"
WIDTH = 64


def _separable() -> nn.Sequential:
    return nn.Sequential(conv(WIDTH, WIDTH, groups=WIDTH), conv(WIDTH, WIDTH, 1))


class Fast(DenseDetector):
    multiple = 32
    pixels = 576 * 320

    def __init__(self, classes: int, imagenet: bool) -> None:
        super().__init__(WIDTH, classes)
        trunk: Any = timm.create_model(TRUNK, pretrained=imagenet)
        stem = nn.Conv2d(CHANNELS, 32, 3, 2, 1, bias=False)
        stem.weight.data.zero_()[:, :3] = trunk.conv_stem.weight.data
        self.stages = nn.ModuleList([nn.Sequential(stem, trunk.bn1, *trunk.blocks[:2]), *trunk.blocks[2:4]])
        self.sideways = nn.ModuleList(conv(width, WIDTH, 1) for width in (64, 96, 128))
        self.smooth = nn.ModuleList([nn.Sequential(_separable(), _separable()), _separable()])

    def features(self, planes: Tensor) -> Tensor:
        levels = []
        for stage, sideways in zip(self.stages, self.sideways, strict=True):
            planes = stage(planes)
            levels.append(sideways(planes))
        cells = levels.pop()
        for smooth in reversed(self.smooth):
            cells = smooth(levels.pop() + functional.interpolate(cells, scale_factor=2))
        return cells
