"""`dinov2` and `motion`: frozen DINOv2 features under a linear layer, which is solved for in one step.

`motion` adds the measures of the last few seconds to those features.
"""

import torch
from torch import Tensor, nn

from shoalwatch.models.backbone import REPOSITORY
from shoalwatch.training.methods import dinov2
from shoalwatch.training.methods.classifier import ClassifierNetwork, Description, weighed
from shoalwatch.training.methods.method import BackboneFolder, Method
from shoalwatch.training.options import Option, fraction

TAPS = 3, 5, 7, 9, 11
"""Early blocks keep colour and markings, and late ones shape."""
ON_THE_FISH, ON_THE_SCENE = 0.18, 1.0
"""Patches are weighed by a bell of this share of the side. What is around a fish only tells the site."""


class LinearProbe(ClassifierNetwork):
    def __init__(self, classes: int, side: int, focus: float, backbone: BackboneFolder) -> None:
        super().__init__()
        self.focus = focus
        self.grid = round(side / dinov2.PATCH)
        self.side = self.grid * dinov2.PATCH
        self.backbone = dinov2.Dinov2(backbone, TAPS[-1] + 1, rank=1)  # its updates stay at zero
        self.head = nn.Linear(len(TAPS) * dinov2.WIDTH, classes)

    def describe(self, planes: Tensor) -> Description:
        blocks = self.backbone(planes, planes.new_zeros(1, 1, self.grid, self.grid))
        tokens = torch.cat([dinov2.normalised(blocks[tap]) for tap in TAPS], -1)
        maps = tokens.transpose(1, 2).unflatten(2, (self.grid, self.grid))
        bell = (-((torch.arange(self.grid) + 0.5) / self.grid - 0.5).square() / (2 * self.focus**2)).exp()
        focus = bell[:, None] * bell / bell.sum() ** 2
        embedding = (maps * focus).sum((2, 3))
        logits = self.head(embedding)
        best = logits.argmax(1)
        evidence = weighed(maps, self.head.weight[best]) + self.head.bias[best][:, None, None]
        return Description(logits, embedding, (evidence * focus).relu())


_LINEAR = {
    "side": Option(112, limits=(56, 448)),
    "penalty": Option(0.1, limits=(1e-6, 1e3), tuned=(0.003, 3)),
    "balance": Option("loss", ("loss", "smote", "none"), tuned=True),
}
METHOD = Method(
    lambda classes, settings, backbone: LinearProbe(classes, settings["side"], ON_THE_FISH, backbone),
    {**_LINEAR, "evenness": fraction(0.5, (0, 1))},
    REPOSITORY,
)
MOTION = Method(
    lambda classes, settings, backbone: LinearProbe(classes, settings["side"], ON_THE_SCENE, backbone),
    {
        **_LINEAR,
        "evenness": fraction(1),
        "measures": Option(True),
        "appearance": Option("auto", ("auto", 0.0, 0.1, 0.3, 1.0)),
    },
    REPOSITORY,
)
