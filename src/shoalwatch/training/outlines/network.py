"""A U-Net on MobileNetV4-small, from a crop around one box to the mask of that box's fish."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.models.outliner import SIDE
from shoalwatch.training.methods.method import Network, Signature, conv, timm_model
from shoalwatch.training.methods.mobilenet import MOBILENET
from shoalwatch.training.trainer import mixed_precision

ENCODER_WIDTHS = 32, 32, 64, 96
DECODER_WIDTHS = 16, 24, 48, 64
"""At strides of 2 to 16."""


class OutlineNetwork(Network):
    def __init__(self, imagenet: bool) -> None:
        super().__init__()
        net = timm_model(MOBILENET, imagenet)
        self.stages = nn.ModuleList([nn.Sequential(net.conv_stem, net.bn1), *net.blocks[:3]])
        self.lateral = nn.ModuleList(
            conv(*widths, 1) for widths in zip(ENCODER_WIDTHS, DECODER_WIDTHS, strict=True)
        )
        self.narrow = nn.ModuleList(
            conv(*widths, 1) for widths in zip(DECODER_WIDTHS[1:], DECODER_WIDTHS, strict=False)
        )
        self.smooth = nn.ModuleList(conv(width, width) for width in DECODER_WIDTHS[:-1])
        self.head = nn.Conv2d(DECODER_WIDTHS[0], 1, 1)

    def signature(self) -> Signature:
        return Signature({"crop": torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8)}, ["logits"])

    def forward(self, crops: Tensor) -> tuple[Tensor]:
        return (self.logits(crops.permute(0, 3, 1, 2).float())[:, 0],)

    def logits(self, crops: Tensor) -> Tensor:
        """Each crop is standardised, so that a faint fish in green water looks like any other."""
        centred = crops - crops.mean((2, 3), keepdim=True)
        planes = centred / (centred.square().mean((1, 2, 3), keepdim=True).sqrt() + 4)
        levels = []
        for stage, lateral in zip(self.stages, self.lateral, strict=True):
            planes = stage(planes)
            levels.append(lateral(planes))
        cells = levels.pop()
        for narrow, smooth in zip(reversed(self.narrow), reversed(self.smooth), strict=True):
            cells = smooth(levels.pop() + _doubled(narrow(cells)))
        return _doubled(self.head(cells).float())

    def loss(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        """Cross-entropy that counts most near the edge, where lengths are decided, and soft IoU."""
        crops, masks = batch
        with mixed_precision(crops.device):
            logits = self.logits(crops.contiguous(memory_format=torch.channels_last))
        nearby = functional.interpolate(functional.avg_pool2d(masks, 8), SIDE, mode="bilinear")
        weights = 1 + 5 * (nearby - masks).abs()
        found = logits.sigmoid()
        shared, total = (found * masks).sum((1, 2, 3)), (found + masks).sum((1, 2, 3))
        entropy = functional.binary_cross_entropy_with_logits(logits, masks, weights)
        return entropy + (1 - shared / (total - shared + 1)).mean()


def _doubled(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2, mode="bilinear")
