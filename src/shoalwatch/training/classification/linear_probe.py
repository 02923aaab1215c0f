"""Fit a linear layer on frozen features. That is so cheap that every fold is held out in turn."""

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from shoalwatch.core.image_set import ImageSet, round_robin
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.classifier import infer_images
from shoalwatch.training.classification.augmentation import augment, stack_squares
from shoalwatch.training.classification.calibration import HeldOutOutputs, fit_prototypes
from shoalwatch.training.classification.folds import NEVER_HELD_OUT
from shoalwatch.training.classification.other_fish import load_other_fish, other_fish_credit
from shoalwatch.training.classification.ridge import LinearClassifier, fit_ridge
from shoalwatch.training.classification.run import ClassifierRun, FitResult
from shoalwatch.training.export import save_weights
from shoalwatch.training.methods.probe import LinearProbe
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.tuning.study import Objective

EMBEDDING_SHARE, TUNING_SHARE = 0.6, 0.5
APPEARANCE_PENALTY = 0.02
"""Appearance must cut the error by this much to be given its full weight."""
MAX_IMAGES = 50_000
AUGMENT_UP_TO, MAX_COPIES = 200, 8
"""A class with fewer images than the first gets augmented copies of them."""


@dataclass(frozen=True, kw_only=True)
class FeatureTable:
    """A row for each image, and for each augmented copy."""

    image_rows: np.ndarray
    is_original: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    classes: int
    features: np.ndarray
    """The embedding, followed by a behaviour's measures."""
    embedding_size: int
    outliers: np.ndarray | None
    """For species: embeddings of other fish, which belong to no fold."""

    @property
    def embeddings(self) -> np.ndarray:
        return self.features[:, : self.embedding_size]

    @property
    def measure_count(self) -> int:
        return self.features.shape[1] - self.embedding_size

    @property
    def held_out_folds(self) -> list[int]:
        return [fold for fold in np.unique(self.folds[self.is_original]) if fold != NEVER_HELD_OUT]

    def fit(self, rows: np.ndarray, settings: Hyperparameters) -> LinearClassifier:
        weights = np.ones(self.features.shape[1])
        if (
            self.measure_count
        ):  # together, the measures weigh as much as the embedding at an `appearance` of 1
            weights[: self.embedding_size] = settings["appearance"]
            weights[self.embedding_size :] = (self.embedding_size / self.measure_count) ** 0.5
        return fit_ridge(
            self.features[rows], self.labels[rows], self.groups[rows], self.classes, settings, weights
        )

    def cross_validation_error(self, settings: Hyperparameters) -> float:
        masks = [self.folds == fold for fold in self.held_out_folds]
        predicted = [self.fit(~held, settings)(self.features[held]).argmax(1) for held in masks]
        return balanced_error(
            np.concatenate([self.labels[held] for held in masks]), np.concatenate(predicted)
        )


