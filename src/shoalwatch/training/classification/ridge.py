"""A linear classifier on fixed features, by weighted ridge regression on one-hot targets."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from shoalwatch.training.classification.batches import sampling_weights
from shoalwatch.training.options import Hyperparameters

SMOTE_NEIGHBOURS = 5


@dataclass(frozen=True)
class LinearClassifier:
    weight: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weight.T + self.bias


def fit_ridge(
    features: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    classes: int,
    settings: Hyperparameters,
    feature_weights: np.ndarray | float = 1,
) -> LinearClassifier:
    """Features are standardised and then weighted for the fit. The result takes them as they came."""
    centre, spread = features.mean(0), features.std(0)
    factor = (feature_weights / (spread + 1e-3 * spread.mean() + 1e-9) / features.shape[1] ** 0.5).astype(
        np.float32
    )
    points, weights = (features - centre) * factor, None
    if settings["balance"] == "loss":
        weights = sampling_weights(labels, groups, settings["evenness"]) * len(labels)
    elif settings["balance"] == "smote":
        points, labels = smote(points, labels, settings["evenness"], np.random.default_rng(0))
    penalty = settings["penalty"] * max(len(labels) / 500, 1) ** 0.5
    ridge = Ridge(penalty, solver="cholesky").fit(points, np.eye(classes, dtype=np.float32)[labels], weights)
    weight = ridge.coef_ * factor
    return LinearClassifier(weight, ridge.intercept_ - weight @ centre)


def smote(
    points: np.ndarray, labels: np.ndarray, evenness: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Add points to the rarer classes, each on the line from one of its own to a near neighbour."""
    sizes = np.bincount(labels)
    wanted = (sizes ** (1 - evenness) * sizes.max() ** evenness).round().astype(int) - sizes
    parts = [(points, labels)]
    for label in np.flatnonzero((wanted > 0) & (sizes > 1)):
        own, count = points[labels == label], wanted[label]
        near = (
            NearestNeighbors(n_neighbors=min(SMOTE_NEIGHBOURS, len(own) - 1))
            .fit(own)
            .kneighbors(return_distance=False)
        )
        starts = rng.integers(len(own), size=count)
        steps = own[near[starts, rng.integers(near.shape[1], size=count)]] - own[starts]
        parts.append((own[starts] + rng.random((count, 1), np.float32) * steps, np.full(count, label)))
    return np.concatenate([each for each, _ in parts]), np.concatenate([each for _, each in parts])
