"""Learn from held-out groups how sure a classifier may be, and when a picture is unlike all it knows."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.cluster import KMeans
from sklearn.linear_model import Ridge

from shoalwatch.models.open_set import OpenSetCalibration, l2_normalise

MAX_PROTOTYPES, MAX_CLUSTERED = 32, 400
"""For each class: the most that are kept, and the most pictures that they are drawn from."""
OUTLIER_TARGET, OUTLIER_PENALTY = 2.0, 1.0
"""The outlier score is a ridge regression on this target for outliers, and on 0 for the classes."""
FALSE_REJECT_RATE = 0.035
"""Of pictures of known classes, the share that is given up to reject other classes."""


@dataclass(frozen=True)
class HeldOutOutputs:
    """What a model made of pictures whose groups it had not seen."""

    rows: np.ndarray
    logits: np.ndarray
    similarity: np.ndarray

    @classmethod
    def concatenate(cls, parts: list["HeldOutOutputs"]) -> "HeldOutOutputs":
        return cls(
            *map(
                np.concatenate,
                zip(*((each.rows, each.logits, each.similarity) for each in parts), strict=True),
            )
        )


def fit_prototypes(
    embeddings: np.ndarray, labels: np.ndarray, outliers: np.ndarray | None = None
) -> OpenSetCalibration:
    """`outliers` are embeddings of images that belong to none of the classes."""
    centre, scale = embeddings.mean(0), embeddings.std(0)
    scale = scale + 0.1 * scale.mean() + 1e-6  # a feature that hardly varied must not drown the rest
    classes = np.unique(labels)
    members = [
        l2_normalise((embeddings[labels == label][:MAX_CLUSTERED] - centre) / scale) for label in classes
    ]
    by_class = [*map(_cluster, members)]
    calibration = OpenSetCalibration(
        centre, scale, np.concatenate(by_class), classes.repeat([*map(len, by_class)])
    )
    if outliers is None:
        return calibration
    points = np.vstack([*members, calibration.normalise(outliers)])
    is_outlier = np.arange(len(points)) >= len(points) - len(outliers)
    ridge = Ridge(OUTLIER_PENALTY, solver="cholesky").fit(points, OUTLIER_TARGET * is_outlier)
    return replace(calibration, outlier_weights=ridge.coef_)


def _cluster(points: np.ndarray) -> np.ndarray:
    """A few unit vectors that stand for these."""
    if len(points) <= MAX_PROTOTYPES:
        return points
    with warnings.catch_warnings(action="ignore"):  # of duplicate images
        clusters = KMeans(MAX_PROTOTYPES, init="random", n_init=1, max_iter=8, random_state=0).fit(points)
    return l2_normalise(clusters.cluster_centers_)


def calibrate(
    calibration: OpenSetCalibration, held_out: HeldOutOutputs, labels: np.ndarray, open_set: bool
) -> OpenSetCalibration:
    """`labels` are the held-out pictures'. Without `open_set`, nothing is ever too unfamiliar."""
    calibration = replace(calibration, temperature=fit_temperature(held_out.logits, labels))
    if not open_set:
        return calibration
    best = held_out.logits.max(1)
    calibration = replace(calibration, logit_weight=float(held_out.similarity.std() / (best.std() + 1e-6)))
    scores = np.sort(calibration.open_set_score(held_out.logits, held_out.similarity))
    spread, below = float(scores.std()) + 1e-3, int(FALSE_REJECT_RATE * (len(scores) + 1))
    # With under about 30 pictures, even the lowest is above the share that may be given up.
    return replace(
        calibration, floor=float(scores[below - 1] if below else scores[0] - spread), spread=spread
    )


def fit_temperature(logits: np.ndarray, labels: np.ndarray) -> float:
    """The least cross-entropy, against Platt's targets: a few right answers do not prove certainty."""
    smoothing, classes = 1 / (len(labels) + 2), logits.shape[1]
    targets = np.eye(classes)[labels] * (1 - smoothing) + smoothing / classes

    def loss(log_temperature: float) -> float:
        return -(targets * log_softmax(logits / np.exp(log_temperature), axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-6, 4), method="bounded").x))
