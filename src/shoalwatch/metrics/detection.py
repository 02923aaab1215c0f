"""Match detections to labels with pycocotools, and score the matches."""

import math
from dataclasses import dataclass

import numpy as np
from pycocotools.cocoeval import COCOeval

from shoalwatch.core.detections import Detections, areas, intersection_over_area, iou

IOU_STEPS = np.linspace(0.5, 0.95, 10)
RECALL_STEPS = np.linspace(0, 1, 101)
MAX_DETECTIONS = 100
ANY_SIZE = 0.0, math.inf
SIZES = {"small": (0.0, 32.0**2), "medium": (32.0**2, 96.0**2), "large": (96.0**2, math.inf)}
"""COCO's bands of box area, in pixels."""
FALSE, TRUE, IGNORED = 0, 1, -1


@dataclass(frozen=True, eq=False)
class Matches:
    """The matched detections of one class, in one frame or many.

    They pool by concatenation, so a bootstrap need not run COCO's slow accumulation for each resample.
    """

    scores: np.ndarray
    outcomes: np.ndarray
    """A row for each detection and a column for each of `IOU_STEPS`: `TRUE`, `FALSE` or `IGNORED`."""
    found_at: np.ndarray
    """For each labelled fish, the score of its match at IoU 0.5, or -1."""

    @classmethod
    def joined(cls, parts: list["Matches"]) -> "Matches":
        return cls(
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.outcomes for part in parts]),
            np.concatenate([part.found_at for part in parts]),
        )

    def average_precision(self, step: int = 0) -> float:
        """The 101-point AP at one of `IOU_STEPS`; NaN when nothing is labelled."""
        if not len(self.found_at):
            return math.nan
        outcomes = self.outcomes[np.argsort(-self.scores, kind="stable"), step]
        true_positives = np.cumsum(outcomes[outcomes != IGNORED] == TRUE)
        precision = np.append(true_positives / np.arange(1, len(true_positives) + 1), 0)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(envelope[np.searchsorted(true_positives / len(self.found_at), RECALL_STEPS)].mean())

    def precision_recall_f(self, min_score: float) -> tuple[float, float, float]:
        """At IoU 0.5. A ratio with nothing to divide by is NaN."""
        outcomes = self.outcomes[self.scores >= min_score, 0]
        true_positives, predicted, labelled = (
            (outcomes == TRUE).sum(),
            (outcomes != IGNORED).sum(),
            len(self.found_at),
        )
        with np.errstate(invalid="ignore"):
            return (
                float(true_positives / predicted),
                float(true_positives / labelled),
                float(2 * true_positives / (predicted + labelled)),
            )


def match(
    found: Detections,
    truth: np.ndarray,
    ignore: np.ndarray,
    band: tuple[float, float] = ANY_SIZE,
    overlaps: np.ndarray | None = None,
) -> Matches:
    """Pair one frame's detections with its true boxes, best score first, at every IoU step.

    A detection on a region to ignore, or on a fish outside the size band, is neither right nor wrong.
    `overlaps`, of each detection with each fish, stand in for those of the boxes.
    """
    best = np.argsort(-found.scores, kind="stable")[:MAX_DETECTIONS]
    found = found[best]
    overlaps = iou(found.boxes, truth) if overlaps is None else overlaps[best]
    annotations = [
        {"id": number, "area": area, "iscrowd": number > len(truth), "ignore": number > len(truth)}
        for number, area in enumerate([*areas(truth), *areas(ignore)], 1)
    ]
    results = [
        {"id": number, "area": area, "score": score}
        for number, (area, score) in enumerate(zip(areas(found.boxes), found.scores, strict=True), 1)
    ]
    evaluator = COCOeval(iouType="bbox")  # given one image and class directly, with no dataset to index
    evaluator._gts, evaluator._dts = {(0, 0): annotations}, {(0, 0): results}
    evaluator.ious = {(0, 0): np.hstack([overlaps, intersection_over_area(found.boxes, ignore)])}
    if not (result := evaluator.evaluateImg(0, 0, band, MAX_DETECTIONS)):
        return Matches(np.empty(0), np.empty((0, len(IOU_STEPS)), np.int8), np.empty(0))
    outcomes = np.where(result["dtIgnore"], IGNORED, np.where(result["dtMatches"], TRUE, FALSE))
    matched_ids = result["gtMatches"][0, result["gtIgnore"] == 0].astype(int)
    return Matches(found.scores, outcomes.T.astype(np.int8), np.r_[-1.0, found.scores][matched_ids])
