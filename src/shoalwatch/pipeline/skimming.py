"""Decode key frames alone, and then the stretches between the fullest of them."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from shoalwatch.core.errors import InputError
from shoalwatch.imaging.motion import Scene
from shoalwatch.pipeline.footage import check_still_there
from shoalwatch.pipeline.looking import Look, Looker, best_first, nearly
from shoalwatch.pipeline.shots import Shot
from shoalwatch.video.reader import Sampler, Video

AROUND_S = 0.3


class Skimmer(Looker):
    """Its frames are key frames. It goes back for those between, around the fullest."""

    batch_s, first_credit_s, share = np.inf, 3.0, 0.1

    def refined(self, batch: list[Look], following: Shot | None) -> list[Look]:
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
            max_n, peak_s = max(self.purse.max_n, int(counts.max())), looks[counts.argmax()].shot.time_s
            # Only the frames around a new MaxN can tell whether its boxes are fish or flicker.
            around = (times[:-1] < peak_s + AROUND_S) & (times[1:] > peak_s - AROUND_S)
            rows = np.flatnonzero(unread & around).tolist() if max_n > self.purse.max_n else []
            if not rows and self.purse.credit_s > 0:
                rows = [
                    row for row in best_first(promise) if unread[row] and promise[row] > nearly(max_n + 1)
                ]
            if not rows:
                self.purse.max_n = max_n
                return looks
            row = rows[0]
            first, last = shots[row : row + 2]
            stretches[row], unread[row] = [*self._closely(self._between(first, last))], False
            self.purse.credit_s -= last.time_s - first.time_s

    def _skips(self, first: Shot, last: Shot) -> bool:
        """Whether frames were passed over between these two that would have been sampled."""
        frames = last.scene.frame.index - first.scene.frame.index
        samples = (last.time_s - first.time_s) * (self.footage.rate or math.inf)
        return first.part == last.part and last.follows_on and min(frames, samples) > 1.9

    def _between(self, first: Shot, last: Shot) -> list[Shot]:
        """The first shot and those frames, with the views that they would have had."""
        footage, start, end = self.footage, first.scene.frame, last.scene.frame
        part, offset_s = footage.deployment.parts[first.part], first.time_s - start.time_s
        sampler = Sampler(footage.rate, footage.start_s - offset_s)
        until_s = end.time_s - 0.75 / (footage.rate or math.inf)  # the next key frame is slow to decode
        try:
            with Video(part.path) as video:
                frames = [*video.frames_from(start.index, start.time_s, self.detector.fit, sampler, until_s)]
        except InputError:
            check_still_there(part)
            return [first]
        key, *others, _ = (
            Scene(scene.frame, replace(scene.views, background=first.scene.views.background))
            for scene in self.detector.scenes([start, *frames[1:], end])
        )
        return [
            replace(first, scene=key),
            *(Shot(each, first.part, offset_s + each.frame.time_s, True) for each in others),
        ]
