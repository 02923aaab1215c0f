"""`general`: DINOv2 says what is a fish; a shallow branch adds motion and fine detail."""

import torch
from torch import Tensor, nn

from shoalwatch.core.frame import CHANNELS
from shoalwatch.models.backbone import REPOSITORY
from shoalwatch.training.methods import dinov2
from shoalwatch.training.methods.dense import FINE_TUNING, FROM_SCRATCH, DenseDetector
from shoalwatch.training.methods.detector import CELL
from shoalwatch.training.methods.method import BackboneFolder, Method, conv
from shoalwatch.training.options import optimiser_options

WIDTH = 64
DEPTH, TOKENS, RANK = 10, 448, 16
TAPS = 4, 6, 9
SPLIT = 3
"""Cells to the side of a token."""
MOTION_GAIN = 1.0
"""DINOv2 sees the frame plus this much of its difference from the background, so faint fish stand out."""


class General(DenseDetector):
    multiple = SPLIT * CELL
    pixels = TOKENS * multiple**2

    def __init__(self, classes: int, backbone: BackboneFolder) -> None:
        super().__init__(WIDTH, classes)
        self.detail = nn.Sequential(
            conv(CHANNELS, 16, stride=2), conv(16, 32, stride=2), conv(32, WIDTH, stride=2)
        )
        self.deepen = nn.Sequential(conv(WIDTH, WIDTH), conv(WIDTH, WIDTH))
        self.detail_to_tokens = nn.Sequential(
            nn.Conv2d(WIDTH, 96, SPLIT, SPLIT), nn.ReLU(), nn.Conv2d(96, dinov2.WIDTH, 1, bias=False)
        )
        nn.init.zeros_(self.detail_to_tokens[-1].weight)  # type: ignore[arg-type]
        self.backbone = dinov2.Dinov2(backbone, DEPTH, RANK)
        spreading = nn.Conv2d(192, WIDTH * SPLIT**2, 1)  # a token's cells start out alike, and learn sooner
        spreading.weight.data = spreading.weight.data[:WIDTH].repeat_interleave(SPLIT**2, 0)
        self.tokens_to_cells = nn.Sequential(
            conv(len(TAPS) * dinov2.WIDTH, 192, 1),
            conv(192, 192, groups=192),
            spreading,
            nn.PixelShuffle(SPLIT),
        )
        self.fuse = conv(WIDTH, WIDTH)
        self.refine = nn.Sequential(conv(WIDTH, WIDTH), conv(WIDTH, WIDTH))

    def features(self, planes: Tensor) -> Tensor:
        detail = self.detail(planes)
        detail = detail + self.deepen(detail)
        extra = self.detail_to_tokens(detail)
        vivid = planes[:, :3] + MOTION_GAIN / 3 * planes[:, 3:6]
        blocks = self.backbone(vivid * (64 / 255) + 128 / 255, extra)
        tokens = torch.cat([dinov2.normalised(blocks[tap]) for tap in TAPS], -1)
        meaning = self.tokens_to_cells(tokens.unflatten(1, extra.shape[2:]).permute(0, 3, 1, 2))
        cells = self.fuse(detail + meaning)
        return cells + self.refine(cells)


METHOD = Method(
    lambda classes, _, backbone: General(classes, backbone),
    {**optimiser_options(7e-4, 2), **FINE_TUNING},
    REPOSITORY,
    from_scratch={"rate": 2e-3, "batch": 6, **FROM_SCRATCH},
)
