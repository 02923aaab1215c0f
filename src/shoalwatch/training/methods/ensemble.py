"""`ensemble`: the classifier of Samhitha and Subhashini. Three networks, and a weighted vote."""

from functools import cache
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.vgg import make_layers

from shoalwatch.core.errors import ModelError
from shoalwatch.training.methods.classifier import (
    Batch,
    ClassifierNetwork,
    NetworkOutputs,
    PooledClassifier,
    ValidationBatch,
    classification_loss,
    fine_tuning_options,
    soft_vote,
    to_nchw,
)
from shoalwatch.training.methods.fusion import EFFICIENTNET
from shoalwatch.training.methods.method import Method, normalise_rgb, timm_model, with_input_channels
from shoalwatch.training.options import Hyperparameters, Option, fraction
from shoalwatch.training.tuning.searches import miwo

MEMBERS = "vgg", "densenet", "efficientnet"
TIE_BREAK = 0.01
WEIGHT_SEARCH_TRIALS = 200


class Ensemble(ClassifierNetwork):
    weights: Tensor

    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.side, self.channels, self.vote = settings["side"], 3 + settings["flow"], settings["vote"]
        dense, efficient = (
            timm_model(name, settings["imagenet"]) for name in ("densenet121.tv_in1k", EFFICIENTNET)
        )
        efficient = nn.Sequential(
            efficient.conv_stem, efficient.bn1, efficient.blocks, efficient.conv_head, efficient.bn2
        )
        self.members, self._lr_multipliers = (
            nn.ModuleDict(),
            {name: settings[f"{name}_pace"] for name in MEMBERS},
        )
        for name, maps, width in zip(
            MEMBERS,
            (shallow_vgg(settings["vgg_imagenet"]), dense.features, efficient),
            (256, 1024, 1280),
            strict=True,
        ):
            maps[0] = with_input_channels(cast(nn.Conv2d, maps[0]), self.channels)
            self.members[name] = PooledClassifier(
                maps, width, classes, self.side, settings[f"{name}_dropout"]
            )
        self.fused = nn.Linear(256 + 1024 + 1280, classes)
        self.register_buffer("weights", torch.full((3,), 1 / 3))

    def lr_multiplier(self, name: str) -> float:
        return self._lr_multipliers.get(name.split(".")[1], 1.0)

    def member_outputs(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each member's logits, their features side by side, and the last one's heat."""
        inputs = (
            torch.cat([normalise_rgb(inputs[:, :3]), 4 * inputs[:, 3:]], 1)
            if self.channels > 3
            else normalise_rgb(inputs)
        )
        logits, embeddings, heatmaps = zip(
            *(cast(PooledClassifier, member).classify(inputs) for member in self.members.values()),
            strict=True,
        )
        return torch.stack(logits), torch.cat(embeddings, 1), heatmaps[-1]

    def combine(self, logits: Tensor, weights: Tensor) -> Tensor:
        return soft_vote(logits, weights) if self.vote == "soft" else hard_vote(logits, weights)

    def classify(self, inputs: Tensor) -> NetworkOutputs:
        logits, embedding, heatmap = self.member_outputs(inputs)
        return NetworkOutputs(
            self.fused(embedding) if self.vote == "fused" else self.combine(logits, self.weights),
            embedding,
            heatmap,
        )

    def loss(self, batch: Batch) -> Tensor:
        """Each member learns on its own, from the same batches."""
        logits, embedding, _ = self.member_outputs(to_nchw(batch.images))
        heads = [*logits, self.fused(embedding.detach())] if self.vote == "fused" else [*logits]
        return torch.stack([classification_loss(each, batch) for each in heads]).sum()

    @torch.no_grad()
    def for_export(self, val: ValidationBatch | None) -> "Ensemble":
        """The vote's weights are searched for by MIWO on held-out pictures. Equal ones win a tie."""
        if val:
            logits = torch.cat(
                [self.eval().member_outputs(to_nchw(chunk))[0] for chunk in val.images.split(32)], 1
            )
            search, tried = miwo(np.random.default_rng(0), 3, WEIGHT_SEARCH_TRIALS), [self.weights]

            def error(weights: Tensor) -> float:
                return float((self.combine(logits, weights).argmax(1) != val.labels).float().mean())

            points = next(search)
            while len(tried) < WEIGHT_SEARCH_TRIALS:
                tried += [self.weights.new_tensor((point + 1e-3) / (point + 1e-3).sum()) for point in points]
                points = search.send(np.array([*map(error, tried[-len(points) :])]))
            self.weights.copy_(min(tried, key=error))
        return self


def hard_vote(logits: Tensor, weights: Tensor) -> Tensor:
    """The logarithm of each class's share of the votes. The mean probability breaks ties."""
    votes = functional.one_hot(logits.argmax(2), logits.shape[2]).to(logits) * weights[:, None, None]
    return (votes.sum(0) + TIE_BREAK * logits.softmax(2).mean(0) + 1e-6).log()


def shallow_vgg(imagenet: bool) -> nn.Sequential:
    """VGG-19's first seven convolutions and two pools."""
    layers = make_layers([64, 64, "M", 128, 128, "M", 256, 256, 256])
    for layer in layers:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    if imagenet:
        layers.load_state_dict(_imagenet_vgg())
    return layers


@cache
def _imagenet_vgg() -> dict[str, Tensor]:
    return timm_model("vgg19.tv_in1k", True).features[:16].state_dict()


def vgg_weights_available() -> bool:
    try:
        return bool(_imagenet_vgg())
    except ModelError:
        return False


METHOD = Method(
    lambda classes, settings, _: Ensemble(classes, settings),
    {
        **fine_tuning_options(256, 5e-4, 16, 30),
        **{f"{name}_pace": Option(1.0, limits=(0, 100), tuned=(0.2, 3)) for name in MEMBERS},
        **{f"{name}_dropout": fraction(0.5 if name == "vgg" else 0.2, (0, 0.6)) for name in MEMBERS},
        "vote": Option("hard", ("hard", "soft", "fused")),
        "flow": Option(False),
        "imagenet": Option(True),
        "vgg_imagenet": Option(True),
    },
    sizes={0: {"side": 64}, 2: {"side": 128}, 8: {"side": 256}},
)
