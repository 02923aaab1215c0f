"""Fit a classifier by gradient descent, with the first fold held out."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import SupportsFloat

import numpy as np
import torch
from safetensors.torch import load_file

from shoalwatch.core.errors import UsageError
from shoalwatch.core.image_set import ImageSet, round_robin
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.card import WEIGHTS, locate, read_card
from shoalwatch.models.classifier import Classifier, infer_images
from shoalwatch.models.runtime import OnnxNetwork
from shoalwatch.training.classification.augmentation import stack_squares
from shoalwatch.training.classification.batches import batches
from shoalwatch.training.classification.calibration import MAX_CLUSTERED, HeldOutOutputs, fit_prototypes
from shoalwatch.training.classification.outliers import simulated_outliers
from shoalwatch.training.classification.run import ClassifierRun, FitResult
from shoalwatch.training.export import save_weights
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.methods import method_for
from shoalwatch.training.methods.classifier import ClassifierNetwork, ValidationBatch
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.trainer import Trainer, TrainerConfig, best_device, device_name
from shoalwatch.training.tuning.study import Objective

CURVE_POINTS = 8
CURVE_SHARE, INFERENCE_SHARE = 0.05, 0.25
"""The most of the time that may go to the curves, and to running the saved model."""
SAVING_S = 5.0


class FineTuningRun(ClassifierRun):
    folds_with_val = 10

    def prepare(self, train: ImageSet, val: ImageSet) -> None:
        super().prepare(train, val)
        self.train_images = self.images[self.folds != 0]
        self.teacher_logits = self._teacher_logits()

    def objective(self, seconds: float) -> Objective:
        """Trials are scored on the second fold, so that the first still tests the model that is saved."""
        held = self.folds[self.folds != 0] == 1
        if not held.any():
            raise UsageError("--tune needs at least two groups of each class to try settings on.")
        teacher_logits = None if self.teacher_logits is None else self.teacher_logits[~held]
        return FineTuningObjective(
            self.job, self.train_images[~held], self.train_images[held], teacher_logits
        )

    def fit_network(self) -> FitResult:
        job, train = self.job, self.train_images
        held_rows = np.flatnonzero(self.folds == 0)
        trainer = new_trainer(job, self.settings, train)
        side = trainer.network.side
        self.export(trainer.network.for_export(None).cpu())
        trainer.network.to(trainer.device)

        image_s = _seconds_per_image(self.load_exported(), train)
        typical = typical_images(train)
        outliers = simulated_outliers(typical.images) if job.task == "species" else []
        image_count = len(held_rows) + len(typical) + len(outliers) + len(self.val)
        inference_s = min(image_s * image_count, INFERENCE_SHARE * job.left_s)
        monitored = validation_batch(
            self.images[held_rows], side, CURVE_SHARE * job.left_s / CURVE_POINTS / image_s
        )
        trainer.resume(self.workspace.checkpoint, job.listener)
        job.listener.say(f"Training {job.method} on {len(train)} pictures, on the {device_name()}.")
        trainer.run_until(
            batches(train, side, self.settings, trainer.steps, self.teacher_logits),
            job.deadline - inference_s - SAVING_S - CURVE_SHARE * job.left_s / 2,
            self.workspace.checkpoint,
            job.listener,
            lambda _: _extend_curves(trainer, monitored),
        )
        self.warn_if_cut_short(trainer.steps / trainer.config.steps)
        save_weights(trainer.ema.for_export(monitored), self.workspace.staged)

        saved, part_s = self.load_exported(), max(job.left_s - 2, inference_s) / (2.5 + bool(len(self.val)))
        embeddings = infer_images(saved, typical.images, part_s, at_least=4 * len(train.names)).embeddings
        prototypes = fit_prototypes(
            embeddings,
            typical.labels[: len(embeddings)],
            infer_images(saved, outliers, part_s / 2, at_least=50).embeddings if outliers else None,
        )
        held_rows = np.random.default_rng(0).permutation(held_rows)
        logits, embeddings, _ = infer_images(saved, self.images[held_rows].images, part_s, at_least=100)
        return FitResult(
            side=side,
            calibration=prototypes,
            held_out=HeldOutOutputs(
                held_rows[: len(logits)], logits, prototypes.similarity(embeddings, logits)
            ),
            train_size=len(train),
            about=f"trained for {trainer.steps} steps",
            curves=trainer.curves,
        )

    def _teacher_logits(self) -> np.ndarray | None:
        """For distillation: a teacher's calibrated logits for each training image."""
        if not self.settings.get("teacher"):
            return None
        teacher, train = Classifier(locate(self.settings["teacher"]), self.job.backbone), self.train_images
        if missing := [name for name in train.names if name not in teacher.labels]:
            raise UsageError(f"The teacher does not know {missing[0]}.")
        self.job.listener.say(f"Asking {teacher.name} about {len(train)} pictures.")
        logits = infer_images(teacher.network, train.images).logits / teacher.calibration.temperature
        return logits[:, [*map(teacher.labels.index, train.names)]].astype(np.float32)


