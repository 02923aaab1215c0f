"""What every network shares that gives one name to a whole picture."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.training.methods.method import Network, Signature
from shoalwatch.training.options import Option, optimiser_options
from shoalwatch.training.trainer import mixed_precision

TEACHER_SHARE, TEACHER_TEMPERATURE = 0.5, 2.0


class Batch(NamedTuple):
    pictures: Tensor
    """Batch x side x side x channels, uint8."""
    labels: Tensor
    costs: Tensor | None = None
    """What a mistake on each class weighs."""
    lesson: Tensor | None = None
    """A teacher's logits."""


class Description(NamedTuple):
    logits: Tensor
    embedding: Tensor
    heat: Tensor
    """Grad-CAM for the best class, worked out in closed form so that explaining needs no PyTorch."""


class ClassifierNetwork(Network):
    side: int
    channels = 3
    frozen_norms, use_ema = False, True

    def describe(self, planes: Tensor) -> Description:
        """Of batch x channels x side x side, from 0 to 1."""
        raise NotImplementedError

    def forward(self, pictures: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.describe(as_planes(pictures)))

    def signature(self) -> Signature:
        pictures = torch.zeros(1, self.side, self.side, self.channels, dtype=torch.uint8)
        return Signature({"pictures": pictures}, list(Description._fields))

    def loss(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.pictures.device):
            logits = self(batch.pictures)[0]
        return naming_loss(logits.float(), batch)

    def for_export(self, check: "ValidationBatch | None") -> "ClassifierNetwork":
        """The network to save. Without `check`, one of the same shape, from which to make the graph."""
        return self


@dataclass(frozen=True)
class ValidationBatch:
    """Pictures of groups that training does not see."""

    pictures: Tensor
    labels: Tensor

    @torch.no_grad()
    def logits(self, network: nn.Module) -> Tensor:
        return torch.cat([network.eval()(some)[0] for some in self.pictures.split(32)])

    def loss(self, network: nn.Module) -> float:
        return float(functional.cross_entropy(self.logits(network), self.labels))


class Pooled(ClassifierNetwork):
    """Feature maps, their mean, and a linear layer."""

    def __init__(self, maps: nn.Module, width: int, classes: int, side: int, dropout: float) -> None:
        super().__init__()
        self.maps, self.side = maps, side
        self.dropout, self.head = nn.Dropout(dropout), nn.Linear(width, classes)

    def prepared(self, planes: Tensor) -> Tensor:
        return planes

    def describe(self, planes: Tensor) -> Description:
        maps = self.maps(self.prepared(planes))
        embedding = maps.mean((2, 3))
        logits = self.head(self.dropout(embedding))
        return Description(logits, embedding, weighed(maps, self.head.weight[logits.argmax(1)]).relu())


def as_planes(pictures: Tensor) -> Tensor:
    return pictures.permute(0, 3, 1, 2).float() / 255


def weighed(maps: Tensor, slopes: Tensor) -> Tensor:
    """The sum of the maps, each times the slope of a logit against its mean."""
    return (maps * slopes[:, :, None, None]).sum(1)


def naming_loss(logits: Tensor, batch: Batch) -> Tensor:
    losses = functional.cross_entropy(logits, batch.labels, reduction="none")
    loss = (losses if batch.costs is None else losses * batch.costs[batch.labels]).mean()
    if batch.lesson is None:
        return loss
    ours, theirs = ((each / TEACHER_TEMPERATURE).log_softmax(1) for each in (logits, batch.lesson))
    divergence = functional.kl_div(ours, theirs, reduction="batchmean", log_target=True)
    return (1 - TEACHER_SHARE) * loss + TEACHER_SHARE * TEACHER_TEMPERATURE**2 * divergence


def soft_vote(logits: Tensor, weights: Tensor | None = None) -> Tensor:
    """From members x batch x classes, logits whose softmax is the mean of the members' softmax.

    They keep the members' mean level, which is lower for a picture unlike any in training.
    """
    shares = logits.softmax(2)
    mean = shares.mean(0) if weights is None else (shares * weights[:, None, None]).sum(0)
    return mean.clamp(min=1e-30).log() + logits.logsumexp(2, keepdim=True).mean(0)


def fine_tuning(side: int, rate: float, batch: int, epochs: int, least_side: int = 32) -> dict[str, Option]:
    return {
        "side": Option(side, limits=(least_side, 512)),
        **optimiser_options(rate, batch, (16, 128)),
        "epochs": Option(epochs, limits=(1, 10_000), tuned=(5, 40)),
        "balance": Option("resample", ("resample", "loss", "none")),
    }
