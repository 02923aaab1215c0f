"""What the two ways of training a classifier share: the folds, the calibration, the card and the scores."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from shoalwatch.core.errors import InputError
from shoalwatch.core.image_set import UNSEEN_CLASS, ImageSet
from shoalwatch.evaluation.classification import predict_classes
from shoalwatch.metrics.classification import ClassPredictions, score_predictions
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.card import KNOWN, Card
from shoalwatch.models.classifier import Classifier
from shoalwatch.models.open_set import OpenSetCalibration
from shoalwatch.models.runtime import OnnxNetwork, load_network
from shoalwatch.training.classification.calibration import HeldOutOutputs, calibrate
from shoalwatch.training.classification.folds import group_kfold, remove_leakage
from shoalwatch.training.classification.known_views import with_known_views
from shoalwatch.training.export import checksums, export_graph
from shoalwatch.training.methods.classifier import ClassifierNetwork
from shoalwatch.training.run import TrainingRun

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True, kw_only=True)
class FitResult:
    side: int
    calibration: OpenSetCalibration
    """With its prototypes, but not yet calibrated."""
    held_out: HeldOutOutputs
    train_size: int
    about: str
    other_data: list[str] = field(default_factory=list)
    """Credits for what it learned from besides the user's images."""
    curves: list[dict[str, float]] = field(default_factory=list)


class ClassifierRun(TrainingRun[ImageSet]):
    """Held-out groups calibrate the scores. They are also the test, unless there is a validation set."""

    domain_limit = "It has learned these cameras and waters, and may do worse elsewhere."
    folds_with_val = 5

    def prepare(self, train: ImageSet, val: ImageSet) -> None:
        job = self.job
        if len(train.names) < 2:
            raise InputError(f"{self.data_name}: fewer than two classes are left with pictures.")
        self.images, self.val, warnings = remove_leakage(train, val, job.listener, job.task == "species")
        for warning in warnings:
            self.warn(warning)
        labels, count = self.images.labels, self.folds_with_val if len(val) else 5
        self.folds = group_kfold(labels, self.images.groups, count)
        self.folds_are_grouped = bool((self.folds == 0).any())
        if not self.folds_are_grouped:  # scores need some calibration, though it proves nothing
            self.folds = group_kfold(labels, np.arange(len(labels)), count)
        if not (self.folds == 0).any():
            raise InputError(
                f"{self.data_name} has only one picture of each class. Give two at least, or twenty."
            )

    @abstractmethod
    def fit_network(self) -> FitResult:
        """Leave the graph and its weights in the workspace."""

    def fit(self) -> Card:
        job, result = self.job, self.fit_network()
        self.held_out = result.held_out
        labels = self.images.labels[self.held_out.rows]
        self.calibration = calibrate(
            result.calibration, self.held_out, labels, open_set=job.task == "species"
        )
        if job.task == "behaviour":
            has_backbone = bool(self.method.backbone)
            self.calibration = with_known_views(
                self.calibration, self.load_exported(), self.images, has_backbone
            )
            self.held_out = replace(self.held_out, similarity=np.ones(len(labels)))  # all are of known views
        self.calibration.save(self.workspace.staged / KNOWN)
        return Card(
            name=job.model_name,
            method=job.method,
            labels=self.images.names,
            threshold=DEFAULT_THRESHOLD,
            pixels=result.side**2,
            multiple=result.side,
            precision="INT8" if self.method.backbone else "FP32",
            backbone=self.method.backbone,
            checksums=checksums(self.workspace.staged),
            about=f"{job.method}, {result.about}.",
            data=[
                f"{self.data_name}: {result.train_size} pictures in {len(set(self.images.groups))} groups",
                *result.other_data,
            ],
            task=job.task,
            settings=self.settings,
            curves=result.curves,
        )

    def validate(self, card: Card) -> Card:
        untested, summary = card.labels, {}
        predictions, tested_on = self._test_predictions()
        tested = set() if predictions is None else set(predictions.truths) - {UNSEEN_CLASS}
        if predictions and len(tested) >= (1 if len(self.val) else 2):  # one class says little of the rest
            scores = score_predictions(predictions, card.labels)
            untested = scores.untested
            coverage = f", of only {len(tested)} of the {len(card.labels)} classes" if untested else ""
            summary = {
                "tested on": f"{scores.pictures} pictures of {tested_on}{coverage}",
                **scores.summary(),
            }
        if untested:
            self.warn(f"Too few groups to test on, so these are untested: {', '.join(untested)}.")
        return replace(card, scores=summary)

    def _test_predictions(self) -> tuple[ClassPredictions | None, str]:
        """The best test that the data allow, with its name."""
        job = self.job
        if len(self.val):
            classifier = Classifier(self.workspace.staged, job.backbone, job.task)
            shuffled = self.val[np.random.default_rng(0).permutation(len(self.val))]
            return predict_classes(classifier, shuffled, seconds=job.left_s - 2), "the validation set"
        if not self.folds_are_grouped:
            if job.task == "species":
                return None, ""
            self.warn(
                "Each behaviour comes from one recording, so the score cannot be trusted: the model may have "
                "learned the recordings, and not the behaviours. Film each on another day too."
            )
        images = self.images[self.held_out.rows]
        decisions = self.calibration.decisions(
            self.held_out.logits, self.held_out.similarity, DEFAULT_THRESHOLD
        )
        predictions = ClassPredictions(images, images.labels, decisions.probabilities, decisions.named)
        return predictions, "held-out groups" if self.folds_are_grouped else "the training recordings"

    def export(self, network: ClassifierNetwork) -> None:
        export_graph(network, self.workspace.staged, self._backbone_file())

    def load_exported(self) -> OnnxNetwork:
        return load_network(self.workspace.staged, self._backbone_file())

    def _backbone_file(self) -> Path | None:
        return backbone_file(self.job.backbone) if self.method.backbone else None
