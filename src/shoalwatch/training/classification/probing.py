"""Fit a linear layer on frozen features. That is so cheap that every fold is held out in turn."""

import time
from dataclasses import replace

import numpy as np
import torch

from shoalwatch.core.image_set import ImageSet, round_robin
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.classifier import infer_images
from shoalwatch.training.classification.batches import varied
from shoalwatch.training.classification.calibration import HeldOut, prototypes_of
from shoalwatch.training.classification.fitting import Fitted, Plan
from shoalwatch.training.classification.folds import NEVER_HELD_OUT
from shoalwatch.training.classification.ridge import Linear, solve
from shoalwatch.training.export import save_weights
from shoalwatch.training.methods.probe import Probe
from shoalwatch.training.options import Hyperparameters

LOOKING_SHARE = 0.6
DOUBT_OF_LOOKS = 0.02
"""Appearance must cut the error by this much to be given its full weight."""
MOST_PICTURES = 50_000
ENOUGH_A_CLASS, MOST_COPIES = 200, 8
"""A class with fewer pictures gets varied copies of them."""


def probe(plan: Plan, pictures: ImageSet, folds: np.ndarray) -> Fitted:
    job, classes = plan.job, len(pictures.names)
    network = plan.method.build(classes, plan.settings, job.backbone)
    assert isinstance(network, Probe)
    plan.export(network)
    job.listener.say(f"Looking at {len(pictures)} pictures with DINOv2, on the CPU.")
    rows, plain, features = _features(plan, pictures, network.side)
    labels, groups, folds = pictures.labels[rows], pictures.groups[rows], folds[rows]
    held_folds = [fold for fold in np.unique(folds[plain]) if fold != NEVER_HELD_OUT]
    looks, measures = features.shape[1], 0 if pictures.measures is None else pictures.measures.shape[1]
    if measures and pictures.measures is not None:
        features = np.hstack([features, pictures.measures[rows]])

    def fitted(chosen: np.ndarray, settings: Hyperparameters) -> Linear:
        emphasis = np.ones(looks + measures)
        if measures:  # the few measures weigh as much as the many looks would at an `appearance` of 1
            emphasis[:looks], emphasis[looks:] = settings["appearance"], (looks / measures) ** 0.5
        return solve(features[chosen], labels[chosen], groups[chosen], classes, settings, emphasis)

    def error_with(appearance: float) -> float:
        held = [
            (folds == fold, fitted(folds != fold, plan.settings | {"appearance": appearance}))
            for fold in held_folds
        ]
        guesses = np.concatenate([linear(features[own]).argmax(1) for own, linear in held])
        return (
            balanced_error(np.concatenate([labels[own] for own, _ in held]), guesses)
            + DOUBT_OF_LOOKS * appearance
        )

    def trial(settings: Hyperparameters, seconds: float) -> float:
        judged = np.isin(folds, held_folds[1::2])
        return balanced_error(
            labels[judged & plain], fitted(~judged, settings)(features[judged & plain]).argmax(1)
        )

    if measures and plan.settings["appearance"] == "auto":
        # With few recordings, looks tell the recording and not the behaviour.
        plan.settings["appearance"] = min((0.0, 0.1, 0.3, 1.0), key=error_with) if plan.testable else 0.0
    if job.tune:
        plan.tune(trial, 0.5)
    parts, embeddings = [], features[:, :looks]
    for fold in held_folds:
        started, held, rest = time.monotonic(), (folds == fold) & plain, folds != fold
        logits, known = (
            fitted(rest, plan.settings)(features[held]),
            prototypes_of(embeddings[rest], labels[rest]),
        )
        parts.append(HeldOut(rows[held], logits, known.likeness(embeddings[held], logits)))
        if job.left_s < 3 * (time.monotonic() - started) > 3:
            break
    linear = fitted(np.ones(len(rows), bool), plan.settings)
    network.head.load_state_dict(
        {"weight": torch.tensor(linear.weight[:, :looks]), "bias": torch.tensor(linear.bias)}
    )
    save_weights(network, plan.space.staged)
    known = replace(prototypes_of(embeddings, labels), measure_weights=linear.weight[:, looks:])
    about = f"fitted to {plain.sum()} pictures and {(~plain).sum()} varied copies"
    return Fitted(network.side, known, HeldOut.joined(parts), plain.sum(), about)


def _features(plan: Plan, pictures: ImageSet, side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For as many as time allows: each one's picture, whether it is that picture unchanged, and its features.

    Classes take turns, so a short budget drops only pictures of the commonest.
    """
    order, sizes = round_robin(pictures.labels, pictures.groups)[:MOST_PICTURES], np.bincount(pictures.labels)
    copies = np.tile(order, MOST_COPIES)
    turns = np.repeat(np.arange(1, MOST_COPIES + 1), len(order))
    rows = np.append(
        order,
        copies[turns * sizes[pictures.labels[copies]] < ENOUGH_A_CLASS * (not plan.settings.get("measures"))],
    )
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

    features = infer_images(plan.load(), images, share * plan.job.left_s, 5 * len(sizes), report).embeddings
    return rows[: len(features)], plain[: len(features)], features
