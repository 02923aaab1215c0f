"""Fit a classifier by gradient descent, with the first fold held out."""

import time
from pathlib import Path
from typing import SupportsFloat

import numpy as np
import torch
from safetensors.torch import load_file

from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import resized
from shoalwatch.core.image_set import ImageSet, round_robin
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.card import WEIGHTS, locate, read_card
from shoalwatch.models.classifier import Classifier, infer_images
from shoalwatch.models.runtime import OnnxNetwork
from shoalwatch.training.classification.batches import batches
from shoalwatch.training.classification.calibration import CLUSTERED, HeldOut, prototypes_of
from shoalwatch.training.classification.fitting import Fitted, Plan
from shoalwatch.training.export import save_weights
from shoalwatch.training.methods.classifier import Check, ClassifierNetwork
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.trainer import Schedule, Trainer, best_device, device_name

CURVE_POINTS = 8
CURVE_SHARE, AFTERWARDS_SHARE = 0.05, 0.25
"""The most of the time that may go to the curves, and to running the saved model."""
SAVING_S = 5.0


def fine_tune(plan: Plan, pictures: ImageSet, folds: np.ndarray) -> Fitted:
    job, held_rows = plan.job, np.flatnonzero(folds == 0)
    learned = pictures[folds != 0]
    lessons = _lessons(plan, learned)
    if job.tune:
        _tune(plan, learned, folds[folds != 0] == 1, lessons)
    trainer = _trainer(plan, plan.settings, learned)
    network = trainer.network
    plan.export(network.kept(None).cpu())
    network.to(trainer.device)
    picture_s = _seconds_a_picture(plan.load(), pictures)
    shown = learned[round_robin(learned.labels, learned.groups)[: CLUSTERED // 2 * len(learned.names)]]
    afterwards_s = min(
        picture_s * (len(held_rows) + len(shown) + plan.later_pictures), AFTERWARDS_SHARE * job.left_s
    )
    check = _check(pictures[held_rows], network.side, CURVE_SHARE * job.left_s / CURVE_POINTS / picture_s)

    def note(done: float) -> None:
        if done * CURVE_POINTS >= len(trainer.curves) + 1:
            logits, recent = (
                check.logits(trainer.average),
                trainer.losses[-max(trainer.steps // (len(trainer.curves) + 1), 1) :],
            )
            loss, right = (
                torch.nn.functional.cross_entropy(logits, check.labels),
                logits.argmax(1) == check.labels,
            )
            point: dict[str, SupportsFloat] = {
                "step": trainer.steps,
                "loss": np.mean(recent),
                "held_out_loss": loss,
                "held_out_top1": right.float().mean(),
            }
            trainer.curves.append({name: round(float(value), 4) for name, value in point.items()})

    trainer.resume(plan.space.checkpoint, job.listener)
    job.listener.say(f"Training {job.method} on {len(learned)} pictures, on the {device_name()}.")
    stream = batches(learned, network.side, plan.settings, trainer.steps, lessons)
    stop_at = job.deadline - afterwards_s - SAVING_S - CURVE_SHARE * job.left_s / 2
    trainer.run_until(stream, stop_at, plan.space.checkpoint, job.listener, note)
    save_weights(trainer.average.kept(check), plan.space.staged)

    saved, part_s = plan.load(), max(job.left_s - 2, afterwards_s) / (2 + bool(plan.later_pictures))
    embeddings = infer_images(saved, shown.images, part_s, least=4 * len(shown.names)).embeddings
    known = prototypes_of(embeddings, shown.labels[: len(embeddings)])
    held_rows = np.random.default_rng(0).permutation(held_rows)
    looks = infer_images(saved, pictures[held_rows].images, part_s, least=100)
    held = HeldOut(
        held_rows[: len(looks.logits)], looks.logits, known.likeness(looks.embeddings, looks.logits)
    )
    return Fitted(
        network.side, known, held, len(learned), f"trained for {trainer.steps} steps", trainer.curves
    )


def _trainer(plan: Plan, settings: Hyperparameters, pictures: ImageSet) -> Trainer[ClassifierNetwork]:
    torch.manual_seed(0)
    network = plan.method.build(len(pictures.names), settings, plan.job.backbone)
    if settings.get("start"):
        _start_from(locate(settings["start"]), network, plan.job.method, pictures.names)
    steps = settings["epochs"] * -(-len(pictures) // settings["batch"])
    sgd = settings.get("optimiser") == "sgd"
    return Trainer(
        network,
        Schedule(
            settings["rate"], settings["weight_decay"], network.frozen_norms, steps, sgd, network.averaged
        ),
    )


def _start_from(folder: Path, network: ClassifierNetwork, method: str, names: list[str]) -> None:
    """An earlier model's weights; and its last layer too, if its classes are the same."""
    if (card := read_card(folder)).method != method:
        raise UsageError(f"--set start: {card.name} was not trained by {method}.")
    weights = load_file(folder / WEIGHTS).items()
    network.load_state_dict(
        {key: value for key, value in weights if card.labels == names or not key.startswith("head")},
        strict=False,
    )


def _tune(plan: Plan, pictures: ImageSet, judged: np.ndarray, lessons: np.ndarray | None) -> None:
    """Trials are judged on the second fold, so that the first still tests the model that is kept."""
    if not judged.any():
        raise UsageError("--tune needs at least two groups of each class to try settings on.")
    learned, check = pictures[~judged], _check(pictures[judged], plan.settings["side"], 256)
    checking_s = 0.0

    def trial(settings: Hyperparameters, seconds: float) -> float:
        nonlocal checking_s
        stop_at, trainer = time.monotonic() + seconds - checking_s, _trainer(plan, settings, learned)
        stream = batches(
            learned, trainer.network.side, settings, 0, None if lessons is None else lessons[~judged]
        )
        trainer.run(stream, stop_at - time.monotonic())
        started, logits = time.monotonic(), check.logits(trainer.average)
        checking_s = time.monotonic() - started
        return balanced_error(check.labels.cpu().numpy(), logits.argmax(1).cpu().numpy())

    plan.tune(trial)


def _check(pictures: ImageSet, side: int, most: float) -> Check:
    chosen = pictures[round_robin(pictures.labels, pictures.groups)[: int(np.clip(most, 8, 512))]]
    stack = np.stack([resized(image, (side, side)) for image in chosen.images])
    return Check(torch.from_numpy(stack).to(best_device()), torch.from_numpy(chosen.labels).to(best_device()))


def _seconds_a_picture(network: OnnxNetwork, pictures: ImageSet) -> float:
    infer_images(network, pictures.images[:1])
    started = time.monotonic()
    looks = infer_images(network, pictures.images[:64], 0.3)
    return (time.monotonic() - started) / len(looks.logits)


def _lessons(plan: Plan, pictures: ImageSet) -> np.ndarray | None:
    """A teacher's calibrated logits for each picture."""
    if not plan.settings.get("teacher"):
        return None
    teacher = Classifier(locate(plan.settings["teacher"]), plan.job.backbone)
    if missing := [name for name in pictures.names if name not in teacher.labels]:
        raise UsageError(f"The teacher does not know {missing[0]}.")
    plan.job.listener.say(f"Asking {teacher.name} about {len(pictures)} pictures.")
    logits = infer_images(teacher.network, pictures.images).logits / teacher.known.temperature
    return logits[:, [*map(teacher.labels.index, pictures.names)]].astype(np.float32)
