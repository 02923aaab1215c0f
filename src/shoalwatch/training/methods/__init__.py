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
    cpu_batch: int
    """Pictures in a step from scratch on a CPU. Adapting takes a third as many, for more steps."""


def _general(classes: int, scratch: bool, backbone: Folder) -> General:
    return General(classes, load_file(backbone_file(backbone)))


def _fast(classes: int, scratch: bool, backbone: Folder) -> Fast:
    return Fast(classes, imagenet=scratch)


METHODS = {
    "general": Method(_general, REPOSITORY, None, scratch_rate=2e-3, adapting_rate=7e-4, cpu_batch=6),
    "fast": Method(_fast, None, "general", scratch_rate=1.2e-3, adapting_rate=4e-4, cpu_batch=9),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise UsageError(f"There is no method {name}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