def typical_images(images: ImageSet) -> ImageSet:
    """Those from which the prototypes are made, with the classes and their groups taking turns."""
    return images[round_robin(images.labels, images.groups)[: MAX_CLUSTERED // 2 * len(images.names)]]


@dataclass
class FineTuningObjective:
    """The balanced error of a short training."""

    job: TrainingJob
    train: ImageSet
    val: ImageSet
    teacher_logits: np.ndarray | None
    scoring_s: float = 0.0
    """How long the last trial took to score."""

    def __call__(self, settings: Hyperparameters, seconds: float) -> float:
        stop_at = time.monotonic() + seconds - self.scoring_s
        trainer = new_trainer(self.job, settings, self.train)
        side = trainer.network.side
        loader = batches(self.train, side, settings, 0, self.teacher_logits)
        trainer.run(loader, stop_at - time.monotonic())
        started, val = time.monotonic(), validation_batch(self.val, side, 256)
        predicted = val.logits(trainer.ema).argmax(1)
        self.scoring_s = time.monotonic() - started
        return balanced_error(val.labels.cpu().numpy(), predicted.cpu().numpy())


def new_trainer(job: TrainingJob, settings: Hyperparameters, train: ImageSet) -> Trainer[ClassifierNetwork]:
    torch.manual_seed(0)
    network = method_for(job).build(len(train.names), settings, job.backbone)
    if settings.get("start"):
        _load_initial_weights(locate(settings["start"]), network, job.method, train.names)
    config = TrainerConfig(
        rate=settings["rate"],
        weight_decay=settings["weight_decay"],
        frozen_norms=network.frozen_norms,
        steps=settings["epochs"] * -(-len(train) // settings["batch"]),
        sgd=settings.get("optimiser") == "sgd",
        use_ema=network.use_ema,
    )
    return Trainer(network, config)


def _load_initial_weights(folder: Path, network: ClassifierNetwork, method: str, names: list[str]) -> None:
    """An earlier model's weights; and its last layer too, if its classes are the same."""
    if (card := read_card(folder)).method != method:
        raise UsageError(f"--set start: {card.name} was not trained by {method}.")
    weights = load_file(folder / WEIGHTS).items()
    network.load_state_dict(
        {key: value for key, value in weights if card.labels == names or not key.startswith("head")},
        strict=False,
    )


def _extend_curves(trainer: Trainer[ClassifierNetwork], val: ValidationBatch) -> None:
    """Add a point to the learning curves, if one is due."""
    number = len(trainer.curves) + 1
    if trainer.progress * CURVE_POINTS < number:
        return
    logits = val.logits(trainer.ema)
    point: dict[str, SupportsFloat] = {
        "step": trainer.steps,
        "loss": np.mean(trainer.losses[-max(trainer.steps // number, 1) :]),
        "held_out_loss": torch.nn.functional.cross_entropy(logits, val.labels),
        "held_out_top1": (logits.argmax(1) == val.labels).float().mean(),
    }
    trainer.curves.append({name: round(float(value), 4) for name, value in point.items()})


def validation_batch(images: ImageSet, side: int, size: float) -> ValidationBatch:
    chosen = images[round_robin(images.labels, images.groups)[: int(np.clip(size, 8, 512))]]
    tensors = stack_squares(chosen.images, side), torch.from_numpy(chosen.labels)
    return ValidationBatch(*(tensor.to(best_device()) for tensor in tensors))


def _seconds_per_image(network: OnnxNetwork, images: ImageSet) -> float:
    infer_images(network, images.images[:1])
    started = time.monotonic()
    count = len(infer_images(network, images.images[:64], 0.3).logits)
    return (time.monotonic() - started) / count
