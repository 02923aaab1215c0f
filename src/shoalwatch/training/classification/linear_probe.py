"""Fit a linear layer on frozen features. That is so cheap that every fold is held out in turn."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from shoalwatch.core.image_set import ImageSet, round_robin
from shoalwatch.core.threads import cores
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.classifier import infer_images
from shoalwatch.training.classification.augmentation import augment, stack_squares
from shoalwatch.training.classification.calibration import HeldOutOutputs, fit_prototypes
from shoalwatch.training.classification.feature_table import FeatureTable
from shoalwatch.training.classification.other_fish import load_other_fish, other_fish_credit
from shoalwatch.training.classification.run import ClassifierRun, FitResult
from shoalwatch.training.export import save_weights
from shoalwatch.training.methods.probe import EARLY_BLOCKS, MARKINGS_WEIGHTS, LinearProbe
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.tuning.study import Objective

EMBEDDING_SHARE, TUNING_SHARE = 0.6, 0.5
APPEARANCE_PENALTY = 0.02
"""Appearance must cut the error by this much to be given its full weight."""
MAX_IMAGES = 50_000
AUGMENT_UP_TO, MAX_COPIES = 400, 8
"""A class with fewer images than the first gets augmented copies of them."""
SMALL_SIDE, USUAL_SIDE, LARGE_SIDE = 112, 168, 224
LARGE_IMAGE_PX = 150
PIXELS_A_SECOND = 450_000
"""About what one core embeds. A constant, so that the same command picks the same side on a busy computer."""


class LinearProbeRun(ClassifierRun):
    def prepare(self, train: ImageSet, val: ImageSet) -> None:
        super().prepare(train, val)
        if self.job.task == "species" and "side" not in self.user_settings:
            self.settings["side"] = affordable_side(self.images, self.job.budget_s * cores())
        self.network: LinearProbe = self.method.build(len(train.names), self.settings, self.job.backbone)
        self.export(self.network)
        self.job.listener.say(f"Describing {len(self.images)} pictures with DINOv2, on the CPU.")
        self.table = self._feature_table()
        if self.table.measure_count and self.settings["appearance"] == "auto":
            self.settings["appearance"] = self._appearance_weight()
        if self.settings.get("markings") == "auto":
            self.settings["markings"] = self._markings_weight()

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

    def _markings_weight(self) -> float:
        """Colour and markings tell reef fish apart. Among silvery look-alikes they only tell the video."""
        if not self.folds_are_grouped:
            return MARKINGS_WEIGHTS[1]
        return min(
            MARKINGS_WEIGHTS,
            key=lambda weight: self.table.cross_validation_loss(self.settings | {"markings": weight}),
        )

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
            is_early=np.isin(self.network.feature_blocks, EARLY_BLOCKS),
            outliers=load_other_fish() if job.task == "species" else None,
        )


def affordable_side(images: ImageSet, core_seconds: float) -> int:
    """A larger input gains more than more pictures do, once each species has enough of them."""

    def affords(side: int, per_class: int, views: int) -> bool:
        count = views * np.bincount(images.labels).clip(max=per_class).sum()
        return count * side**2 <= EMBEDDING_SHARE * core_seconds * PIXELS_A_SECOND

    is_detailed = np.median([max(image.shape[:2]) for image in images.images]) > LARGE_IMAGE_PX
    if is_detailed and affords(LARGE_SIDE, per_class=200, views=2):
        return LARGE_SIDE
    return USUAL_SIDE if affords(USUAL_SIDE, per_class=50, views=1) else SMALL_SIDE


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
