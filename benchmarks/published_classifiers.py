"""Train and score the published classifiers, in PyTorch and on pictures in memory.

`shoalwatch train` cannot follow the papers' protocols, since it keeps copies of a picture together.
"""

import tempfile

import numpy as np
import torch

from shoalwatch.core.image_set import round_robin
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.training.classification.augmentation import stack_squares
from shoalwatch.training.classification.batches import batches
from shoalwatch.training.classification.fine_tuning import FineTuningObjective, new_trainer, validation_batch
from shoalwatch.training.classification.folds import group_kfold
from shoalwatch.training.classification.ridge import fit_ridge
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.methods import method_for, probe, settings_for
from shoalwatch.training.options import defaults
from shoalwatch.training.trainer import best_device
from shoalwatch.training.tuning.study import search_space, tune
from shoalwatch.training.workspace import Workspace


def fit_classifier(task, method, train, seconds, given=None, tuner=None, trials=16):
    """The network and its steps. A tenth of the groups choose snapshots and votes, and a tenth the settings.

    A search gets twice the time of the final training.
    """
    folds = group_kfold(train.labels, train.groups, 10)
    with tempfile.TemporaryDirectory() as folder:
        job = TrainingJob(
            task=task,
            output=folder,
            method=method,
            budget=3 * seconds,
            settings=given,
            tune=tuner,
            trials=trials,
        )
        settings, given = settings_for(job)
        if tuner:
            objective = FineTuningObjective(job, train[~np.isin(folds, (0, 1))], train[folds == 1], None)
            space = search_space(method_for(job).options, given)
            settings = tune(job, space, settings, objective, 2 * seconds, Workspace(job, []))
    held, train = train[folds == 0], train[folds != 0]
    trainer = new_trainer(job, settings, train)
    side = trainer.network.side
    trainer.run(batches(train, side, settings, 0), seconds)
    return trainer.ema.for_export(validation_batch(held, side, 512) if len(held) else None), trainer.steps


@torch.no_grad()
def outputs(network, images, output=0):
    """The logits of the pictures, or with an `output` of 1 their embeddings."""
    network, chunks = network.to(best_device()).eval(), range(0, len(images), 64)
    squares = (stack_squares(images[start : start + 64], network.side) for start in chunks)
    return np.concatenate([network(each.to(best_device()))[output].cpu().numpy() for each in squares])


def default_logits(task, train, test, per_class=1000):
    """Of a linear layer on DINOv2, as in the default methods, but with no augmented copies or motion."""
    method, order = (
        (probe.METHOD if task == "species" else probe.MOTION),
        round_robin(train.labels, train.groups),
    )
    settings, classes = defaults(method.options), len(train.names)
    train = train[
        np.concatenate([order[train.labels[order] == label][:per_class] for label in range(classes)])
    ]
    network = method.build(classes, settings, None)
    own, tested = (outputs(network, [image[..., :3] for image in each.images], 1) for each in (train, test))
    linear = fit_ridge(own, train.labels, train.groups, classes, settings)
    return linear(tested)


def top1_and_macro_recall(logits, labels):
    predicted = logits.argmax(1)
    return 100 * float(np.mean(predicted == labels)), 100 * (1 - balanced_error(labels, predicted))
