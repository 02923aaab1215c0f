"""What counts as each kind of departure, given a camera's last hours and its usual day."""

import math
from datetime import time
from typing import NamedTuple

import numpy as np

from shoalwatch.measures.departure_kinds import (
    AT_SURFACE,
    BROKEN_UP,
    PANIC,
    SLUGGISH,
    STRONG_RESPONSE,
    WEAK_RESPONSE,
)
from shoalwatch.measures.usual_day import DAY, MEAL_MINUTES, SCALES, Meal, UsualDay, trailing_mean

MIN_SPREADS = 3.0
"""A departure lies this many spreads outside the usual band."""
RECOVERED_SPREADS = 2.0
"""It is over when it is back within this many of the band's centre."""
MIN_SURFACE_HEIGHT = 0.6
MIN_RESPONSE_CHANGE = 0.5
"""A response is weak or strong if it differs from the usual one by this share of it."""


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


def judge(kind: str, recent: dict[str, np.ndarray], usual: UsualDay, minute: int) -> Finding | None:
    """`recent` has each measure's last minutes, up to this `minute` of the day. None if it cannot be told."""
    if kind in SIGNALS:
        findings = [each for signal in SIGNALS[kind] if (each := _level(signal, recent, usual, minute))]
        if not findings:
            return None
        return max(findings)._replace(recovered=all(each.recovered for each in findings))
    meal = next((each for each in usual.meals if each.window[-1] == minute), None)
    return meal and _response(meal, recent["activity"], {WEAK_RESPONSE: -1, STRONG_RESPONSE: 1}[kind])


def is_lively(recent: dict[str, np.ndarray], usual: UsualDay, minute: int) -> bool:
    """Whether the fish move clearly more than they do between meals, as when fed at an unusual time."""
    band = usual.bands["activity"]
    return bool(_smoothed_now("activity", recent) > band.low[minute] + MIN_SPREADS * band.spread[minute])


def _smoothed_now(measure: str, recent: dict[str, np.ndarray]) -> np.ndarray:
    scale = SCALES[measure]
    return scale.forward(trailing_mean(recent[measure][-scale.minutes :], scale.minutes)[-1])


def _level(signal: Signal, recent: dict[str, np.ndarray], usual: UsualDay, minute: int) -> Finding | None:
    low, centre, high, spread = (each[minute] for each in usual.bands[signal.measure])
    if math.isnan(centre) or math.isnan(value := _smoothed_now(signal.measure, recent)):
        return None
    beyond = value - high if signal.direction > 0 else low - value
    if signal.measure == "height" and value < MIN_SURFACE_HEIGHT:
        beyond = 0
    now, typical = SCALES[signal.measure].inverse(np.array([value, centre]))
    return Finding(
        strength=float(beyond / spread / MIN_SPREADS),
        recovered=bool(signal.direction * (value - centre) < RECOVERED_SPREADS * spread),
        detail=signal.detail.format(now=now, usual=typical, share=now / (typical or 1)),
    )


def _response(meal: Meal, activity: np.ndarray, direction: int) -> Finding | None:
    rows = -1 - (meal.window[-1] - meal.window) % DAY
    levels = SCALES["activity"].forward(trailing_mean(activity, MEAL_MINUTES))[rows]
    if np.isnan(levels).sum() > MEAL_MINUTES:  # the meal may have been in the gap
        return None
    peak, usual_peak, background = np.exp([np.nanmax(levels), meal.peak, meal.background])
    share = max(peak - background, 0) / (usual_peak - background)
    spreads = direction * math.log(peak / usual_peak) / meal.spread
    strength = min(direction * (share - 1) / MIN_RESPONSE_CHANGE, spreads / MIN_SPREADS)
    detail = f"Around {time(*divmod(meal.minute, 60)):%H:%M}, activity rose by {share:.0%} of its usual rise."
    return Finding(float(strength), bool(strength < 1), detail)
