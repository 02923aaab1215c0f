"""Short trainings of a detector from scratch that differ in one setting each, for an equal number of steps.

    ablations.py rfcn "" pooling=rounded unsharp=off --steps 300 --sources seagrass

Prints AP50 on each validation source, in PyTorch and without tracking, and the time of a frame on one core.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
from common import DATA, print_header, print_row

from shoalwatch.formats.label_sets import read_splits
from shoalwatch.training.detection.examples import store_examples
from shoalwatch.training.detection.recipes import Feeder, schedule_for
from shoalwatch.training.detection.trying import average_precision, spread_over
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.options import checked, defaults
from shoalwatch.training.trainer import Trainer


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("method", choices=DETECTORS)
    parser.add_argument("changes", nargs="+", help="NAME=VALUE, joined by commas; empty for the baseline")
    parser.add_argument("--steps", type=int, default=800)
    parser.add_argument("--sources", nargs="*", help="train and score on these alone")
    parser.add_argument("--without", help="leave this source out of training")
    parser.add_argument("--frames", type=int, default=120, help="the most that are scored in each source")
    options = parser.parse_args()
    method, sources = (
        DETECTORS[options.method],
        options.sources or ["deepfish", "seagrass", "aquarium", "farmtank"],
    )

    def stored(labels, folder, wanted):
        frames = [frame for frame in labels.frames if wanted(frame.source)]
        return store_examples(replace(labels, frames=frames), folder, mixture="mixture" in method.options)

    def trained_on(source):
        return source in (options.sources or [source]) and not source.startswith(options.without or "?")

    with tempfile.TemporaryDirectory() as scratch:
        train, val = read_splits(DATA / "detect")
        train, val = (
            stored(train, Path(scratch, "train"), trained_on),
            stored(val, Path(scratch, "val"), sources.__contains__),
        )
        scored = [
            spread_over([each for each in val if each.labels.source == source], options.frames)
            for source in sources
        ]
        print_header("Change", *sources, "ms a frame", "Last losses")
        for change in options.changes:
            given = checked(method.options, dict(pair.split("=") for pair in change.split(",") if pair))
            settings = defaults(method.options) | method.from_scratch | method.sizes.get(0, {}) | given
            torch.manual_seed(0)
            network = method.build(1, settings, None)
            trainer = Trainer(
                network, replace(schedule_for(options.method, settings, True), steps=options.steps)
            )
            trainer.run(Feeder(train, 1, True, settings).stream(network, settings, 0), float("inf"))
            started, scores = (
                time.process_time(),
                [100 * average_precision(trainer.average, each) for each in scored],
            )
            milliseconds = round(1000 * (time.process_time() - started) / sum(map(len, scored)))
            print_row(change or "none", *scores, milliseconds, sum(trainer.losses[-50:]) / 50)


if __name__ == "__main__":
    main()
