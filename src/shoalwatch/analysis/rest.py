"""What a camera's views look like when it is at rest, and when it is on its way down or up."""

from dataclasses import dataclass, replace
from itertools import combinations, pairwise, takewhile
from typing import Self

import numpy as np

from shoalwatch.imaging.camera_motion import (
    MAX_HUE_CHANGE,
    MAX_LIGHT_RATIO,
    View,
    scene_moves,
    unit,
    unmoved_points,
    without_rig,
)
from shoalwatch.imaging.visibility import unreadable_cause

MIN_CORRELATION = 0.25
"""Between two frames of one view. A meadow of seagrass in a swell gives little more."""
MIN_DETAIL_SHARE = 0.4
MAX_WATER_RED, MIN_AIR_RED = 0.27, 0.3
"""Red's share of the light. Shallow water, or a camera's white balance, can give as much as air."""
LASTING_S, MIN_STILL_S = 15.0, 3.0
"""A camera that drifts slowly loses its view within the first. The second is the shortest stay."""
MIN_STILL_POINTS = 30
MIN_OPEN_WATER_STEPS = 6


@dataclass(frozen=True, kw_only=True)
class Rest:
    """The stretch in which a camera is most surely at rest on the bottom."""

    views: list[View]
    detail: float
    steadiness: float
    """How well two of its frames correlate. Surge and swaying weed lower it."""

    @classmethod
    def among(cls, views: list[View]) -> Self | None:
        """None for a camera that moves throughout."""
        stretches: list[list[View]] = []
        for view in _recurring(views):
            if stretches and same_place(view, stretches[-1][-1]):
                stretches[-1].append(view)
            else:
                stretches.append([view])
        rests = filter(None, map(cls._of, stretches))
        return max(rests, key=lambda rest: rest._weight(views), default=None)

    @classmethod
    def _of(cls, stretch: list[View]) -> Self | None:
        detail = float(np.percentile([view.detail for view in stretch], 85))
        views = [view for view in stretch if view.detail >= MIN_DETAIL_SHARE * detail]
        if len(views) < 3 or views[0].time_s == views[-1].time_s:
            return None
        spacing_s = (views[-1].time_s - views[0].time_s) / (len(views) - 1)
        lag = max(min(len(views) // 4, round(LASTING_S / spacing_s)), 1)
        pairs = zip(views, views[lag:], strict=False)
        steadiness = float(np.percentile([one.layout @ other.layout for one, other in pairs], 65))
        return (
            cls(views=views, detail=detail, steadiness=steadiness) if steadiness >= MIN_CORRELATION else None
        )

    def _weight(self, views: list[View]) -> float:
        """A rig also stands still on deck, where the recording starts and the light still has its red."""
        wateriness = 1 + 15 * np.clip(1 / 3 - np.median([view.hue[0] for view in self.views]), 0, 0.15)
        place = 0.5 if self.views[0] is views[0] else 1 if self.views[-1] is views[-1] else 2
        return float(len(self.views) * wateriness * place * min(self.detail, 1))

    def with_sway(self, steps: list[View]) -> Self:
        """Given frames a moment apart, at rest. Sparse frames can catch every swell at the same point."""
        if len(steps) < 3 or not (windows := _windows(steps)[1]):
            return self
        measured = float(np.percentile([*map(_steadiness, windows)], 65))
        return replace(self, steadiness=min(self.steadiness, max(measured, MIN_CORRELATION)))

    def may_include(self, view: View) -> bool:
        return view.detail >= MIN_DETAIL_SHARE * self.detail

    def last_stay(self, steps: list[View], like: View) -> list[View]:
        """Of frames a moment apart, the last run that keeps one view in this place."""
        if len(steps) < 3:
            return []
        if len(open_water := [step for step in steps if not self.may_include(step)]) >= 3:
            steps = without_rig(steps, open_water)
        length, windows = _windows(steps)
        middles = steps[length // 2 :]
        scores = [_steadiness(each) if all(map(self.may_include, each)) else 0 for each in windows]
        least = max(0.7 * self.steadiness, 0.85 * np.percentile(scores or [0], 85))
        still = [row for row, score in enumerate(scores) if score >= least]
        if not (alike := [row for row in still if same_place(middles[row], like)]):
            return []
        last = alike[-1]
        for row in (row for row in still if row > last):
            is_switch = row <= last + length + 2  # as of lamps, after which the colour is another
            stays_down = all(map(self.may_include, steps[last:row]))
            last = row if is_switch or (stays_down and middles[row].has_colour_of(middles[last])) else last
        first = last
        while first - 1 in still and last - first < length:
            first -= 1
        return _extended(steps[first : last + length], [*takewhile(self.may_include, steps[last + length :])])

    def was_left(self, stay: list[View], near: list[View], far: list[View]) -> bool | None:
        """Whether the camera went elsewhere after a stay. None if only its motion could show that.

        Nightfall, silt and large fish also hide its view. `near` are the steps that follow the stay, and
        `far` some frames beyond those.
        """
        view, least, middle = _mean_layout(stay), 0.7 * _fit(stay), stay[len(stay) // 2]
        shown = [self.may_include(each) and view @ each.layout >= least for each in near + far]
        pans_along_horizon = self.steadiness < 2 * MIN_CORRELATION and travels(stay)
        if 2 * sum(shown) >= len(shown) or pans_along_horizon:
            return False
        lit = [each for each in near + far if each.light > middle.light / MAX_LIGHT_RATIO]
        min_red = max(middle.hue[0] + MAX_HUE_CHANGE, MIN_AIR_RED)
        if sum(each.hue[0] > min_red for each in filter(self.may_include, lit)) >= 2:
            return True  # it is in the air
        fades = all(view @ each.layout >= least for each in near[:3])
        if fades or _shows_through(stay[-1], near) or self._was_only_turned(middle, near, far):
            return False
        in_open_water = [
            each in lit and not self.may_include(each) and not unreadable_cause(each.image)
            for each in near[len(near) // 2 :]
        ]
        return sum(in_open_water) >= max(0.7 * len(in_open_water), MIN_OPEN_WATER_STEPS) or None

    def _was_only_turned(self, before: View, near: list[View], far: list[View]) -> bool:
        """Whether it rests again in the same light, with no open water on the way."""
        again = [each for each in _recurring(far) if each.has_colour_of(before)]
        return len(again) >= max(0.6 * len(far), 3) and all(map(self.may_include, near + far))


def same_place(one: View, other: View) -> bool:
    """A cloud changes the light but not the view. A shark changes the view, but not the water's colour."""
    correlation, is_water = one.layout @ other.layout, max(one.hue[0], other.hue[0]) < MAX_WATER_RED
    is_alike = one.has_colour_of(other) and (is_water or correlation >= MIN_CORRELATION)
    return bool(is_alike or correlation >= 2 * MIN_CORRELATION)


def travels(steps: list[View]) -> bool:
    """Whether the whole scene moves in four steps out of five. A school does so only now and then."""
    moves = [scene_moves(*pair) for pair in pairwise(steps)]
    return any(sum(moves[first : first + 5]) >= 4 for first in range(len(moves)))


def _shows_through(last: View, steps: list[View]) -> bool:
    """Whether parts of the view stay in place as it is hidden. Those that always do may be the rig."""
    unmoved = [unmoved_points(last, step) for step in steps]
    rig = set.intersection(*unmoved)
    return bool(np.median([len(each - rig) for each in unmoved[:6]]) >= MIN_STILL_POINTS / 3)


def _recurring(views: list[View]) -> list[View]:
    """Those whose view the one before or after has too."""
    linked = [False, *(one.layout @ other.layout >= MIN_CORRELATION for one, other in pairwise(views)), False]
    return [view for row, view in enumerate(views) if linked[row] or linked[row + 1]]


def _windows(steps: list[View]) -> tuple[int, list[list[View]]]:
    """How many steps make the shortest stay, and every run of that many."""
    length = max(round(MIN_STILL_S * (len(steps) - 1) / abs(steps[-1].time_s - steps[0].time_s)) + 1, 3)
    return length, [steps[first : first + length] for first in range(len(steps) - length + 1)]


def _mean_layout(views: list[View]) -> np.ndarray:
    return unit(sum((view.layout for view in views), np.zeros(1)))


def _steadiness(views: list[View]) -> float:
    """The least correlation between their start, middle and end, or from one frame to the next."""
    thirds = [
        _mean_layout(views[len(views) * third // 3 : len(views) * (third + 1) // 3]) for third in range(3)
    ]
    jitter = np.percentile([one.layout @ other.layout for one, other in pairwise(views)], 25)
    return float(min(jitter, *(one @ other for one, other in combinations(thirds, 2))))


def _fit(stay: list[View]) -> float:
    """How well a frame of a stay correlates with its mean view."""
    view = _mean_layout(stay)
    return float(np.median([view @ each.layout for each in stay]))


def _extended(stay: list[View], following: list[View]) -> list[View]:
    """With the steps that still have its view or, as through silt, whose points have not moved."""
    view, least, stay = _mean_layout(stay), 0.75 * _fit(stay), list(stay)
    for step in following:
        if view @ step.layout < least and len(unmoved_points(stay[-1], step)) < MIN_STILL_POINTS:
            break
        stay.append(step)
    return stay
