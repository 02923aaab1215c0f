"""The four tuners at equal budgets: the median of the least cost over several seeds."""

import tempfile
from pathlib import Path

import numpy as np
import optuna
from common import print_header, print_row
from optuna.distributions import FloatDistribution
from species import Datasets, cap_per_species

from shoalwatch.core.listener import SILENT
from shoalwatch.datasets.crops import CropReader
from shoalwatch.formats.crops import read_crops
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.card import SHIPPED
from shoalwatch.models.classifier import Classifier, infer_images
from shoalwatch.training.classification.ridge import fit_ridge
from shoalwatch.training.job import TUNERS
from shoalwatch.training.methods import SPECIES
from shoalwatch.training.tuning.samplers import make_sampler
from shoalwatch.training.tuning.study import search_space

SEEDS = 7
OPTIMUM = np.array([0.13, 0.82, 0.31, 0.67, 0.9])
"""Away from the origin and the centre, which ENGO favours."""
FUNCTIONS = {
    "sphere": lambda x: (x**2).sum(),
    "Rastrigin": lambda x: ((5 * x) ** 2 + 10 - 10 * np.cos(10 * np.pi * x)).sum(),
    "Rosenbrock": lambda x: (100 * (2 * x[1:] + 1 - (2 * x[:-1] + 1) ** 2) ** 2 + 4 * x[:-1] ** 2).sum(),
}


def compare(title, space, cost, trials):
    def least(tuner, seed):
        study = optuna.create_study(sampler=make_sampler(tuner, space, trials, seed))
        for _ in range(trials):
            trial = study.ask(space)
            study.tell(trial, cost(trial.params))
        return study.best_value

    print_row(
        title,
        trials,
        *(f"{np.median([least(tuner, seed) for seed in range(SEEDS)]):.3g}" for tuner in TUNERS),
    )


def market_head(folder):
    """The linear layer's settings, for the market's species in unequal numbers, on `reef23`'s features."""
    datasets, network, sides = Datasets(folder), Classifier(SHIPPED / "reef23").network, []
    species = sorted({row[1] for row in datasets.photos})
    uneven = [
        row
        for place, name in enumerate(species)
        for row in cap_per_species([row for row in datasets.market[0] if row[1] == name], 5 + 2 * place**2)
    ]
    for rows in uneven, datasets.market[1]:
        pictures = CropReader("", None, SILENT, 160).read(read_crops(datasets.sheet(rows), None, SILENT)[0])
        sides.append((infer_images(network, pictures.images).embeddings, pictures.labels, pictures.groups))
    train, (features, labels, _) = sides
    return lambda settings: balanced_error(
        labels, fit_ridge(*train, len(species), settings)(features).argmax(1)
    )


def main():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    print_header("Task", "Trials", *TUNERS)
    cube = {f"x{axis}": FloatDistribution(0, 1) for axis in range(len(OPTIMUM))}
    for trials in 16, 100:
        for name, function in FUNCTIONS.items():
            compare(
                name,
                cube,
                lambda point, function=function: function(np.array([*point.values()]) - OPTIMUM),
                trials,
            )
    with tempfile.TemporaryDirectory() as scratch:
        compare(
            "market, mean error of a species",
            search_space(SPECIES["dinov2"].options, {}),
            market_head(Path(scratch)),
            16,
        )


if __name__ == "__main__":
    main()
