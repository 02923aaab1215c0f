"""`dinov2` and `motion`: frozen DINOv2 features under a linear layer, which is solved for in one step.

`motion` adds the measures of the last few seconds to those features.
"""

import numpy as np
import torch
from torch import Tensor, nn

from shoalwatch.models.backbone import REPOSITORY
from shoalwatch.training.methods import dinov2
from shoalwatch.training.methods.classifier import ClassifierNetwork, NetworkOutputs
from shoalwatch.training.methods.method import BackboneFolder, Method
from shoalwatch.training.options import Option, fraction

EARLY_BLOCKS, LATE_BLOCKS = (3, 5, 7), (9, 11)
"""Early blocks keep colour and markings, and late ones shape."""
FEATURE_BLOCKS = EARLY_BLOCKS + LATE_BLOCKS
MARKINGS_WEIGHTS = 0.0, 0.5, 1.0


class LinearProbe(ClassifierNetwork):
    """Of a whole scene. Its embedding is the mean of the patches."""

    sigma = 1.0
    """Patches are pooled by a Gaussian of this share of the side."""
    feature_blocks = np.repeat(FEATURE_BLOCKS, dinov2.WIDTH)
    """The block that each number of the embedding comes from."""

    def __init__(self, classes: int, side: int, backbone: BackboneFolder) -> None:
        super().__init__()
        self.grid = round(side / dinov2.PATCH)
        self.side = self.grid * dinov2.PATCH
        self.backbone = dinov2.Dinov2(backbone, FEATURE_BLOCKS[-1] + 1, rank=1)  # its updates stay at zero
        self.head = nn.Linear(len(self.feature_blocks), classes)

    def patch_features(self, tokens: Tensor, pooling: Tensor) -> Tensor:
        """What is pooled into the embedding. `tokens` begin with the class token."""
        return tokens[:, 1:]

    def classify(self, inputs: Tensor) -> NetworkOutputs:
        blocks = self.backbone(inputs, inputs.new_zeros(1, 1, self.grid, self.grid), class_token=True)
        tokens = torch.cat([dinov2.normalised(blocks[block]) for block in FEATURE_BLOCKS], -1)
        offsets = (torch.arange(self.grid, device=inputs.device) + 0.5) / self.grid - 0.5
        gaussian = (-offsets.square() / (2 * self.sigma**2)).softmax(0)
        pooling = (gaussian[:, None] * gaussian).view(1, 1, -1)
        features = self.patch_features(tokens, pooling)
        embedding = (pooling @ features)[:, 0]
        logits = self.head(embedding)
        best = logits.argmax(1)
        evidence = (features @ self.head.weight[best][..., None])[..., 0] + self.head.bias[best][:, None]
        return NetworkOutputs(logits, embedding, (evidence * pooling[0]).relu().unflatten(1, (self.grid, -1)))


class FishProbe(LinearProbe):
    """Its embedding also has the patches' standard deviation, which shows markings, and the class token."""

    sigma = 0.18  # what is around a fish only tells the site
    feature_blocks = np.repeat([*FEATURE_BLOCKS, *FEATURE_BLOCKS, FEATURE_BLOCKS[-1]], dinov2.WIDTH)

    def patch_features(self, tokens: Tensor, pooling: Tensor) -> Tensor:
        patches, class_token = tokens[:, 1:], tokens[:, :1, -dinov2.WIDTH :]
        squares = (patches - pooling @ patches).square()
        deviations = squares / (pooling @ squares + 1e-6).sqrt()
        return torch.cat([patches, deviations, class_token.expand(-1, self.grid**2, -1)], -1)


_LINEAR = {
    "side": Option(112, limits=(56, 448)),
    "penalty": Option(0.1, limits=(1e-6, 1e3), tuned=(0.003, 3)),
    "balance": Option("loss", ("loss", "smote", "none"), tuned=True),
}
METHOD = Method(
    lambda classes, settings, backbone: FishProbe(classes, settings["side"], backbone),
    {
        **_LINEAR,
        "side": Option(168, limits=(56, 448)),
        "evenness": fraction(0.5, (0, 1)),
        "markings": Option("auto", ("auto", *MARKINGS_WEIGHTS)),
    },
    REPOSITORY,
)
MOTION = Method(
    lambda classes, settings, backbone: LinearProbe(classes, settings["side"], backbone),
    {
        **_LINEAR,
        "evenness": fraction(1),
        "measures": Option(True),
        "appearance": Option("auto", ("auto", 0.0, 0.1, 0.3, 1.0)),
    },
    REPOSITORY,
)
