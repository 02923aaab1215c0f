"""Short trainings of `general` from scratch that differ in one thing each. It wants a GPU.

Prints AP50 on each validation source, in PyTorch and without tracking.
"""

import argparse
import multiprocessing
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from common import DATA, print_header, print_row
from safetensors.torch import load_file

from shoalwatch.core.frame import with_area
from shoalwatch.core.threads import cores
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.imaging.motion import Views
from shoalwatch.metrics.detection import Matches, match
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.native import one_box_a_fish
from shoalwatch.training.augment import Variety
from shoalwatch.training.examples import store_examples
from shoalwatch.training.methods.general import General
from shoalwatch.training.recipes import recipe_for, training_batches
from shoalwatch.training.trainer import Trainer
from shoalwatch.video.stills import resized

SOURCES = "deepfish", "seagrass", "aquarium", "farmtank"


@dataclass(frozen=True)
class Change:
    shape: dict = field(default_factory=dict)
    variety: Variety = field(default_factory=Variety)
    frozen: bool = False
    without: str | None = None
    seed: int = 0


CHANGES = {
    "baseline": Change(),
    "another seed": Change(seed=1),
    "8 blocks, 600 finer tokens": Change(shape={"depth": 8, "split": 2, "tokens": 600}),
    "8 blocks, 600 tokens": Change(shape={"depth": 8, "tokens": 600}),
    "12 blocks": Change(shape={"depth": 12}),
    "no pasted crowds": Change(variety=Variety(crowds=0)),
    "more crowds": Change(variety=Variety(crowds=0.85, drawn=0.45)),
    "frozen backbone": Change(frozen=True),
    "no motion": Change(variety=Variety(still=1)),
    "no drawn fish": Change(variety=Variety(drawn=0)),
    "no colour or blur changes": Change(variety=Variety(recoloured=0, degraded=0)),
    "aquarium left out": Change(without="aquarium"),
    "deepfish left out": Change(without="deepfish"),
    "seagrass left out": Change(without="seagrass"),
}


@torch.no_grad()
def ap50(trainer, examples, still):
    network, by_size, matches = trainer.average, defaultdict(list), []
    for example in examples:
        by_size[with_area(example.labels.size, network.pixels, network.multiple)].append(example)
    for size, alike in by_size.items():
        for batch in (alike[start : start + 32] for start in range(0, len(alike), 32)):
            views = (Views.still(each.views.image) if still else each.views for each in batch)
            stacks = np.stack([Views(*(resized(view, size) for view in four)).stacked() for four in views])
            outputs = (
                output.cpu().numpy() for output in network(torch.from_numpy(stacks).to(trainer.device))
            )
            for example, scores, boxes in zip(batch, *outputs, strict=True):
                found, truth = (
                    one_box_a_fish(scores, boxes, 0.03),
                    example.labels,
                )
                matches.append(match(found.rescaled(size, truth.size), truth.fish.boxes, truth.ignore))
    return 100 * Matches.joined(matches).average_precision()


def trial(name, train, val, steps, workers):
    change = CHANGES[name]
    torch.manual_seed(change.seed)
    torch.set_float32_matmul_precision("high")
    network = General(1, load_file(backbone_file()), **change.shape)
    network.backbone.requires_grad_(not change.frozen)
    recipe = replace(recipe_for("general", scratch=True), variety=change.variety, batch=32)
    train = [each for each in train if not (change.without and each.labels.source.startswith(change.without))]
    stream = training_batches(train, recipe, network, change.seed, workers=workers)
    trainer = Trainer(network, recipe.schedule)
    for step in range(steps):
        trainer.progress = step / steps
        trainer.step(next(stream))
    del stream
    by_source = ([each for each in val if each.labels.source == source] for source in SOURCES)
    scores = [ap50(trainer, examples, change.variety.still == 1) for examples in by_source]
    print_row(name, *scores, np.mean(scores))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("changes", nargs="*", default=list(CHANGES))
    parser.add_argument("--steps", type=int, default=800)
    parser.add_argument("--jobs", type=int, default=4)
    options = parser.parse_args()
    cv2.setNumThreads(0)  # its threads do not survive a fork
    with tempfile.TemporaryDirectory() as scratch:
        splits = zip(read_splits(DATA / "detect"), ("train", "val"), strict=True)
        train, val = (store_examples(labels, Path(scratch, name)) for labels, name in splits)
        print_header("Change", *SOURCES, "Mean")
        with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
            workers = max(cores() // options.jobs, 1)
            for job in [
                pool.submit(trial, name, train, val, options.steps, workers) for name in options.changes
            ]:
                job.result()


if __name__ == "__main__":
    main()
