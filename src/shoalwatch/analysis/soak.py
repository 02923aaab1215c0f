"""Find when a rig comes to rest and when it is lifted, decoding little of its footage.

A few dozen key frames find the stretch at rest. Each of its ends is narrowed down with more, and only the
seconds around it are read step by step. Whatever is in doubt is counted.
"""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from shoalwatch.analysis.rest import MIN_CORRELATION, Rest, same_place, travels
from shoalwatch.core.analysis import Soak
from shoalwatch.imaging.camera_motion import HEIGHT, WIDTH, View
from shoalwatch.video.seeking import SparseReader

MIN_FOOTAGE_S = 25.0
FIRST_SAMPLES, SAMPLES, FINER_SAMPLES = 6, 64, 7
MIN_SPACING_S, MAX_EDGE_S = 2.5, 5.0
"""Between samples: the least in the whole footage, and the most across an edge before that is read."""
STEP_S, INSIDE_S, OUTSIDE_S = 0.4, 6.0, 8.0
"""How an edge is read, and how far on either side. A rest that resumes within this was only disturbed."""
MIN_SOAK_SHARE, LONG_SOAK_S = 0.25, 900.0
"""A shorter rest is a pause of a camera that moves."""
MIN_REST_SHARE = 0.5
MAX_ROUNDS = 24
"""An edge that is not settled by then is in doubt. Going on could decode all the footage."""
MAX_BURSTS, BURST_S = 4, 2.0


def find_soak(video: SparseReader) -> Soak:
    if (duration_s := video.duration_s) < MIN_FOOTAGE_S or _is_fixed(video):
        return Soak()
    views = _survey(video, min(SAMPLES, round(duration_s / MIN_SPACING_S)))
    if not (rest := Rest.among(views)):
        return Soak()
    middle_s = rest.views[len(rest.views) // 2].time_s
    rest = rest.with_sway(_read(video, middle_s - INSIDE_S / 2, middle_s + INSIDE_S / 2))
    touchdown_s, haul_s = (_EdgeSearch(video, rest, views, direction).run() for direction in (-1, 1))
    start_s, end_s = touchdown_s or 0, haul_s or duration_s
    inside = [view for view in views if start_s <= view.time_s <= end_s]
    kept = [one.layout @ other.layout >= rest.steadiness / 3 for one, other in pairwise(inside)]
    is_long = end_s - start_s >= min(MIN_SOAK_SHARE * duration_s, LONG_SOAK_S)
    return Soak(touchdown_s, haul_s) if is_long and sum(kept) >= MIN_REST_SHARE * len(kept) else Soak()


def _is_fixed(video: SparseReader) -> bool:
    """Most footage has one view from end to end, which a few frames show."""
    views = _survey(video, FIRST_SAMPLES)
    links = [one.layout @ other.layout for one, other in pairwise(views)]
    return not links or min(links) >= max(2 * MIN_CORRELATION, 0.8 * np.median(links))


def _survey(video: SparseReader, count: int) -> list[View]:
    """From the very start to the very end. There are two at each, as a rig that swings comes back."""
    spacing_s = video.duration_s / (count - 1)
    start = _read(video, 0, 1, 0.9)
    between = _sample(video, spacing_s * np.arange(1, count - 1), spacing_s / 2)
    return start + between + _read(video, video.duration_s - 1.3, video.duration_s, 0.9)


def _sample(video: SparseReader, times_s: Iterable[float], slack_s: float) -> list[View]:
    frames = (next(video.frames(time_s, 0, lambda _: (WIDTH, HEIGHT), slack_s), None) for time_s in times_s)
    return [View(frame.time_s, frame.image) for frame in frames if frame]


def _read(video: SparseReader, start_s: float, end_s: float, step_s: float = STEP_S) -> list[View]:
    frames = video.frames(max(start_s, 0), step_s, lambda _: (WIDTH, HEIGHT), end_s=end_s)
    return [View(frame.time_s, frame.image) for frame in frames]


class _EdgeSearch:
    """Works outwards from the rest: back to touchdown, or on to the haul."""

    def __init__(self, video: SparseReader, rest: Rest, views: list[View], direction: int) -> None:
        self._video, self._rest, self._views, self._direction = video, rest, list(views), direction
        self._known = rest.views[len(rest.views) // 2]
        """The outermost that is sure to be at rest."""
        self._moving = set[View]()

    def run(self) -> float | None:
        """None if the rest lasts to that end of the footage, or if nothing shows that the camera moved."""
        narrowed, found = set[View](), None
        for _ in range(MAX_ROUNDS):
            inner = self._outermost_candidate()
            outer = next(iter(self._beyond(inner, self._views)), inner)
            if (gap_s := abs(outer.time_s - inner.time_s)) > MAX_EDGE_S and not {inner, outer} <= narrowed:
                narrowed |= {inner, outer}
                self._narrow(*sorted([inner.time_s, outer.time_s]))
                continue
            reach_s = self._direction * np.array([-INSIDE_S, min(gap_s, MAX_EDGE_S) + OUTSIDE_S])
            steps = sorted(_read(self._video, *sorted(inner.time_s + reach_s)), key=self._outward)
            if stay := self._rest.last_stay(steps, inner):
                found = stay, steps
                if self._outward(stay[-1]) <= self._outward(outer) + 1:
                    break
                self._known = stay[-1]
            elif inner is self._known:
                break
            else:
                self._moving.add(inner)
        else:
            return None
        return round(found[0][-1].time_s, 3) if found and self._was_left(*found) else None

    def _outward(self, view: View) -> float:
        return self._direction * view.time_s

    def _beyond(self, inner: View, views: list[View]) -> list[View]:
        return sorted(
            (each for each in views if self._outward(each) > self._outward(inner)), key=self._outward
        )

    def _outermost_candidate(self) -> View:
        last = self._known
        for view in self._beyond(last, self._views):
            if view not in self._moving and self._rest.may_include(view) and same_place(view, last):
                last = view
        return last

    def _narrow(self, start_s: float, end_s: float) -> None:
        count = min(FINER_SAMPLES, math.ceil((end_s - start_s) / MAX_EDGE_S))
        times_s = np.linspace(start_s, end_s, count + 2)[1:-1]
        self._views += _sample(self._video, times_s, (times_s[0] - start_s) / 3)

    def _was_left(self, stay: list[View], steps: list[View]) -> bool:
        near, far = self._beyond(stay[-1], steps), self._beyond(steps[-1], self._views)
        if (answer := self._rest.was_left(stay, near, far)) is not None:
            return answer
        bursts = (_read(self._video, view.time_s, view.time_s + BURST_S) for view in far[:MAX_BURSTS])
        return travels([stay[-1], *near]) or any(map(travels, bursts))
