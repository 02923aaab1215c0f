"""Every method that can be trained, by task and name."""

from typing import TypeVar

from shoalwatch.core.errors import UsageError
from shoalwatch.core.threads import cores
from shoalwatch.training.job import Job
from shoalwatch.training.methods import (
    capsule_mask_rcnn,
    ensemble,
    fast,
    fusion,
    general,
    mobilenet,
    probe,
    rfcn,
    shallow_cnn,
    shufflenet,
)
from shoalwatch.training.methods.classifier import ClassifierNetwork
from shoalwatch.training.methods.detector import DetectorNetwork
from shoalwatch.training.methods.method import Method
from shoalwatch.training.options import Hyperparameters, checked, defaults
from shoalwatch.training.trainer import best_device

DETECTORS: dict[str, Method[DetectorNetwork]] = {
    "general": general.METHOD,
    "fast": fast.METHOD,
    "rfcn": rfcn.METHOD,
    "capsule-mask-rcnn": capsule_mask_rcnn.METHOD,
}
SPECIES: dict[str, Method[ClassifierNetwork]] = {
    "dinov2": probe.METHOD,
    "mobilenet": mobilenet.METHOD,
    "shufflenet-se": shufflenet.METHOD,
    "fusion": fusion.METHOD,
}
BEHAVIOURS: dict[str, Method[ClassifierNetwork]] = {
    "motion": probe.MOTION,
    "ensemble": ensemble.METHOD,
    "shallow-cnn": shallow_cnn.METHOD,
}
CORES_IN_A_GPU = 100

M = TypeVar("M", bound=Method)


def method_named(methods: dict[str, M], name: str) -> M:
    if name not in methods:
        raise UsageError(f"There is no method {name}. Choose from {', '.join(methods)}.")
    return methods[name]


def settings_for(job: Job, method: Method, scratch: bool = False) -> tuple[Hyperparameters, Hyperparameters]:
    """All of the settings, at a size that suits the budget; and those of them that the user gave."""
    given = checked(method.options, job.settings or {})
    settings = defaults(method.options) | (method.from_scratch if scratch else {})
    if method.sizes:
        hours = job.budget_s / 3600 * (CORES_IN_A_GPU if best_device().type == "cuda" else cores())
        settings |= method.sizes[max(least for least in method.sizes if least <= hours)]
        chosen = ", ".join(f"{name}={(settings | given)[name]}" for name in method.sizes[0])
        job.listener.say(f"The size for this budget: {chosen}.")
    return settings | method.presets.get(given.get("preset", ""), {}) | given, given
