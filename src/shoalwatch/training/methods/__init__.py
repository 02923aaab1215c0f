"""Every method that can be trained, by task and name."""

from collections.abc import Mapping
from typing import Any

from shoalwatch.core.errors import UsageError
from shoalwatch.core.threads import cores
from shoalwatch.training.job import TrainingJob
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
from shoalwatch.training.options import Hyperparameters, defaults, parse_settings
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
METHODS: dict[str, Mapping[str, Method[Any]]] = {
    "detector": DETECTORS,
    "species": SPECIES,
    "behaviour": BEHAVIOURS,
}
CPU_CORES_PER_GPU = 100


def method_for(job: TrainingJob) -> Method[Any]:
    methods = METHODS[job.task]
    if job.method not in methods:
        raise UsageError(f"There is no method {job.method}. Choose from {', '.join(methods)}.")
    return methods[job.method]


def settings_for(job: TrainingJob, scratch: bool = False) -> tuple[Hyperparameters, Hyperparameters]:
    """All of the settings, at a size that suits the budget; and those of them that the user gave."""
    method = method_for(job)
    given = parse_settings(method.options, job.settings or {})
    settings = defaults(method.options) | (method.from_scratch if scratch else {})
    if method.sizes:
        core_hours = job.budget_s / 3600 * (CPU_CORES_PER_GPU if best_device().type == "cuda" else cores())
        settings |= method.sizes[max(needed for needed in method.sizes if needed <= core_hours)]
        chosen = ", ".join(f"{name}={(settings | given)[name]}" for name in method.sizes[0])
        job.listener.say(f"The size for this budget: {chosen}.")
    return settings | method.presets.get(given.get("preset", ""), {}) | given, given
