"""From a detector's settings to its first weights, its schedule and its stream of pictures."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np
from safetensors.torch import load_file

from shoalwatch.core.frame import Size, size_with_area
from shoalwatch.core.threads import cores
from shoalwatch.models.card import SHIPPED, WEIGHTS
from shoalwatch.training.detection.augment import Augmenter, Variety
from shoalwatch.training.detection.batches import batches, echoed, taught
from shoalwatch.training.detection.cutouts import cut_out, drawn
from shoalwatch.training.detection.examples import Example
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.methods.detector import Batch, DetectorNetwork
from shoalwatch.training.methods.method import Folder
from shoalwatch.training.options import Hyperparameters, defaults
from shoalwatch.training.trainer import Schedule, best_device

DENSE_SIZES = [(384, 288), (288, 384), (384, 384), (480, 288)]
"""Multiples of 96, which suit both dense networks, so that one can teach the other."""
GPU_BATCHES = 8
"""A GPU's batch is this many times the CPU's."""


def shipped_network(method: str, classes: int, backbone: Folder) -> DenseDetector:
    """A network with the shipped weights. Every class starts out as the shipped `fish`."""
    network = DETECTORS[method].build(classes, defaults(DETECTORS[method].options), backbone)
    assert isinstance(network, DenseDetector)
    weights = load_file(SHIPPED / method / WEIGHTS)
    for name in "score.weight", "score.bias":
        weights[name] = weights[name].repeat_interleave(classes, 0)
    network.load_state_dict(weights)
    return network


def schedule_for(method: str, settings: Hyperparameters, scratch: bool) -> Schedule:
    frozen_norms = not scratch or (method == "rfcn" and settings["imagenet"])
    return Schedule(
        settings["rate"], settings["weight_decay"], frozen_norms, sgd=settings.get("optimiser") == "sgd"
    )


def picture_sizes(network: DetectorNetwork, scratch: bool) -> list[Size]:
    """Pieces of a frame, about half its area: more steps for the same work."""
    if isinstance(network, DenseDetector):
        return DENSE_SIZES if scratch else DENSE_SIZES[::2]
    return [
        size_with_area(shape, 0.55 * network.pixels, network.multiple) for shape in ((5, 3), (4, 3), (1, 1))
    ]


class Feeder:
    """Makes endless batches on the best device. On a CPU, no core can be spared to make them in parallel."""

    def __init__(
        self, examples: list[Example], classes: int, scratch: bool, settings: Hyperparameters
    ) -> None:
        rng, self.examples, self.scratch = np.random.default_rng(0), examples, scratch
        pasting = settings.get("crowds", 0) > 0
        self.cutouts = cut_out(examples, rng) if pasting else []
        self.made_up = drawn(rng) if pasting and settings.get("drawn", Variety.drawn) and classes == 1 else []

    def stream(
        self,
        network: DetectorNetwork,
        settings: Hyperparameters,
        seed: int,
        teacher: DenseDetector | None = None,
    ) -> Iterator[Batch]:
        device = best_device()
        gpu = device.type == "cuda"
        variety = Variety(
            **{each.name: settings[each.name] for each in fields(Variety) if each.name in settings}
        )
        augmenter = Augmenter(self.examples, network.pixels, variety, self.cutouts, self.made_up)
        count, workers = (
            (GPU_BATCHES * settings["batch"], max(cores() - 1, 1)) if gpu else (settings["batch"], 0)
        )
        made = batches(
            augmenter, picture_sizes(network, self.scratch), count, seed, workers, network.channels
        )
        stream: Iterator[Batch] = (batch.to(device) for batch in made)
        if teacher:
            return echoed(taught(stream, teacher, device), 4)
        return echoed(stream, 2) if gpu else stream
