"""A classifier's scores. Every count-based one comes from the same confusion matrix.

A ratio with nothing to divide by is 0. Means over classes take in only those that have pictures.
"""

import math
from dataclasses import dataclass

import numpy as np

from shoalwatch.core.image_set import UNSEEN_CLASS, ImageSet
from shoalwatch.metrics.bootstrap import Interval, bootstrap_resamples, percentile_interval

CALIBRATION_BINS = 10
ROC_POINTS = 200
SIDES, BANDS = (0, 32, 64, 128), ("under 32 px", "32 to 63 px", "64 to 127 px", "128 px or more")

Curve = list[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class ClassPredictions:
    pictures: ImageSet
    truths: np.ndarray
    """In the model's classes, or `UNSEEN_CLASS`."""
    probabilities: np.ndarray
    named: np.ndarray
    seconds: float = math.nan


@dataclass(frozen=True)
class ClassScores:
    """All but `named_*` and `strangers_*` take each picture's best class, even if its name is `unknown`."""

    pictures: int
    groups: int
    top1: float
    top1_interval: Interval
    macro_recall: float
    macro_recall_interval: Interval
    cross_entropy: float
    calibration_error: float
    micro_auc: float
    named_share: float
    named_top1: float
    strangers: int
    """Pictures of classes that the model does not know. They enter only the next score."""
    strangers_unknown: float
    pictures_a_second: float
    untested: list[str]
    by_class: dict[str, dict[str, float]]
    macro: dict[str, float]
    weighted: dict[str, float]
    top1_by_side: dict[str, float]
    labels: list[str]
    confusion: list[list[int]]
    """A row for each true class and a column for each guess."""
    roc: dict[str, Curve]
    micro_roc: Curve
    calibration: Curve
    """The mean score and the share that is right, in each bin that has pictures."""

    def summary(self) -> dict[str, str]:
        def percent(value: float, interval: Interval) -> str:
            known = (
                ""
                if math.isnan(interval[0])
                else f" (95% interval {100 * interval[0]:.1f} to {100 * interval[1]:.1f})"
            )
            return f"{value:.1%}{known}"

        brief = {
            "top-1": percent(self.top1, self.top1_interval),
            "macro recall": percent(self.macro_recall, self.macro_recall_interval),
            "given a name": f"{self.named_share:.1%}, of which {self.named_top1:.1%} rightly",
        }
        return brief | (
            {"other classes called unknown": f"{self.strangers_unknown:.1%} of {self.strangers}"}
            if self.strangers
            else {}
        )


def score_predictions(guesses: ClassPredictions, labels: list[str]) -> ClassScores:
    ours = guesses.truths != UNSEEN_CLASS
    truths, probabilities, named = guesses.truths[ours], guesses.probabilities[ours], guesses.named[ours]
    best, sureness = probabilities.argmax(1), probabilities.max(1)
    right, matrix, one_hot = (
        best == truths,
        confusion(truths, best, len(labels)),
        np.eye(len(labels), dtype=bool)[truths],
    )
    support = matrix.sum(1)
    tested = np.flatnonzero(support)
    curves = [roc(one_hot[:, label], probabilities[:, label]) for label in range(len(labels))]
    measures = one_vs_rest(matrix) | {"auc": np.array([area(curve) for curve in curves])}
    micro = roc(one_hot.ravel(), probabilities.ravel())
    bins = (sureness * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    in_bins = [bins == each for each in np.unique(bins)]
    bands = np.digitize([max(image.shape[:2]) for image in guesses.pictures[ours].images], SIDES) - 1
    groups = guesses.pictures.groups[ours]
    top1_interval, recall_interval = _intervals(truths, right, groups)
    return ClassScores(
        len(truths),
        len(set(groups)),
        float(right.mean()),
        top1_interval,
        1 - balanced_error(truths, best),
        recall_interval,
        float(-np.log(probabilities[one_hot].clip(1e-15)).mean()),
        float(sum(abs((sureness - right)[rows].sum()) for rows in in_bins) / len(right)),
        area(micro),
        float(named.mean()),
        float(_ratio(right[named].sum(), named.sum())),
        int((~ours).sum()),
        float(_ratio((~guesses.named[~ours]).sum(), (~ours).sum())),
        len(ours) / guesses.seconds,
        [name for name, count in zip(labels, support, strict=True) if not count],
        {
            labels[label]: {"support": int(support[label])}
            | {key: float(values[label]) for key, values in measures.items()}
            for label in tested
        },
        {key: float(values[tested].mean()) for key, values in measures.items()},
        {key: float(np.average(values[tested], weights=support[tested])) for key, values in measures.items()},
        {BANDS[band]: float(right[bands == band].mean()) for band in np.unique(bands)},
        labels,
        matrix.tolist(),
        {labels[label]: _thinned(curves[label]) for label in tested},
        _thinned(micro),
        [(float(sureness[rows].mean()), float(right[rows].mean())) for rows in in_bins],
    )


def confusion(truths: np.ndarray, guesses: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(truths * classes + guesses, minlength=classes**2).reshape(classes, classes)


def one_vs_rest(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure for each class, taking it as the positive one and all others as negative."""
    hits = np.diag(matrix).astype(float)
    missed, false = matrix.sum(1) - hits, matrix.sum(0) - hits
    rejected = matrix.sum() - hits - missed - false
    margins = (hits + false) * (hits + missed) * (rejected + false) * (rejected + missed)
    return {
        "precision": _ratio(hits, hits + false),
        "recall": _ratio(hits, hits + missed),
        "f1": _ratio(2 * hits, 2 * hits + false + missed),
        "specificity": _ratio(rejected, rejected + false),
        "npv": _ratio(rejected, rejected + missed),
        "fpr": _ratio(false, rejected + false),
        "fnr": _ratio(missed, hits + missed),
        "mcc": _ratio(hits * rejected - false * missed, np.sqrt(margins)),
        "one_vs_rest_accuracy": _ratio(hits + rejected, matrix.sum()),
        "one_vs_rest_error": _ratio(missed + false, matrix.sum()),
    }


def balanced_error(truths: np.ndarray, guesses: np.ndarray) -> float:
    """One less the mean recall of the classes that occur."""
    sizes = np.bincount(truths)
    return float(_ratio(np.bincount(truths, truths != guesses), sizes)[sizes > 0].mean())


def roc(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Rows of false and true positive rates, one for each distinct score. Empty without both kinds."""
    if positive.all() or not positive.any():
        return np.empty((0, 2))
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    counts = np.c_[np.cumsum(~positive[order]), np.cumsum(positive[order])][ends]
    return np.vstack([[0, 0], counts / counts[-1]])


def area(curve: np.ndarray) -> float:
    return float(np.trapezoid(curve[:, 1], curve[:, 0])) if len(curve) else math.nan


def _thinned(curve: np.ndarray) -> Curve:
    _, rows = np.unique((curve.sum(1) * ROC_POINTS / 2).astype(int), return_index=True)
    return [(x, y) for x, y in curve[rows].round(4).tolist()]


def _intervals(truths: np.ndarray, right: np.ndarray, groups: np.ndarray) -> tuple[Interval, Interval]:
    """Of top-1 and of macro recall, from drawing whole groups with replacement."""
    names, numbers = np.unique(groups, return_inverse=True)
    top1, recalls = [], []
    for draw in bootstrap_resamples(len(names)):
        weights = np.bincount(draw, minlength=len(names))[numbers]
        hits, sizes = np.bincount(truths, weights * right), np.bincount(truths, weights)
        top1.append(hits.sum() / sizes.sum())
        recalls.append(_ratio(hits, sizes)[sizes > 0].mean())
    return percentile_interval(top1), percentile_interval(recalls)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, math.inf)
