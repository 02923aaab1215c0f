"""`fusion`: the classifier of Helmud et al. EfficientNet-B0 beside InceptionV3, and a vote of snapshots.

Only the top third of each backbone ever learns, so the snapshots share the rest.
"""

import copy
import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.training.methods.classifier import (
    ClassifierNetwork,
    NetworkOutputs,
    ValidationBatch,
    fine_tuning_options,
    soft_vote,
    weighted_sum,
)
from shoalwatch.training.methods.method import Method, normalise_rgb, timm_model
from shoalwatch.training.options import Hyperparameters, Option, fraction

EFFICIENTNET, INCEPTION = "efficientnet_b0.ra_in1k", "inception_v3.tv_in1k"
HEAD_PHASE = 1 / 3
"""The share of training in which only the head learns."""
CYCLES = 4
HIGH, LOW = 0.1, 0.001
"""The second phase's rates, as shares of the first's."""


class Top(nn.Module):
    def __init__(self, trunks: list[nn.Module], width: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.trunks, self.dropout = nn.ModuleList(trunks), nn.Dropout(dropout)
        self.hidden, self.head = nn.Linear(width, 512), nn.Linear(512, classes)

    def forward(self, middles: list[Tensor]) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Logits, the hidden layer, and each backbone's last maps."""
        maps = [top(middle) for top, middle in zip(self.trunks, middles, strict=True)]
        hidden = self.hidden(self.dropout(torch.cat([each.mean((2, 3)) for each in maps], 1))).relu()
        return self.head(self.dropout(hidden)), hidden, maps

    def heatmap(self, hidden: Tensor, maps: list[Tensor], best: Tensor) -> Tensor:
        gradients = (self.head.weight[best] * (hidden > 0)) @ self.hidden.weight
        first, second = map(weighted_sum, maps, gradients.split([each.shape[1] for each in maps], 1))
        return first + functional.interpolate(second[:, None], first.shape[1:], mode="bilinear")[:, 0]


class Fusion(ClassifierNetwork):
    def __init__(self, bottoms: nn.ModuleList, tops: list[Top], side: int) -> None:
        super().__init__()
        self.bottoms, self.tops, self.side = bottoms, nn.ModuleList(tops), side

    def classify(self, inputs: Tensor) -> NetworkOutputs:
        normalised = normalise_rgb(inputs), normalise_rgb(inputs, (0.5,), (0.5,))
        middles = [bottom(own) for bottom, own in zip(self.bottoms, normalised, strict=True)]
        logits, hidden, maps = zip(*(top(middles) for top in self.tops), strict=True)
        voted = soft_vote(torch.stack(logits))
        heatmaps = [
            top.heatmap(*own, voted.argmax(1))  # type: ignore[operator]
            for top, *own in zip(self.tops, hidden, maps, strict=True)
        ]
        return NetworkOutputs(voted, hidden[0], torch.stack(heatmaps).mean(0).relu())


class FusionInTraining(Fusion):
    use_ema = False
    taken: Tensor

    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        first, second = (timm_model(name, settings["imagenet"]) for name in (EFFICIENTNET, INCEPTION))
        stages = [*second.children()][:-3]
        bottoms = [nn.Sequential(first.conv_stem, first.bn1, *first.blocks[:5]), nn.Sequential(*stages[:-4])]
        trunks: list[nn.Module] = [
            nn.Sequential(*first.blocks[5:], first.conv_head, first.bn2),
            nn.Sequential(*stages[-4:]),
        ]
        top = Top(trunks, first.num_features + second.num_features, classes, settings["dropout"])
        super().__init__(nn.ModuleList(bottoms).requires_grad_(False), [top], settings["side"])
        self.snapshots = nn.ModuleList(copy.deepcopy(top) for _ in range(CYCLES - 1)).requires_grad_(False)
        self.register_buffer("taken", torch.tensor(0))
        self.voters, self.frozen_norms = settings["snapshots"], settings["imagenet"]

    def lr_schedule(self, progress: float) -> float:
        cycles = (progress - HEAD_PHASE) / (1 - HEAD_PHASE) * CYCLES
        self.tops[0].get_submodule("trunks").requires_grad_(cycles >= 0)
        if cycles < 0:
            return 1.0
        while self.taken < min(int(cycles), CYCLES - 1):
            self.snapshots[int(self.taken)].load_state_dict(self.tops[0].state_dict())
            self.taken += 1
        return LOW + (HIGH - LOW) * (1 + math.cos(math.pi * (cycles % 1))) / 2

    def for_export(self, val: ValidationBatch | None) -> Fusion:
        """The best snapshots by their loss. The last cycle's is the network as it stands."""
        if val:
            self.lr_schedule(1)
        tops: list = [self.tops[0], *reversed(self.snapshots)]
        if val:
            tops.sort(key=lambda top: val.loss(Fusion(self.bottoms, [top], self.side)))
        return Fusion(self.bottoms, tops[: self.voters], self.side)


METHOD = Method(
    lambda classes, settings, _: FusionInTraining(classes, settings),
    {
        **fine_tuning_options(160, 1e-3, 32, 30, min_side=75),
        "weight_decay": fraction(0),
        "dropout": fraction(0.3, (0, 0.6)),
        "snapshots": Option(3, limits=(1, CYCLES)),
        "imagenet": Option(True),
    },
)
