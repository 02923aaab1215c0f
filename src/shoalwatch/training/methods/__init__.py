"""The kinds of detector that can be trained, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file

from shoalwatch.core.errors import UsageError
from shoalwatch.models.backbone import REPOSITORY, backbone_file
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.fast import Fast
from shoalwatch.training.methods.general import General

Folder = str | Path | None


@dataclass(frozen=True)
class Method:
    build: Callable[[int, bool, Folder], DenseDetector]
    """From the number of classes, whether training is from scratch, and the backbone's folder."""
    backbone: str | None
    """The published weights that it needs at inference. One that needs none is quantised whole."""
    teacher: str | None
    """The shipped model that it learns from, when trained from scratch."""
    scratch_rate: float
    adapting_rate: float


METHODS = {
    "general": Method(
        lambda classes, _, folder: General(classes, load_file(backbone_file(folder))),
        REPOSITORY,
        None,
        2e-3,
        5e-4,
    ),
    "fast": Method(lambda classes, scratch, _: Fast(classes, imagenet=scratch), None, "general", 2e-3, 5e-4),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise UsageError(f"There is no method {name}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
