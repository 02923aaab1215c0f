"""How a network is fitted: from scratch on varied footage, or adapted to one site."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from safetensors.torch import load_file

from shoalwatch.core.frame import Size
from shoalwatch.core.threads import cores
from shoalwatch.models.card import SHIPPED, WEIGHTS
from shoalwatch.training.augment import Augmenter, Variety
from shoalwatch.training.batches import Batch, batches, echoed, taught
from shoalwatch.training.cutouts import cut_out, drawn
from shoalwatch.training.examples import Example
from shoalwatch.training.methods import METHODS, Folder
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.trainer import Schedule, best_device


@dataclass(frozen=True)
class Recipe:
    variety: Variety
    schedule: Schedule
    sizes: list[Size]
    """Multiples of 96, which suit every network and its teacher."""
    batch: int


def recipe_for(method: str, scratch: bool) -> Recipe:
    gpu = best_device().type == "cuda"
    if scratch:
        schedule = Schedule(METHODS[method].scratch_rate)
        if gpu:
            return Recipe(
                Variety(), schedule, [(480, 384), (576, 288), (384, 384), (384, 480), (576, 384)], 64
            )
        sizes = [(384, 288), (288, 384), (384, 384), (480, 288)]
        return Recipe(Variety(), schedule, sizes, METHODS[method].cpu_batch)
    variety = Variety(zoom=1.35, mosaic=0.3, turned=0, crowds=0, shaken=0.05, recoloured=0.5, degraded=0.15)
    schedule = Schedule(METHODS[method].adapting_rate, frozen_norms=True)
    return Recipe(variety, schedule, [(384, 288), (384, 384)], 16 if gpu else METHODS[method].cpu_batch // 3)


def shipped_network(method: str, classes: int, backbone: Folder) -> DenseDetector:
    """A network with the shipped weights. Every class starts out as the shipped `fish`."""
    network = METHODS[method].build(classes, False, backbone)
    weights = load_file(SHIPPED / method / WEIGHTS)
    for name in "score.weight", "score.bias":
        weights[name] = weights[name].repeat_interleave(classes, 0)
    network.load_state_dict(weights)
    return network


def training_batches(
    examples: list[Example],
    recipe: Recipe,
    network: DenseDetector,
    seed: int,
    teacher: DenseDetector | None = None,
    workers: int | None = None,
) -> Iterator[Batch]:
    """Endless batches on the best device. On a CPU, no core can be spared to make them in parallel."""
    rng, variety, device = np.random.default_rng(0), recipe.variety, best_device()
    gpu, one_class = device.type == "cuda", network.score.out_channels == 1
    cutouts = cut_out(examples, rng) if variety.crowds else []
    made_up = drawn(rng) if variety.crowds and variety.drawn and one_class else []
    augmenter = Augmenter(examples, network.pixels, variety, cutouts, made_up)
    made = batches(
        augmenter, recipe.sizes, recipe.batch, seed, (workers or max(cores() - 1, 1)) if gpu else 0
    )
    stream: Iterator[Batch] = (batch.to(device) for batch in made)
    if teacher:
        return echoed(taught(stream, teacher, device), 4)
    return echoed(stream, 2) if gpu else stream
