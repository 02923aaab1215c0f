"""Fit a linear layer on frozen features. That is so cheap that every fold is held out in turn."""

import time

import numpy as np
import torch

from shoalwatch.core.pictures import PictureSet
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.classifier import look_at
from shoalwatch.training.classification.batches import varied
from shoalwatch.training.classification.calibration import HeldOut, prototypes_of
from shoalwatch.training.classification.fitting import Fitted, Plan
from shoalwatch.training.classification.folds import NEVER_HELD_OUT, in_turn
from shoalwatch.training.classification.ridge import Linear, solve
from shoalwatch.training.export import save_weights
from shoalwatch.training.methods.probe import Probe
from shoalwatch.training.options import Settings

LOOKING_SHARE = 0.6
MOST_PICTURES = 50_000
ENOUGH_A_CLASS, MOST_COPIES = 200, 8
"""A class with fewer pictures gets varied copies of them."""


def probe(plan: Plan, pictures: PictureSet, folds: np.ndarray) -> Fitted:
    job, classes = plan.job, len(pictures.names)
    network = plan.method.build(classes, plan.settings, job.backbone)
    assert isinstance(network, Probe)
    plan.export(network)
    job.listener.say(f"Looking at {len(pictures)} pictures with DINOv2, on the CPU.")
    rows, plain, features = _features(plan, pictures, network.side)
    labels, groups, folds = pictures.labels[rows], pictures.groups[rows], folds[rows]
    held_folds = [fold for fold in np.unique(folds[plain]) if fold != NEVER_HELD_OUT]

    def fitted(chosen: np.ndarray, settings: Settings) -> Linear:
        return solve(features[chosen], labels[chosen], groups[chosen], classes, settings)

    def trial(settings: Settings, seconds: float) -> float:
        judged = np.isin(folds, held_folds[1::2])
        return balanced_error(
            labels[judged & plain], fitted(~judged, settings)(features[judged & plain]).argmax(1)
        )

    if job.tune:
        plan.tune(trial, 0.5)
    parts = []
    for fold in held_folds:
        started, held, rest = time.monotonic(), (folds == fold) & plain, folds != fold
        logits, known = (
            fitted(rest, plan.settings)(features[held]),
            prototypes_of(features[rest], labels[rest]),
        )
        parts.append(HeldOut(rows[held], logits, known.likeness(features[held], logits)))
        if job.left_s < 3 * (time.monotonic() - started) > 3:
            break
    linear = fitted(np.ones(len(rows), bool), plan.settings)
    network.head.load_state_dict({"weight": torch.tensor(linear.weight), "bias": torch.tensor(linear.bias)})
    save_weights(network, plan.space.staged)
    about = f"fitted to {plain.sum()} pictures and {(~plain).sum()} varied copies"
    return Fitted(network.side, prototypes_of(features, labels), HeldOut.joined(parts), plain.sum(), about)


def _features(plan: Plan, pictures: PictureSet, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For as many as time allows: each one's picture, whether it is that picture unchanged, and its features.

    Classes take turns, so a short budget drops only pictures of the commonest.
    """
    order, sizes = in_turn(pictures.labels, pictures.groups)[:MOST_PICTURES], np.bincount(pictures.labels)
    copies = np.tile(order, MOST_COPIES)
    turns = np.repeat(np.arange(1, MOST_COPIES + 1), len(order))
    rows = np.append(order, copies[turns * sizes[pictures.labels[copies]] < ENOUGH_A_CLASS])
    plain = np.arange(len(rows)) < len(order)
    ranks = np.empty(len(rows), int)
    for label in range(len(sizes)):
        own = pictures.labels[rows] == label
        ranks[own] = np.arange(own.sum())
    sequence, rng = np.argsort(ranks, kind="stable"), np.random.default_rng(0)
    rows, plain = rows[sequence], plain[sequence]
    images = (
        pictures.images[row] if same else varied(pictures.images[row], side, rng)
        for row, same in zip(rows, plain, strict=True)
    )
    share = (
        LOOKING_SHARE
        * max(len(rows) / (len(rows) + plan.later_pictures), 0.7)
        * (0.7 if plan.job.tune else 1.2)
    )

    def report(done: int) -> None:
        plan.job.listener.advance("Looking", done, len(rows))

    features = look_at(plan.load(), images, share * plan.job.left_s, 5 * len(sizes), report).embeddings
    return rows[: len(features)], plain[: len(features)], features
