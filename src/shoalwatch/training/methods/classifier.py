"""What every image classifier shares: its inputs, outputs, loss and settings."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.training.methods.method import Network, Signature
from shoalwatch.training.options import Option, optimiser_options
from shoalwatch.training.trainer import mixed_precision

DISTILLATION_WEIGHT, DISTILLATION_TEMPERATURE = 0.5, 2.0


class Batch(NamedTuple):
    images: Tensor
    """Batch x side x side x channels, uint8."""
    labels: Tensor
    class_weights: Tensor | None = None
    teacher_logits: Tensor | None = None


class NetworkOutputs(NamedTuple):
    logits: Tensor
    embedding: Tensor
    heatmap: Tensor
    """Grad-CAM for the best class, worked out in closed form so that explaining needs no PyTorch."""


class ClassifierNetwork(Network):
    side: int
    channels = 3
    frozen_norms, use_ema = False, True

    def classify(self, inputs: Tensor) -> NetworkOutputs:
        """Of batch x channels x side x side, from 0 to 1."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.classify(to_nchw(images)))

    def signature(self) -> Signature:
        images = torch.zeros(1, self.side, self.side, self.channels, dtype=torch.uint8)
        return Signature({"images": images}, list(NetworkOutputs._fields))

    def loss(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.images.device):
            logits = self(batch.images)[0]
        return classification_loss(logits.float(), batch)

    def for_export(self, val: "ValidationBatch | None") -> "ClassifierNetwork":
        """The network to save. Without `val`, one of the same shape, from which to make the graph."""
        return self


@dataclass(frozen=True)
class ValidationBatch:
    """Pictures of groups that training does not see."""

    images: Tensor
    labels: Tensor

    @torch.no_grad()
    def logits(self, network: nn.Module) -> Tensor:
        return torch.cat([network.eval()(chunk)[0] for chunk in self.images.split(32)])

    def loss(self, network: nn.Module) -> float:
        return float(functional.cross_entropy(self.logits(network), self.labels))


class PooledClassifier(ClassifierNetwork):
    """Feature maps, their mean, and a linear layer."""

    def __init__(self, maps: nn.Module, width: int, classes: int, side: int, dropout: float) -> None:
        super().__init__()
        self.maps, self.side = maps, side
        self.dropout, self.head = nn.Dropout(dropout), nn.Linear(width, classes)

    def preprocess(self, inputs: Tensor) -> Tensor:
        return inputs

    def classify(self, inputs: Tensor) -> NetworkOutputs:
        maps = self.maps(self.preprocess(inputs))
        embedding = maps.mean((2, 3))
        logits = self.head(self.dropout(embedding))
        return NetworkOutputs(
            logits, embedding, weighted_sum(maps, self.head.weight[logits.argmax(1)]).relu()
        )


def to_nchw(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float() / 255


def weighted_sum(maps: Tensor, gradients: Tensor) -> Tensor:
    """The sum of the maps, each times the slope of a logit against its mean."""
    return (maps * gradients[:, :, None, None]).sum(1)


def classification_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy, with distillation if the batch has a teacher's logits."""
    losses = functional.cross_entropy(logits, batch.labels, reduction="none")
    if batch.class_weights is not None:
        losses = losses * batch.class_weights[batch.labels]
    loss = losses.mean()
    if batch.teacher_logits is None:
        return loss
    student, teacher = (
        (each / DISTILLATION_TEMPERATURE).log_softmax(1) for each in (logits, batch.teacher_logits)
    )
    divergence = functional.kl_div(student, teacher, reduction="batchmean", log_target=True)
    return (1 - DISTILLATION_WEIGHT) * loss + DISTILLATION_WEIGHT * DISTILLATION_TEMPERATURE**2 * divergence


def soft_vote(logits: Tensor, weights: Tensor | None = None) -> Tensor:
    """From members x batch x classes, logits whose softmax is the mean of the members' softmax.

    They keep the members' mean level, which is lower for a picture unlike any in training.
    """
    shares = logits.softmax(2)
    mean = shares.mean(0) if weights is None else (shares * weights[:, None, None]).sum(0)
    return mean.clamp(min=1e-30).log() + logits.logsumexp(2, keepdim=True).mean(0)


def fine_tuning_options(
    side: int, rate: float, batch: int, epochs: int, min_side: int = 32
) -> dict[str, Option]:
    return {
        "side": Option(side, limits=(min_side, 512)),
        **optimiser_options(rate, batch, (16, 128)),
        "epochs": Option(epochs, limits=(1, 10_000), tuned=(5, 40)),
        "balance": Option("resample", ("resample", "loss", "none")),
        "augmentation": Option(1.0, limits=(0, 3)),
    }
