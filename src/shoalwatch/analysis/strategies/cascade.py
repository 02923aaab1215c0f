"""Run a fast detector on every frame, and the main one on a share and wherever the MaxN could change."""

from bisect import bisect_right
from functools import cache, partial
from itertools import pairwise

import numpy as np

from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.analysis.strategies.full import (
    DetectionStrategy,
    FrameDetections,
    descending_order,
    min_soft_count,
)
from shoalwatch.analysis.strategies.unchanged import BackgroundCache
from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame
from shoalwatch.models.detector import Detector
from shoalwatch.tracking.propagation import propagate

STRIDE_S = 0.85
"""The longest time over which the main detector's boxes are propagated."""
FRAMES_PER_ROUND = 4


class CascadeStrategy(DetectionStrategy):
    batch_s, initial_credit_s, credit_share = 6.3, 2.0, 0.05

    def __init__(self, detector: Detector, min_score: float, fast_detector: Detector, rate: float) -> None:
        super().__init__(detector, min_score)
        self._step_s, self._predict = 1 / rate, BackgroundCache(self._predict)
        self._predict_fast = BackgroundCache(partial(fast_detector.predict_resized, floor=self.floor))

    def detect(self, frame: Frame) -> Detections:
        return self._predict_fast(frame)

    def refine(self, batch: list[FrameDetections], following: SampledFrame | None) -> list[FrameDetections]:
        self._add_credit(batch)
        frames, refined = [each.sampled for each in batch], list(batch)
        times, verified = [sampled.time_s for sampled in frames], np.zeros(len(batch), bool)

        @cache
        def fill_between(first: int, last: int) -> None:
            span = [each.detections for each in (refined[first], *batch[first + 1 : last], refined[last])]
            propagated = propagate(times[first : last + 1], span, self.detector.threshold)
            for row, detections in enumerate(propagated, first + 1):
                refined[row] = FrameDetections(frames[row], detections, verified=False)

        rows = _stride_rows(frames)
        while rows:
            for row, result in zip(rows, self._run_detector([frames[row] for row in rows]), strict=True):
                refined[row], verified[row] = result, True
            for first, last in pairwise(np.flatnonzero(verified).tolist()):
                if last > first + 1:
                    fill_between(first, last)
            counts = self._counts(refined)
            rows = self._rows_to_verify(refined, counts, verified)
        self.budget.max_n = max(self.budget.max_n, int(counts.max()))
        return refined

    def _rows_to_verify(
        self, batch: list[FrameDetections], counts: np.ndarray, verified: np.ndarray
    ) -> list[int]:
        """A new MaxN never rests on propagated boxes. Frames that come near it share what credit there is."""
        max_n = max(self.budget.max_n, counts[verified].max())
        new_high = (counts > self.budget.max_n) & (counts > np.maximum.accumulate(np.append(0, counts[:-1])))
        needed = np.flatnonzero(~verified & ((counts > max_n) | (new_high & (counts == max_n))))
        if len(needed):
            return needed[descending_order(counts[needed])][:FRAMES_PER_ROUND].tolist()
        priority = np.where(verified, -np.inf, _spread_to_neighbours(self._soft_counts(batch)))
        affordable = min(int(self.budget.credit_s / self._step_s), FRAMES_PER_ROUND)
        rows = [
            row
            for row in descending_order(priority)[:affordable]
            if priority[row] > min_soft_count(max_n + 1)
        ]
        self.budget.credit_s -= len(rows) * self._step_s
        return rows


def _stride_rows(frames: list[SampledFrame]) -> list[int]:
    """Rows at most `STRIDE_S` apart, with the first, the last, and those on both sides of a break."""
    rows, times = [0], [sampled.time_s for sampled in frames]
    breaks = [row for row, sampled in enumerate(frames) if not sampled.continuous] + [len(frames)]
    while (row := rows[-1]) < len(frames) - 1:
        stop = min(bisect_right(times, times[row] + STRIDE_S), breaks[bisect_right(breaks, row)])
        rows.append(max(stop - 1, row + 1))
    return rows


def _spread_to_neighbours(soft_counts: np.ndarray) -> np.ndarray:
    """A peak's count rests on the frames beside it, so they matter nearly as much as it does."""
    padded = np.pad(soft_counts, 1)
    return np.maximum(soft_counts, 0.95 * np.maximum(padded[:-2], padded[2:]))
