"""`dinov2` and `motion`: frozen DINOv2 features under a linear layer, which is solved for in one step.

`motion` adds the measures of the last few seconds to those features.
"""

import torch
from torch import Tensor, nn

from shoalwatch.models.backbone import REPOSITORY
from shoalwatch.training.methods import dinov2
from shoalwatch.training.methods.classifier import ClassifierNetwork, NetworkOutputs, weighted_sum
from shoalwatch.training.methods.method import BackboneFolder, Method
from shoalwatch.training.options import Option, fraction

FEATURE_BLOCKS = 3, 5, 7, 9, 11
"""Early blocks keep colour and markings, and late ones shape."""
FISH_SIGMA, SCENE_SIGMA = 0.18, 1.0
"""Patches are pooled by a Gaussian of this share of the side. What is around a fish only tells the site."""


class LinearProbe(ClassifierNetwork):
    def __init__(
        self, classes: int, side: int, sigma: float, backbone: BackboneFolder, rank: int = 1
    ) -> None:
        """`rank` is that of the backbone's updates, which stay at zero unless it is trained by descent."""
        super().__init__()
        self.sigma = sigma
        self.grid = round(side / dinov2.PATCH)
        self.side = self.grid * dinov2.PATCH
        self.backbone = dinov2.Dinov2(backbone, FEATURE_BLOCKS[-1] + 1, rank)
        self.head = nn.Linear(len(FEATURE_BLOCKS) * dinov2.WIDTH, classes)

    def classify(self, inputs: Tensor) -> NetworkOutputs:
        blocks = self.backbone(inputs, inputs.new_zeros(1, 1, self.grid, self.grid))
        tokens = torch.cat([dinov2.normalised(blocks[block]) for block in FEATURE_BLOCKS], -1)
        maps = tokens.transpose(1, 2).unflatten(2, (self.grid, self.grid))
        offsets = (torch.arange(self.grid, device=inputs.device) + 0.5) / self.grid - 0.5
        gaussian = (-offsets.square() / (2 * self.sigma**2)).exp()
        pooling = gaussian[:, None] * gaussian / gaussian.sum() ** 2
        embedding = (maps * pooling).sum((2, 3))
        logits = self.head(embedding)
        best = logits.argmax(1)
        evidence = weighted_sum(maps, self.head.weight[best]) + self.head.bias[best][:, None, None]
        return NetworkOutputs(logits, embedding, (evidence * pooling).relu())


_LINEAR = {
    "side": Option(112, limits=(56, 448)),
    "penalty": Option(0.1, limits=(1e-6, 1e3), tuned=(0.003, 3)),
    "balance": Option("loss", ("loss", "smote", "none"), tuned=True),
}
METHOD = Method(
    lambda classes, settings, backbone: LinearProbe(classes, settings["side"], FISH_SIGMA, backbone),
    {**_LINEAR, "evenness": fraction(0.5, (0, 1))},
    REPOSITORY,
)
MOTION = Method(
    lambda classes, settings, backbone: LinearProbe(classes, settings["side"], SCENE_SIGMA, backbone),
    {
        **_LINEAR,
        "evenness": fraction(1),
        "measures": Option(True),
        "appearance": Option("auto", ("auto", 0.0, 0.1, 0.3, 1.0)),
    },
    REPOSITORY,
)
