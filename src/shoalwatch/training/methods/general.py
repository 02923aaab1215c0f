"""`general`: DINOv2 says what is a fish; a shallow branch adds motion and fine detail."""

import torch
from torch import Tensor, nn

from shoalwatch.imaging.motion import CHANNELS
from shoalwatch.training.methods import dinov2
from shoalwatch.training.methods.dense import CELL, DenseDetector, conv

WIDTH = 64


class General(DenseDetector):
    def __init__(
        self,
        classes: int,
        published: dict[str, Tensor],
        depth: int = 10,
        split: int = 3,
        tokens: int = 448,
        rank: int = 16,
    ) -> None:
        super().__init__(WIDTH, classes)
        self.split, self.multiple, self.pixels = split, split * CELL, tokens * (split * CELL) ** 2
        self.taps = depth // 2 - 1, depth * 3 // 4 - 1, depth - 1
        self.detail = nn.Sequential(
            conv(CHANNELS, 16, stride=2), conv(16, 32, stride=2), conv(32, WIDTH, stride=2)
        )
        self.detail_to_tokens = nn.Sequential(
            nn.Conv2d(WIDTH, 96, split, split), nn.ReLU(), nn.Conv2d(96, dinov2.WIDTH, 1, bias=False)
        )
        nn.init.zeros_(self.detail_to_tokens[-1].weight)  # type: ignore[arg-type]
        self.backbone = dinov2.Dinov2(published, depth, rank)
        spreading = nn.Conv2d(192, WIDTH * split**2, 1)  # a token's cells start out alike, and learn sooner
        spreading.weight.data = spreading.weight.data[:WIDTH].repeat_interleave(split**2, 0)
        self.tokens_to_cells = nn.Sequential(
            conv(len(self.taps) * dinov2.WIDTH, 192, 1),
            conv(192, 192, groups=192),
            spreading,
            nn.PixelShuffle(split),
        )
        self.fuse = conv(WIDTH, WIDTH)
        self.refine = nn.Sequential(conv(WIDTH, WIDTH), conv(WIDTH, WIDTH))

    def features(self, planes: Tensor) -> Tensor:
        detail = self.detail(planes)
        extra = self.detail_to_tokens(detail)
        blocks = self.backbone(planes[:, :3] * (64 / 255) + 128 / 255, extra)
        tokens = torch.cat([dinov2.normalised(blocks[tap]) for tap in self.taps], -1)
        meaning = self.tokens_to_cells(tokens.unflatten(1, extra.shape[2:]).permute(0, 3, 1, 2))
        cells = self.fuse(detail + meaning)
        return cells + self.refine(cells)
