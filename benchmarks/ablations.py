"""Short trainings of a detector from scratch that differ in one setting each, for an equal time.

    ablations.py rfcn "" seed=1 pooling=rounded unsharp=off --seconds 180 --sources seagrass

Prints AP50 on each validation source, in PyTorch and without tracking, and the time of a frame on one core.
With --model, a trained detector is scored with and without its ELM.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
from common import DATA, print_header, print_row
from safetensors.torch import load_file

from shoalwatch.formats.label_sets import read_splits
from shoalwatch.models.card import WEIGHTS, read_card
from shoalwatch.training.detection.examples import store_examples
from shoalwatch.training.detection.recipes import BatchLoader, trainer_config
from shoalwatch.training.detection.validation import average_precision, spread_over
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.options import defaults, parse_settings
from shoalwatch.training.trainer import Trainer


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("method", choices=DETECTORS)
    parser.add_argument("changes", nargs="*", help="NAME=VALUE, joined by commas; empty for the baseline")
    parser.add_argument("--seconds", type=int, default=180)
    parser.add_argument("--model", type=Path)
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
        train = stored(train, Path(scratch, "train"), trained_on) if options.changes else []
        val = stored(val, Path(scratch, "val"), sources.__contains__)
        scored = [
            spread_over([each for each in val if each.labels.source == source], options.frames)
            for source in sources
        ]

        def report(name, network, steps=""):
            started, scores = time.process_time(), [100 * average_precision(network, each) for each in scored]
            print_row(
                name, *scores, round(1000 * (time.process_time() - started) / sum(map(len, scored))), steps
            )

        print_header("Change", *sources, "ms a frame", "Steps")
        for change in options.changes:
            asked = dict(pair.split("=") for pair in change.split(",") if pair)
            torch.manual_seed(seed := int(asked.pop("seed", 0)))
            settings = (
                defaults(method.options)
                | method.from_scratch
                | method.sizes.get(0, {})
                | parse_settings(method.options, asked)
            )
            network = method.build(1, settings, None)
            trainer = Trainer(network, trainer_config(options.method, settings, True))
            trainer.run(
                BatchLoader(train, 1, True, settings).stream(network, settings, seed), options.seconds
            )
            report(change or "none", trainer.ema, trainer.steps)
        if options.model:
            network = method.build(1, read_card(options.model).settings, None)
            network.load_state_dict(load_file(options.model / WEIGHTS))
            report("with its ELM", network)
            network.verifier.weights.zero_()
            report("without", network)


if __name__ == "__main__":
    main()
