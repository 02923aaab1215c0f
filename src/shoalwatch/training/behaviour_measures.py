"""Choose the measures that a behaviour model may use.

With few recordings, most measures tell the recordings apart and not the behaviours. So the model gets the
first of a few sets, from the simplest and quickest on, that does about as well as any on held-out recordings.
"""

from dataclasses import replace

import numpy as np

from shoalwatch.analysis.behaviour import AMOUNTS, CONTEXT_MEASURES, FLOW_MEASURES, MEASURES, SCHOOL_MEASURES
from shoalwatch.core.image_set import ImageSet
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.training.classification.folds import NEVER_HELD_OUT, group_kfold
from shoalwatch.training.classification.ridge import fit_ridge
from shoalwatch.training.options import Hyperparameters

_RECENT = [*FLOW_MEASURES, *SCHOOL_MEASURES]
CANDIDATES = [["changed"], AMOUNTS, FLOW_MEASURES, _RECENT, ["context changed"], CONTEXT_MEASURES, MEASURES]
TOLERANCE = 0.02
"""Of the balanced error."""


def with_chosen_measures(images: ImageSet, settings: Hyperparameters) -> ImageSet:
    """The other measures are set to zero, so that the model gives them no weight."""
    if (measures := images.measures) is None or not measures.size:
        return images
    labels, groups, folds = images.labels, images.groups, group_kfold(images.labels, images.groups, 5)
    tests = [folds == fold for fold in np.unique(folds) if fold != NEVER_HELD_OUT]

    def error(names: list[str]) -> float:
        features = measures[:, np.isin(MEASURES, names)]
        models = (
            fit_ridge(features[~own], labels[~own], groups[~own], len(images.names), settings)
            for own in tests
        )
        predicted = [model(features[own]).argmax(1) for model, own in zip(models, tests, strict=True)]
        return balanced_error(np.concatenate([labels[own] for own in tests]), np.concatenate(predicted))

    chosen = _RECENT
    if tests and len(set(labels[folds != NEVER_HELD_OUT])) == len(images.names):
        errors = np.array([*map(error, CANDIDATES)])
        chosen = CANDIDATES[int(np.argmax(errors <= errors.min() + TOLERANCE))]
    return replace(images, measures=measures * np.isin(MEASURES, chosen))
