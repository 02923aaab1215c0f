"""One training run, from named pictures to a calibrated and scored classifier."""

import time
from dataclasses import replace

import numpy as np

from shoalwatch.core.errors import InputError
from shoalwatch.core.image_set import ImageSet
from shoalwatch.evaluation.classification import predict_classes
from shoalwatch.metrics.classification import ClassPredictions, score_predictions
from shoalwatch.models.card import KNOWN, Card
from shoalwatch.models.classifier import Classifier
from shoalwatch.training.classification.calibration import calibrated
from shoalwatch.training.classification.fine_tuning import fine_tune
from shoalwatch.training.classification.fitting import Plan
from shoalwatch.training.classification.folds import dealt, kept_apart
from shoalwatch.training.classification.probing import probe
from shoalwatch.training.export import checksums

LEAST_SCORE = 0.5


def train_classifier(plan: Plan, pictures: ImageSet, val: ImageSet, data: str, cautions: list[str]) -> Card:
    """Held-out groups set the scores' scale. They are also the test, unless `val` has pictures."""
    job, frozen = plan.job, plan.method.backbone is not None
    if len(pictures.names) < 2:
        raise InputError(f"{data}: fewer than two classes are left with pictures.")
    pictures, val, shared = kept_apart(pictures, val, job.listener, copies=job.task == "species")
    cautions, count = [*cautions, *shared], 10 if len(val) and not frozen else 5
    folds = dealt(pictures.labels, pictures.groups, count)
    plan.later_pictures, plan.testable = len(val), bool((folds == 0).any())
    if not plan.testable:  # scores need some scale, though it proves nothing
        folds = dealt(pictures.labels, np.arange(len(pictures)), count)
    if not (folds == 0).any():
        raise InputError(
            f"{data} has only one picture of each class. Give two at least, and twenty if you can."
        )
    fitted = (probe if frozen else fine_tune)(plan, pictures, folds)
    held = pictures[fitted.held.rows]
    known = calibrated(fitted.known, fitted.held, held.labels, open_set=job.task == "species")
    known.save(plan.space.staged / KNOWN)
    card = Card(
        job.model_name,
        job.method,
        pictures.names,
        LEAST_SCORE,
        fitted.side**2,
        fitted.side,
        "INT8" if plan.method.backbone else "FP32",
        plan.method.backbone,
        checksums(plan.space.staged),
        f"{job.method}, {fitted.about}.",
        [f"{data}: {fitted.learned} pictures in {len(set(pictures.groups))} groups"],
        task=job.task,
        settings=plan.settings,
        curves=fitted.curves,
    )
    guesses, tested_on = None, "held-out groups"
    if len(val):
        card.write(plan.space.staged)
        shuffled, seconds = (
            val[np.random.default_rng(0).permutation(len(val))],
            job.deadline - time.monotonic() - 2,
        )
        guesses, tested_on = (
            predict_classes(Classifier(plan.space.staged, job.backbone, job.task), shuffled, seconds=seconds),
            "the validation set",
        )
    elif plan.testable or job.task == "behaviour":
        if not plan.testable:
            tested_on = "the training recordings"
            cautions.append(
                "Each behaviour comes from one recording, so the score cannot be trusted: the model may have "
                "learned the recordings, and not the behaviours. Film each on another day too."
            )
        decisions = known.decisions(fitted.held.logits, fitted.held.likeness, LEAST_SCORE)
        guesses = ClassPredictions(held, held.labels, decisions.probabilities, decisions.named)
    card = _with_scores(card, guesses, tested_on, cautions)
    for caution in card.limits[:-1]:
        job.listener.say(caution)
    plan.space.publish(card)
    return card


def _with_scores(card: Card, guesses: ClassPredictions | None, tested_on: str, cautions: list[str]) -> Card:
    untested, scored = card.labels, {}
    if guesses and (guesses.truths >= 0).any():
        scores = score_predictions(guesses, card.labels)
        untested = scores.untested
        scored = {"tested on": f"{scores.pictures} pictures of {tested_on}", **scores.in_brief()}
    if untested:
        cautions = [*cautions, f"Too few groups to test on, so these are untested: {', '.join(untested)}."]
    return replace(
        card,
        scores=scored,
        limits=[*cautions, "It has learned these cameras and waters, and may do worse elsewhere."],
    )
