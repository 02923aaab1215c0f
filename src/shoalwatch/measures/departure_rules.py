"""What counts as each kind of departure, given a camera's last hours and its usual day."""

import math
from collections import deque
from datetime import time
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from shoalwatch.measures.departure_kinds import (
    AT_SURFACE,
    BROKEN_UP,
    PANIC,
    SLUGGISH,
    STRONG_RESPONSE,
)
from shoalwatch.measures.minutes import Minute
from shoalwatch.measures.usual_day import (
    DAY,
    MAX_UNSEEN,
    SCALES,
    Meal,
    UsualDay,
    meal_response,
    measures_of,
    trailing_mean,
)

RECENT_MINUTES = 240
MIN_SPREADS = 3.0
"""A departure lies this many spreads outside the usual band."""
RECOVERED_SPREADS = 2.0
"""It is over when it is back within this many of the band's centre."""
MIN_SURFACE_HEIGHT = 0.6
MIN_RESPONSE_CHANGE, MIN_RESPONSE_SPREADS = 0.5, 2.5
"""A response is weak or strong if it differs from the usual one by this share of it, and so many spreads."""


class Signal(NamedTuple):
    measure: str
    direction: int
    detail: str


SIGNALS = {
    SLUGGISH: [Signal("activity", -1, "Activity is {share:.0%} of the usual.")],
    AT_SURFACE: [
        Signal("height", 1, "They are {now:.0%} of the way up the picture, and usually {usual:.0%}.")
    ],
    BROKEN_UP: [
        Signal("nearest_neighbour", 1, "They are {now:.1f} body lengths apart, and usually {usual:.1f}."),
        Signal("polarisation", -1, "Their headings agree by {now:.0%}, and usually by {usual:.0%}."),
    ],
    PANIC: [Signal("startles", 1, "There are {now:.1f} startles a minute, and usually {usual:.1f}.")],
}


class Finding(NamedTuple):
    strength: float
    """1 or more is a departure."""
    recovered: bool
    detail: str
    """It may be empty where there is no departure."""


class RecentMinutes:
    """A camera's last few hours, with NaN for the minutes that were not seen."""

    def __init__(self) -> None:
        self.values = {name: deque([math.nan] * RECENT_MINUTES, RECENT_MINUTES) for name in SCALES}
        self._last_s = -math.inf

    def add(self, minute: Minute) -> None:
        unseen = round(min((minute.unix_s - self._last_s) / 60 - 1, RECENT_MINUTES))
        self._last_s = minute.unix_s
        for name, value in measures_of([minute]).items():
            self.values[name].extend([math.nan] * unseen + value.tolist())

    def level(self, measure: str) -> float:
        """The newest value of the measure's `trailing_mean`, on its scale."""
        scale = SCALES[measure]
        known = [
            each for each in islice(reversed(self.values[measure]), scale.minutes) if not math.isnan(each)
        ]
        return float(scale.forward(fmean(known))) if 2 * len(known) > scale.minutes else math.nan


def judge(kind: str, recent: RecentMinutes, usual: UsualDay, minute: int) -> Finding | None:
    """At this `minute` of the day, which is the newest of `recent`. None if it cannot be told."""
    if kind in SIGNALS:
        findings = [each for signal in SIGNALS[kind] if (each := _level(signal, recent, usual, minute))]
        if not findings:
            return None
        strongest = max(findings)
        return Finding(strongest.strength, all(each.recovered for each in findings), strongest.detail)
    meal = next((each for each in usual.meals if each.window[-1] == minute), None)
    return meal and _response(meal, np.array(recent.values["activity"]), 1 if kind == STRONG_RESPONSE else -1)


def is_lively(recent: RecentMinutes, usual: UsualDay, minute: int) -> bool:
    """Whether the fish move clearly more than they do between meals, as when fed at an unusual time."""
    band = usual.bands["activity"]
    return bool(recent.level("activity") > band.low[minute] + MIN_SPREADS * band.spread[minute])


def _level(signal: Signal, recent: RecentMinutes, usual: UsualDay, minute: int) -> Finding | None:
    band, value = usual.bands[signal.measure], recent.level(signal.measure)
    centre, spread = band.centre.item(minute), band.spread.item(minute)
    if math.isnan(centre + value):
        return None
    edge = (band.high if signal.direction > 0 else band.low).item(minute)
    strength, detail = signal.direction * (value - edge) / spread / MIN_SPREADS, ""
    if signal.measure == "height" and value < MIN_SURFACE_HEIGHT:
        strength = 0
    if strength >= 1:
        now, typical = SCALES[signal.measure].inverse(np.array([value, centre]))
        detail = signal.detail.format(now=now, usual=typical, share=now / (typical or 1))
    return Finding(strength, signal.direction * (value - centre) < RECOVERED_SPREADS * spread, detail)


def _response(meal: Meal, activity: np.ndarray, direction: int) -> Finding | None:
    scale, rows = SCALES["activity"], -1 - (meal.window[-1] - meal.window) % DAY
    levels = scale.forward(trailing_mean(activity, scale.minutes))[rows]
    if np.isnan(levels).sum() > MAX_UNSEEN:
        return None
    response = meal_response(levels)
    share, spreads = (
        math.expm1(response) / math.expm1(meal.response),
        direction * (response - meal.response) / meal.spread,
    )
    strength = min(direction * (share - 1) / MIN_RESPONSE_CHANGE, spreads / MIN_RESPONSE_SPREADS)
    if (
        direction * (np.nanmax(levels) - meal.peak) < meal.spread
    ):  # it was the time around the meal that differed
        strength = 0
    detail = f"Around {time(*divmod(meal.minute, 60)):%H:%M}, activity rose by {share:.0%} of its usual rise."
    return Finding(float(strength), bool(strength < 1), detail)
