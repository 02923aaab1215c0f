"""What every method provides."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import timm
import torch
from torch import Tensor, nn

from shoalwatch.core.errors import ModelError
from shoalwatch.models.backbone import configure_hub
from shoalwatch.models.detector import IMAGENET_MEAN, IMAGENET_STD
from shoalwatch.training.options import Hyperparameters, Option
from shoalwatch.training.trainer import TrainableModule

BackboneFolder = str | Path | None


@dataclass(frozen=True)
class Signature:
    """A network's graph, seen from outside."""

    inputs: dict[str, Tensor]
    """An example of each."""
    outputs: list[str]
    multiple: int | None = None
    """If given, the first input may have any height and width that are multiples of it."""


class Network(TrainableModule):
    def signature(self) -> Signature:
        raise NotImplementedError


N = TypeVar("N", bound=Network, covariant=True)


@dataclass(frozen=True)
class Method(Generic[N]):
    build: Callable[[int, Hyperparameters, BackboneFolder], N]
    """From the number of classes, the settings, and the folder of the DINOv2 weights."""
    options: dict[str, Option]
    backbone: str | None = None
    """The published weights that it needs at inference, besides its own."""
    from_scratch: Hyperparameters = field(default_factory=dict)
    """Other defaults for `--scratch`, if it usually starts from the shipped model of its name."""
    sizes: dict[float, Hyperparameters] = field(default_factory=dict)
    """Other defaults, by the least training that each is worth, in hours of one core."""
    presets: dict[str, Hyperparameters] = field(default_factory=dict)
    """Other defaults, by the value of the setting `preset`."""
    teacher: str | None = None
    """The shipped model that it learns from, when trained from scratch."""
    quantised: bool = False


def timm_model(name: str, imagenet: bool, **options: Any) -> Any:
    """A published network from timm, with or without its ImageNet weights."""
    configure_hub()
    try:
        return timm.create_model(name, pretrained=imagenet, **options)
    except Exception as error:  # the hub's client raises a dozen kinds, and the remedy is the same
        raise ModelError(
            f"The ImageNet weights timm/{name} are not on this computer and could not be downloaded "
            f"({type(error).__name__}). Go online and try again, or do without: --set imagenet=off"
        ) from error


def normalise_rgb(
    rgb: Tensor, mean: tuple[float, ...] = IMAGENET_MEAN, std: tuple[float, ...] = IMAGENET_STD
) -> Tensor:
    """From 0 to 1, to what a published network expects."""
    centre, spread = (torch.tensor(values, device=rgb.device).view(1, -1, 1, 1) for values in (mean, std))
    return (rgb - centre) / spread


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def with_input_channels(first: nn.Conv2d, channels: int) -> nn.Conv2d:
    """A first layer that takes more channels than RGB. The new ones start with no effect."""
    rows, columns = first.kernel_size
    wide = nn.Conv2d(channels, first.out_channels, (rows, columns), first.stride[0], rows // 2, bias=False)
    wide.weight.data.zero_()[:, :3] = first.weight.data
    wide.bias = first.bias
    return wide
