"""Spend the large detector where it counts, and let a quick one carry its fish in between."""

from bisect import bisect_right
from functools import cache
from itertools import pairwise

import numpy as np

from shoalwatch.analysis.frames import SampledFrame
from shoalwatch.analysis.source import FileSource
from shoalwatch.analysis.strategies.full import DetectionStrategy, FrameDetections, best_first, nearly
from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame
from shoalwatch.models.detector import Detector
from shoalwatch.tracking.propagation import propagate

STRIDE_S = 0.85
"""The longest time for which a fish is carried."""


class CascadeStrategy(DetectionStrategy):
    """The scout sees every frame. The detector sees a share, and those that could hold the MaxN."""

    batch_s, first_credit_s, share = 6.3, 2.0, 0.05
    AT_ONCE = 4

    def __init__(self, detector: Detector, min_score: float, footage: FileSource, scout: Detector) -> None:
        super().__init__(detector, min_score, footage)
        self.scout = scout

    def glance(self, frame: Frame) -> Detections:
        return self.scout.predict_resized(frame, self.floor)

    def refined(self, batch: list[FrameDetections], following: SampledFrame | None) -> list[FrameDetections]:
        self._earn(batch)
        looks, times = list(batch), [shot.time_s for shot, _ in batch]
        seen, wanted = np.zeros(len(batch), bool), _strides([shot for shot, _ in batch])

        @cache
        def carry(first: int, last: int) -> None:
            frames = [
                looks[first].detections,
                *(found for _, found in batch[first + 1 : last]),
                looks[last].detections,
            ]
            for row, found in enumerate(
                propagate(times[first : last + 1], frames, self.detector.threshold), first + 1
            ):
                looks[row] = FrameDetections(batch[row].shot, found)

        while wanted:
            for row, look in zip(wanted, self._closely([batch[row].shot for row in wanted]), strict=True):
                looks[row], seen[row] = look, True
            for first, last in pairwise(np.flatnonzero(seen).tolist()):
                if last > first + 1:
                    carry(first, last)
            counts = self._counts(looks)
            wanted = self._worth_a_look(looks, counts, seen)
        self.budget.max_n = max(self.budget.max_n, int(counts.max()))
        return looks

    def _worth_a_look(self, looks: list[FrameDetections], counts: np.ndarray, seen: np.ndarray) -> list[int]:
        """A new MaxN is never left to carried boxes. Frames that come near it share what credit there is."""
        max_n, step_s = max(self.budget.max_n, counts[seen].max()), 1 / (self.footage.rate or 1)
        record = (counts > self.budget.max_n) & (counts > np.maximum.accumulate(np.append(0, counts[:-1])))
        needed = np.flatnonzero(~seen & ((counts > max_n) | (record & (counts == max_n))))
        if len(needed):
            return needed[np.argsort(-counts[needed], kind="stable")][: self.AT_ONCE].tolist()
        promise = np.where(seen, -np.inf, _with_neighbours(self._promise(looks)))
        affordable = min(int(self.budget.credit_s / step_s), self.AT_ONCE)
        rows = [row for row in best_first(promise)[:affordable] if promise[row] > nearly(max_n + 1)]
        self.budget.credit_s -= len(rows) * step_s
        return rows


def _strides(shots: list[SampledFrame]) -> list[int]:
    """Rows at most `STRIDE_S` apart, with the first, the last, and those on both sides of a break."""
    rows, times = [0], [shot.time_s for shot in shots]
    breaks = [row for row, shot in enumerate(shots) if not shot.continuous] + [len(shots)]
    while (row := rows[-1]) < len(shots) - 1:
        stop = min(bisect_right(times, times[row] + STRIDE_S), breaks[bisect_right(breaks, row)])
        rows.append(max(stop - 1, row + 1))
    return rows


def _with_neighbours(promise: np.ndarray) -> np.ndarray:
    """A peak's count rests on the frames beside it, so they have nearly its promise."""
    padded = np.pad(promise, 1)
    return np.maximum(promise, 0.95 * np.maximum(padded[:-2], padded[2:]))
