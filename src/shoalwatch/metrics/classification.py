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
SIDE_EDGES, SIDE_BANDS = (0, 32, 64, 128), ("under 32 px", "32 to 63 px", "64 to 127 px", "128 px or more")

Curve = list[tuple[float, float]]


@dataclass(frozen=True, eq=False)
class ClassPredictions:
    pictures: ImageSet
    truths: np.ndarray
    """In the model's classes, or `UNSEEN_CLASS`."""
    probabilities: np.ndarray
    named: np.ndarray
    seconds: float = math.nan


@dataclass(frozen=True, kw_only=True)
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


def score_predictions(predictions: ClassPredictions, labels: list[str]) -> ClassScores:
    in_classes = predictions.truths != UNSEEN_CLASS
    truths, probabilities, named = (
        predictions.truths[in_classes],
        predictions.probabilities[in_classes],
        predictions.named[in_classes],
    )
    best, confidence = probabilities.argmax(1), probabilities.max(1)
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
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    in_bins = [bins == each for each in np.unique(bins)]
    bands = (
        np.digitize([max(image.shape[:2]) for image in predictions.pictures[in_classes].images], SIDE_EDGES)
        - 1
    )
    groups = predictions.pictures.groups[in_classes]
    top1_interval, recall_interval = _intervals(truths, right, groups)
    return ClassScores(
        pictures=len(truths),
        groups=len(set(groups)),
        top1=float(right.mean()),
        top1_interval=top1_interval,
        macro_recall=1 - balanced_error(truths, best),
        macro_recall_interval=recall_interval,
        cross_entropy=float(-np.log(probabilities[one_hot].clip(1e-15)).mean()),
        calibration_error=float(sum(abs((confidence - right)[rows].sum()) for rows in in_bins) / len(right)),
        micro_auc=area(micro),
        named_share=float(named.mean()),
        named_top1=float(_ratio(right[named].sum(), named.sum())),
        strangers=int((~in_classes).sum()),
        strangers_unknown=float(_ratio((~predictions.named[~in_classes]).sum(), (~in_classes).sum())),
        pictures_a_second=len(in_classes) / predictions.seconds,
        untested=[name for name, count in zip(labels, support, strict=True) if not count],
        by_class={
            labels[label]: {"support": int(support[label])}
            | {key: float(values[label]) for key, values in measures.items()}
            for label in tested
        },
        macro={key: float(values[tested].mean()) for key, values in measures.items()},
        weighted={
            key: float(np.average(values[tested], weights=support[tested]))
            for key, values in measures.items()
        },
        top1_by_side={SIDE_BANDS[band]: float(right[bands == band].mean()) for band in np.unique(bands)},
        labels=labels,
        confusion=matrix.tolist(),
        roc={labels[label]: _subsampled(curves[label]) for label in tested},
        micro_roc=_subsampled(micro),
        calibration=[(float(confidence[rows].mean()), float(right[rows].mean())) for rows in in_bins],
    )


def confusion(truths: np.ndarray, predictions: np.ndarray, classes: int) -> np.ndarray:
    return np.bincount(truths * classes + predictions, minlength=classes**2).reshape(classes, classes)


def one_vs_rest(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Each measure for each class, taking it as the positive one and all others as negative."""
    true_positives = np.diag(matrix).astype(float)
    false_negatives, false_positives = matrix.sum(1) - true_positives, matrix.sum(0) - true_positives
    true_negatives = matrix.sum() - true_positives - false_negatives - false_positives
    margins = (
        (true_positives + false_positives)
        * (true_positives + false_negatives)
        * (true_negatives + false_positives)
        * (true_negatives + false_negatives)
    )
    return {
        "precision": _ratio(true_positives, true_positives + false_positives),
        "recall": _ratio(true_positives, true_positives + false_negatives),
        "f1": _ratio(2 * true_positives, 2 * true_positives + false_positives + false_negatives),
        "specificity": _ratio(true_negatives, true_negatives + false_positives),
        "npv": _ratio(true_negatives, true_negatives + false_negatives),
        "fpr": _ratio(false_positives, true_negatives + false_positives),
        "fnr": _ratio(false_negatives, true_positives + false_negatives),
        "mcc": _ratio(true_positives * true_negatives - false_positives * false_negatives, np.sqrt(margins)),
        "one_vs_rest_accuracy": _ratio(true_positives + true_negatives, matrix.sum()),
        "one_vs_rest_error": _ratio(false_negatives + false_positives, matrix.sum()),
    }


def balanced_error(truths: np.ndarray, predictions: np.ndarray) -> float:
    """One less the mean recall of the classes that occur."""
    sizes = np.bincount(truths)
    return float(_ratio(np.bincount(truths, truths != predictions), sizes)[sizes > 0].mean())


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


def _subsampled(curve: np.ndarray) -> Curve:
    _, rows = np.unique((curve.sum(1) * ROC_POINTS / 2).astype(int), return_index=True)
    return [(x, y) for x, y in curve[rows].round(4).tolist()]


def _intervals(truths: np.ndarray, right: np.ndarray, groups: np.ndarray) -> tuple[Interval, Interval]:
    """Of top-1 and of macro recall, from drawing whole groups with replacement."""
    names, numbers = np.unique(groups, return_inverse=True)
    top1, recalls = [], []
    for draw in bootstrap_resamples(len(names)):
        weights = np.bincount(draw, minlength=len(names))[numbers]
        true_positives, sizes = np.bincount(truths, weights * right), np.bincount(truths, weights)
        top1.append(true_positives.sum() / sizes.sum())
        recalls.append(_ratio(true_positives, sizes)[sizes > 0].mean())
    return percentile_interval(top1), percentile_interval(recalls)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, math.inf)
