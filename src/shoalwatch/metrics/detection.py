"""Match detections to labels as COCO does, and score the matches."""

import math
from dataclasses import dataclass

import numpy as np

from shoalwatch.core.detections import Detections, areas, intersection_over_area, iou

IOU_STEPS = np.linspace(0.5, 0.95, 10)
RECALL_STEPS = np.linspace(0, 1, 101)
MOST_DETECTIONS = 100
ANY_SIZE = 0.0, math.inf
SIZES = {"small": (0.0, 32.0**2), "medium": (32.0**2, 96.0**2), "large": (96.0**2, math.inf)}
"""COCO's bands of box area, in pixels."""
FALSE, TRUE, IGNORED = 0, 1, -1


@dataclass(frozen=True, eq=False)
class Matches:
    """The verdicts on the detections of one class, in one frame or many."""

    scores: np.ndarray
    decisions: np.ndarray
    """A row for each detection and a column for each of `IOU_STEPS`: `TRUE`, `FALSE` or `IGNORED`."""
    found_at: np.ndarray
    """For each labelled fish, the score of its match at IoU 0.5, or -1."""

    @classmethod
    def joined(cls, parts: list["Matches"]) -> "Matches":
        return cls(
            np.concatenate([part.scores for part in parts]),
            np.concatenate([part.decisions for part in parts]),
            np.concatenate([part.found_at for part in parts]),
        )

    def average_precision(self, step: int = 0) -> float:
        """The 101-point AP at one of `IOU_STEPS`; NaN when nothing is labelled."""
        if not len(self.found_at):
            return math.nan
        decisions = self.decisions[np.argsort(-self.scores, kind="stable"), step]
        hits = np.cumsum(decisions[decisions != IGNORED] == TRUE)
        precision = np.append(hits / np.arange(1, len(hits) + 1), 0)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(envelope[np.searchsorted(hits / len(self.found_at), RECALL_STEPS)].mean())

    def precision_recall_f(self, min_score: float) -> tuple[float, float, float]:
        """At IoU 0.5. A ratio with nothing to divide by is NaN."""
        decisions = self.decisions[self.scores >= min_score, 0]
        hits, claimed, labelled = (decisions == TRUE).sum(), (decisions != IGNORED).sum(), len(self.found_at)
        with np.errstate(invalid="ignore"):
            return float(hits / claimed), float(hits / labelled), float(2 * hits / (claimed + labelled))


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
    best = np.argsort(-found.scores, kind="stable")[:MOST_DETECTIONS]
    found = found[best]
    overlaps = iou(found.boxes, truth) if overlaps is None else overlaps[best]

    def in_band(boxes: np.ndarray) -> np.ndarray:
        return (areas(boxes) >= band[0]) & (areas(boxes) <= band[1])

    overlaps = np.hstack([overlaps, intersection_over_area(found.boxes, ignore)])
    counts = np.append(in_band(truth), np.zeros(len(ignore), bool))
    decisions = np.tile(
        np.where(in_band(found.boxes), FALSE, IGNORED).astype(np.int8)[:, None], len(IOU_STEPS)
    )
    free = np.ones((len(IOU_STEPS), len(counts)), bool)
    found_at = np.full(len(counts), -1.0)
    for row in np.flatnonzero((overlaps >= IOU_STEPS[0]).any(1)):
        allowed = free & (overlaps[row] >= IOU_STEPS[:, None])
        merit = np.where(allowed, overlaps[row] + counts, -1)
        steps = np.flatnonzero(allowed.any(1))
        partners = len(counts) - 1 - merit[steps, ::-1].argmax(1)  # of equals, COCO takes the last
        decisions[row, steps] = np.where(counts[partners], TRUE, IGNORED)
        free[steps, partners] = partners >= len(truth)
        found_at[partners[steps == 0]] = found.scores[row]
    return Matches(found.scores, decisions, found_at[counts])