class LinearProbeRun(ClassifierRun):
    def prepare(self, train: ImageSet, val: ImageSet) -> None:
        super().prepare(train, val)
        self.network: LinearProbe = self.method.build(len(train.names), self.settings, self.job.backbone)
        self.export(self.network)
        self.job.listener.say(f"Describing {len(self.images)} pictures with DINOv2, on the CPU.")
        self.table = self._feature_table()
        if self.table.measure_count and self.settings["appearance"] == "auto":
            self.settings["appearance"] = self._appearance_weight()

    def tuning_seconds(self) -> float:
        return TUNING_SHARE * self.job.left_s

    def objective(self, seconds: float) -> Objective:
        return partial(_error_on_alternate_folds, self.table)

    def fit_network(self) -> FitResult:
        table, held_out = self.table, self._cross_validate()
        linear = table.fit(np.ones(len(table.labels), bool), self.settings)
        weight, measure_weights = np.hsplit(linear.weight, [table.embedding_size])
        self.network.head.load_state_dict({"weight": torch.tensor(weight), "bias": torch.tensor(linear.bias)})
        save_weights(self.network, self.workspace.staged)
        originals, copies = table.is_original.sum(), (~table.is_original).sum()
        return FitResult(
            side=self.network.side,
            calibration=replace(
                fit_prototypes(table.embeddings, table.labels, table.outliers),
                measure_weights=measure_weights,
            ),
            held_out=held_out,
            train_size=originals,
            other_data=[] if table.outliers is None else [other_fish_credit(len(table.outliers))],
            about=f"fitted to {originals} pictures and {copies} augmented copies",
        )

    def _cross_validate(self) -> HeldOutOutputs:
        """Out-of-fold outputs, for as many folds as there is time for."""
        table, parts = self.table, []
        for fold in table.held_out_folds:
            started, held, rest = (
                time.monotonic(),
                (table.folds == fold) & table.is_original,
                table.folds != fold,
            )
            logits = table.fit(rest, self.settings)(table.features[held])
            prototypes = fit_prototypes(table.embeddings[rest], table.labels[rest], table.outliers)
            similarity = prototypes.similarity(table.embeddings[held], logits)
            parts.append(HeldOutOutputs(table.image_rows[held], logits, similarity))
            if self.job.left_s < 3 * (time.monotonic() - started) > 3:
                break
        return HeldOutOutputs.concatenate(parts)

    def _appearance_weight(self) -> float:
        """With few recordings, appearance identifies the recording and not the behaviour."""

        def cost(weight: float) -> float:
            error = self.table.cross_validation_error(self.settings | {"appearance": weight})
            return error + APPEARANCE_PENALTY * weight

        return min((0.0, 0.1, 0.3, 1.0), key=cost) if self.folds_are_grouped else 0.0

    def _feature_table(self) -> FeatureTable:
        """Of as many images as there is time for."""
        job, images, rng = self.job, self.images, np.random.default_rng(0)
        rows, is_original = _embedding_order(images, augmented=not self.settings.get("measures"))
        inputs = (
            images.images[row]
            if original
            else augment(stack_squares([images.images[row]], self.network.side), rng)[0].numpy()
            for row, original in zip(rows, is_original, strict=True)
        )
        share = (
            EMBEDDING_SHARE * max(len(rows) / (len(rows) + len(self.val)), 0.7) * (0.7 if job.tune else 1.2)
        )
        embeddings = infer_images(
            self.load_exported(),
            inputs,
            share * job.left_s,
            5 * len(images.names),
            lambda done: job.listener.advance("Describing", done, len(rows)),
        ).embeddings
        used = rows[: len(embeddings)]
        return FeatureTable(
            image_rows=used,
            is_original=is_original[: len(used)],
            labels=images.labels[used],
            groups=images.groups[used],
            folds=self.folds[used],
            classes=len(images.names),
            features=embeddings
            if images.measures is None
            else np.hstack([embeddings, images.measures[used]]),
            embedding_size=embeddings.shape[1],
            outliers=load_other_fish() if job.task == "species" else None,
        )


def _error_on_alternate_folds(table: FeatureTable, settings: Hyperparameters, seconds: float) -> float:
    held = np.isin(table.folds, table.held_out_folds[1::2])
    scored = held & table.is_original
    return balanced_error(table.labels[scored], table.fit(~held, settings)(table.features[scored]).argmax(1))


def _embedding_order(images: ImageSet, augmented: bool) -> tuple[np.ndarray, np.ndarray]:
    """The row of each image to embed, and whether it is the original or an augmented copy.

    Classes take turns, so a short budget drops only images of the commonest.
    """
    order, sizes = round_robin(images.labels, images.groups)[:MAX_IMAGES], np.bincount(images.labels)
    copies, copy_number = np.tile(order, MAX_COPIES), np.repeat(np.arange(1, MAX_COPIES + 1), len(order))
    rows = np.append(order, copies[copy_number * sizes[images.labels[copies]] < AUGMENT_UP_TO * augmented])
    rank_in_class = np.empty(len(rows), int)
    for label in range(len(sizes)):
        in_class = images.labels[rows] == label
        rank_in_class[in_class] = np.arange(in_class.sum())
    sequence = np.argsort(rank_in_class, kind="stable")
    return rows[sequence], sequence < len(order)
