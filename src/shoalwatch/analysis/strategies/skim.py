"""Decode key frames alone, and then the stretches between the fullest of them."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from shoalwatch.analysis.frames import SampledFrame
from shoalwatch.analysis.source import check_unchanged
from shoalwatch.analysis.strategies.full import DetectionStrategy, FrameDetections, best_first, nearly
from shoalwatch.core.errors import InputError
from shoalwatch.video.reader import FrameSampler, VideoReader

AROUND_S = 0.3


class SkimStrategy(DetectionStrategy):
    """Its frames are key frames. It goes back for those between, around the fullest."""

    batch_s, first_credit_s, share = np.inf, 3.0, 0.1

    def refined(self, batch: list[FrameDetections], following: SampledFrame | None) -> list[FrameDetections]:
        self._earn(batch)
        shots = [*(shot for shot, _ in batch), *filter(None, [following])]
        times = np.array([shot.time_s for shot in shots])
        unread = np.array([self._skips(*pair) for pair in pairwise(shots)], bool)
        stretches, ends = [[look] for look in batch], self._promise(batch)
        ends = np.append(ends, ends[-1])[: len(shots)]
        promise = np.maximum(ends[:-1], ends[1:]) + 0.2 * np.minimum(ends[:-1], ends[1:])
        while True:
            looks = [look for stretch in stretches for look in stretch]
            counts = self._counts(looks)
            max_n, peak_s = max(self.budget.max_n, int(counts.max())), looks[counts.argmax()].shot.time_s
            # Only the frames around a new MaxN can tell whether its boxes are fish or flicker.
            around = (times[:-1] < peak_s + AROUND_S) & (times[1:] > peak_s - AROUND_S)
            rows = np.flatnonzero(unread & around).tolist() if max_n > self.budget.max_n else []
            if not rows and self.budget.credit_s > 0:
                rows = [
                    row for row in best_first(promise) if unread[row] and promise[row] > nearly(max_n + 1)
                ]
            if not rows:
                self.budget.max_n = max_n
                return looks
            row = rows[0]
            first, last = shots[row : row + 2]
            stretches[row], unread[row] = [*self._closely(self._between(first, last))], False
            self.budget.credit_s -= last.time_s - first.time_s

    def _skips(self, first: SampledFrame, last: SampledFrame) -> bool:
        """Whether frames were passed over between these two that would have been sampled."""
        frames = last.frame.index - first.frame.index
        samples = (last.time_s - first.time_s) * (self.footage.rate or math.inf)
        return first.part == last.part and last.continuous and min(frames, samples) > 1.9

    def _between(self, first: SampledFrame, last: SampledFrame) -> list[SampledFrame]:
        """The first shot and those frames, with the views that they would have had."""
        footage, start, end = self.footage, first.frame, last.frame
        part, offset_s = footage.deployment.parts[first.part], first.time_s - start.time_s
        sampler = FrameSampler(footage.rate, footage.start_s - offset_s)
        until_s = end.time_s - 0.75 / (footage.rate or math.inf)  # the next key frame is slow to decode
        try:
            with VideoReader(part.path) as video:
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
            *(SampledFrame(each, first.part, offset_s + each.time_s, True) for each in others),
        ]
