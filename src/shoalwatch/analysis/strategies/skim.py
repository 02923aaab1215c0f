"""Decode key frames alone, and then the stretches between the fullest of them."""

import math
from copy import copy
from dataclasses import replace
from itertools import pairwise

import numpy as np

from shoalwatch.analysis.sources.base import check_unchanged
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.analysis.strategies.full import (
    DetectionStrategy,
    FrameDetections,
    descending_order,
    min_soft_count,
)
from shoalwatch.core.analysis import Deployment
from shoalwatch.core.errors import InputError
from shoalwatch.models.detector import Detector
from shoalwatch.video.reader import FrameSampler, VideoReader

PEAK_MARGIN_S = 0.3
"""Only the frames this near a new MaxN can tell whether its boxes are fish or flicker."""


class SkimStrategy(DetectionStrategy):
    """Its batches hold key frames. It goes back to the file for the frames between them."""

    batch_s, initial_credit_s, credit_share = np.inf, 3.0, 0.1

    def __init__(
        self, detector: Detector, min_score: float, deployment: Deployment, rate: float | None
    ) -> None:
        super().__init__(detector, min_score)
        self._deployment, self._rate = deployment, rate

    def refine(self, batch: list[FrameDetections], following: SampledFrame | None) -> list[FrameDetections]:
        self._add_credit(batch)
        keys = [*(each.sampled for each in batch), *filter(None, [following])]
        times = np.array([sampled.time_s for sampled in keys])
        unread = np.array([self._has_frames_between(*pair) for pair in pairwise(keys)], bool)
        stretches, soft_counts = [[each] for each in batch], self._soft_counts(batch)
        ends = np.append(soft_counts, soft_counts[-1])[: len(keys)]
        priority = np.maximum(ends[:-1], ends[1:]) + 0.2 * np.minimum(ends[:-1], ends[1:])
        while True:
            refined = [each for stretch in stretches for each in stretch]
            counts = self._counts(refined)
            max_n, peak_s = max(self.budget.max_n, int(counts.max())), refined[counts.argmax()].sampled.time_s
            near_peak = (times[:-1] < peak_s + PEAK_MARGIN_S) & (times[1:] > peak_s - PEAK_MARGIN_S)
            rows = np.flatnonzero(unread & near_peak).tolist() if max_n > self.budget.max_n else []
            if not rows and self.budget.credit_s > 0:
                candidates = unread & (priority > min_soft_count(max_n + 1))
                rows = [row for row in descending_order(priority) if candidates[row]]
            if not rows:
                self.budget.max_n = max_n
                return refined
            row = rows[0]
            first, last = keys[row : row + 2]
            stretches[row], unread[row] = [*self._run_detector(self._read_between(first, last))], False
            self.budget.credit_s -= last.time_s - first.time_s

    def _has_frames_between(self, first: SampledFrame, last: SampledFrame) -> bool:
        """Whether frames were passed over between these two that would have been sampled."""
        frames = last.frame.index - first.frame.index
        samples = (last.time_s - first.time_s) * (self._rate or math.inf)
        return first.part == last.part and last.continuous and min(frames, samples) > 1.9

    def _read_between(self, first: SampledFrame, last: SampledFrame) -> list[SampledFrame]:
        """The first frame and those up to the last, with the views that they would have had."""
        start, end = first.frame, last.frame
        part, offset_s = self._deployment.parts[first.part], first.time_s - start.time_s
        sampler = FrameSampler(self._rate, self._deployment.start_s - offset_s)
        until_s = end.time_s - 0.75 / (self._rate or math.inf)  # the next key frame is slow to decode
        try:
            with VideoReader(part.path, frame_interval_s=part.frame_interval_s) as video:
                video.decode_only(copy(sampler))
                frames = [
                    *video.frames_from(start.index, start.time_s, self.detector.input_size, sampler, until_s)
                ]
        except InputError:
            check_unchanged(part)
            return [first]
        key, *others, _ = (
            replace(frame, motion=replace(frame.views, background=first.frame.views.background))
            for frame in self.detector.prepare([start, *frames[1:], end])
        )
        return [
            replace(first, frame=key),
            *(SampledFrame(each, first.part, offset_s + each.time_s, continuous=True) for each in others),
        ]
