"""Train `reef23`: MobileNetV4-small on the Fish4Knowledge crops, with other fish as "none of these"."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from other_fish import match_appearance, other_fish

from shoalwatch.cli.options import progress
from shoalwatch.datasets.crops import CropReader
from shoalwatch.datasets.labels import labelled_crops
from shoalwatch.models.card import SHIPPED, read_card
from shoalwatch.training.classification.fine_tuning import FineTuningRun
from shoalwatch.training.classification.other_fish import other_fish_credit
from shoalwatch.training.job import TrainingJob

MATCHED_SHARE = 0.7
LIMITS = [
    "It knows one reef. Elsewhere it says unknown, even of its own species, or misnames a close look-alike.",
    "Validation is of other trajectories from the same cameras, so its scores flatter it elsewhere.",
    "Several species have under twenty training crops and under ten to test on.",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reef", type=Path, help="the reef set, with train and val folders")
    parser.add_argument("data", type=Path, help="the folder that holds baited/ and detect/")
    parser.add_argument("output", type=Path, help="the model folder to write; its name is the model's")
    parser.add_argument("--start", default="", help="a model to go on from, in place of ImageNet's weights")
    parser.add_argument("--budget", default="1h")
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--batch", type=int, default=48)
    parser.add_argument("--rate", type=float, default=8e-4)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    with progress() as listener:
        reader = CropReader("fast", None, listener, 128)
        train_crops, val_crops = labelled_crops(options.reef, r"fish_(\d+)", listener)
        train = reader.read(train_crops)
        val = reader.read(val_crops, train.names)
        outliers = [
            match_appearance(image, train.images[rng.integers(len(train))], rng)
            if rng.random() < MATCHED_SHARE
            else image
            for image in other_fish(options.data)
        ]
        job = TrainingJob(
            task="species",
            output=options.output,
            method="mobilenet",
            budget=options.budget,
            settings={name: vars(options)[name] for name in ("start", "epochs", "batch", "rate")}
            | {"imagenet": not options.start},
            overwrite=True,
            listener=listener,
        )
        run = FineTuningRun(job, "Fish4Knowledge Fish Recognition Ground-Truth data", [])
        run.outliers = outliers
        card = run.train(train, val)
    notices = read_card(SHIPPED / "reef23").data[:3]
    replace(
        card,
        about=f"23 species of the Fish4Knowledge reef cameras, by {card.about}",
        data=[*notices, other_fish_credit(len(outliers))],
        limits=LIMITS,
    ).write(options.output)
    print(card.scores)


if __name__ == "__main__":
    main()
