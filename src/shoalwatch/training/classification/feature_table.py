"""The frozen features of the training images, with what is needed to fit and test a linear layer on them."""

from dataclasses import dataclass

import numpy as np

from shoalwatch.metrics.classification import balanced_error
from shoalwatch.training.classification.folds import NEVER_HELD_OUT
from shoalwatch.training.classification.ridge import LinearClassifier, fit_ridge
from shoalwatch.training.options import Hyperparameters

MAX_COMPARED = 1200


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
    is_early: np.ndarray
    """For each number of the embedding: whether it comes from an early block."""
    outliers: np.ndarray | None
    """For species: embeddings of other fish, which belong to no fold."""

    @property
    def embedding_size(self) -> int:
        return len(self.is_early)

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
        if "markings" in settings:
            weights[self.is_early] = settings["markings"]
            weights /= np.square(weights).mean() ** 0.5
        elif self.measure_count:  # together, they weigh as much as the embedding at an `appearance` of 1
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

    def cross_validation_loss(self, settings: Hyperparameters) -> float:
        """The squared error on some originals. With few pictures it is steadier than a count of mistakes."""
        rows, loss = np.flatnonzero(self.is_original)[:MAX_COMPARED], 0.0
        for fold in self.held_out_folds:
            held, rest = rows[self.folds[rows] == fold], rows[self.folds[rows] != fold]
            outputs = self.fit(rest, settings)(self.features[held])
            loss += np.square(outputs - np.eye(self.classes)[self.labels[held]]).sum()
        return loss
