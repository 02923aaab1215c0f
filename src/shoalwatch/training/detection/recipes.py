"""From a detector's settings to its first weights, its trainer's configuration and its batches."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from shoalwatch.core.frame import Size, size_with_area
from shoalwatch.core.threads import cores
from shoalwatch.models.card import SHIPPED, WEIGHTS
from shoalwatch.training.detection.augment import AugmentationConfig, Augmenter
from shoalwatch.training.detection.batches import batches, echoed, with_teacher
from shoalwatch.training.detection.cutouts import Sprites, cut_out, drawn_fish
from shoalwatch.training.detection.examples import Example
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.detector import Batch, DetectorNetwork
from shoalwatch.training.methods.method import BackboneFolder
from shoalwatch.training.options import Hyperparameters, defaults
from shoalwatch.training.trainer import TrainerConfig, best_device

DENSE_CROPS = [(384, 288), (384, 384), (288, 384), (480, 288)]
DENSE_FRAMES = [(672, 384), (672, 384), (576, 480), (384, 576), (960, 576)]
"""A CPU trains on crops, for more steps, and a GPU on whole frames. Multiples of 96 suit both networks."""
GPU_BATCH_FACTOR = 8
"""A GPU's batch is this many times the CPU's."""
MAX_DRAWN_FISH = 400


def shipped_network(
    method: str, classes: int, backbone: BackboneFolder, models: Path = SHIPPED
) -> DenseDetector:
    """A network with the shipped weights. Every class starts out as the shipped `fish`."""
    network = DETECTORS[method].build(classes, defaults(DETECTORS[method].options), backbone)
    assert isinstance(network, DenseDetector)
    weights = load_file(models / method / WEIGHTS)
    for name in "score.weight", "score.bias":
        weights[name] = weights[name].repeat_interleave(classes, 0)
    network.load_state_dict(weights)
    return network


def trainer_config(method: str, settings: Hyperparameters, scratch: bool) -> TrainerConfig:
    frozen_norms = not scratch or (method == "rfcn" and settings["imagenet"])
    return TrainerConfig(
        settings["rate"], settings["weight_decay"], frozen_norms, sgd=settings.get("optimiser") == "sgd"
    )


def batch_shapes(network: DetectorNetwork, count: int, scratch: bool, gpu: bool) -> list[tuple[int, Size]]:
    """The numbers and sizes of pictures that a batch may have."""
    count *= GPU_BATCH_FACTOR if gpu else 1
    if not isinstance(network, DenseDetector):
        aspects = (5, 3), (4, 3), (1, 1)
        return [(count, size_with_area(each, 0.55 * network.pixels, network.multiple)) for each in aspects]
    if gpu:
        return [(round(count * math.prod(DENSE_FRAMES[0]) / math.prod(size)), size) for size in DENSE_FRAMES]
    return [(count, size) for size in (DENSE_CROPS if scratch else DENSE_CROPS[:2])]


class BatchLoader:
    """Makes endless batches on the best device. On a CPU, no core can be spared to make them in parallel."""

    def __init__(
        self,
        examples: list[Example],
        classes: int,
        scratch: bool,
        settings: Hyperparameters,
        objects: Sequence[np.ndarray] = (),
    ) -> None:
        """`objects` are RGBA pictures of anything but fish, to be pasted as distractors."""
        rng, self.examples, self.scratch = np.random.default_rng(0), examples, scratch
        config = _augmentation(settings)
        pasting = config.crowds > 0 or config.tanks > 0
        drawn = min(100 + len(examples) // 5, MAX_DRAWN_FISH) * (
            pasting and config.drawn > 0 and classes == 1
        )
        self.sprites = Sprites(
            cutouts=cut_out(examples, rng) if pasting else [],
            drawn=drawn_fish(drawn, False, rng),
            drawn_overhead=drawn_fish(drawn // 2, True, rng),
            objects=list(objects),
        )

    def stream(
        self,
        network: DetectorNetwork,
        settings: Hyperparameters,
        seed: int,
        teacher: DenseDetector | None = None,
    ) -> Iterator[Batch]:
        device = best_device()
        gpu = device.type == "cuda"
        augmenter = Augmenter(self.examples, network.pixels, _augmentation(settings), self.sprites)
        shapes = batch_shapes(network, settings["batch"], self.scratch, gpu)
        workers = max(cores() - 2, 1) if gpu else 0
        made = batches(augmenter, shapes, seed, workers, network.channels, "masks" in settings)
        stream: Iterator[Batch] = (batch.to(device) for batch in made)
        if teacher:
            return echoed(with_teacher(stream, teacher, device), 4)
        return echoed(stream, 2) if gpu else stream


def _augmentation(settings: Hyperparameters) -> AugmentationConfig:
    names = {each.name for each in fields(AugmentationConfig)}
    return AugmentationConfig(**{name: value for name, value in settings.items() if name in names})
