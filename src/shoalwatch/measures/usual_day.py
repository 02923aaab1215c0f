"""A camera's usual day: what each measure has been, at each time of day, over the last week."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from shoalwatch.measures.events import QUIET
from shoalwatch.measures.minutes import Minute

DAY = 1440
"""Minutes."""
MIN_DAYS, MAX_DAYS = 3, 7
"""A time of day is judged once it has been seen on so many days, and by no more than the latest so many."""
MIN_SEEN_S = 20
"""A minute of which less was seen is a gap."""
MIN_FISH = 2
"""Fewer fish in view say nothing of the school."""
TOLERANCE = 30
"""Minutes by which dawn, dusk or a meal may come early or late."""
SPREAD_HOURS = 5
"""The spread at a time of day is measured over this many hours around it."""
MAD_PER_SD = 0.6745
MIN_MEAL_RISE = 1.4
"""Times the activity of the hours around it: less is not taken for a response to feed."""
MEAL_DELAY, BACKGROUND_MINUTES = 12, 90
"""Smoothed activity peaks this long after a meal begins, and is set against this long on either side."""
MAX_UNSEEN = 5
"""Minutes of a meal's window. The meal may have been in a longer gap."""


class Scale(NamedTuple):
    """How a measure is smoothed, and put on a scale on which its changes are comparable."""

    forward: Callable[[Any], np.ndarray]
    inverse: Callable[[np.ndarray], np.ndarray]
    min_spread: float
    """However steady a camera has been, a smaller spread is not believed."""
    minutes: int = 10


def _logarithmic(offset: float, min_spread: float) -> Scale:
    return Scale(lambda x: np.log(x + offset), lambda x: (np.exp(x) - offset).clip(0), min_spread)


SCALES = {
    "activity": _logarithmic(QUIET, 0.12),
    "fish": _logarithmic(0.5, 0.1),
    "speed": _logarithmic(0.05, 0.1),
    "height": Scale(np.asarray, lambda x: x.clip(0, 1), 0.03),
    "nearest_neighbour": _logarithmic(0.1, 0.07),
    "polarisation": Scale(np.asarray, lambda x: x.clip(0, 1), 0.05),
    # The root of a Poisson count has the same spread at any rate.
    "startles": Scale(np.sqrt, lambda x: x.clip(0) ** 2, 0.4, minutes=3),
}


class Band(NamedTuple):
    """One measure on its scale, with a value for each minute of the day. NaN where it is not learned."""

    low: np.ndarray
    centre: np.ndarray
    high: np.ndarray
    """`low` and `high` are what a typical day reaches within `TOLERANCE` of that minute."""
    spread: np.ndarray
    """The standard deviation from one day to the next."""


class Meal(NamedTuple):
    """Its times are minutes of the day."""

    minute: int
    window: np.ndarray
    """The minutes in which its response is looked for."""
    peak: float
    response: float
    spread: float


@dataclass(frozen=True, eq=False)
class UsualDay:
    bands: dict[str, Band]
    meals: list[Meal]


def minute_of_day(unix_s: float, zone: tzinfo | None) -> tuple[int, int]:
    """The local date's ordinal, and the minute on the local clock."""
    local = datetime.fromtimestamp(unix_s, zone)
    return local.toordinal(), 60 * local.hour + local.minute


def measures_of(minutes: Sequence[Minute]) -> dict[str, np.ndarray]:
    """A column for each measure, with NaN where a minute is no evidence of it."""
    table = np.array(minutes, float).reshape(-1, len(Minute._fields))
    columns = dict(zip(Minute._fields, table.T, strict=True))
    seen = columns["seen_s"] >= MIN_SEEN_S
    school = seen & (columns["fish"] >= MIN_FISH)
    return {
        name: np.where(
            school if name in ("height", "nearest_neighbour", "polarisation") else seen, columns[name], np.nan
        )
        for name in SCALES
    }


def trailing_mean(values: np.ndarray, minutes: int) -> np.ndarray:
    """Of each minute and those before it. It is NaN unless most of them are known."""
    known, ones = ~np.isnan(values), np.ones(minutes)
    totals, counts = (np.convolve(each, ones)[: len(values)] for each in (np.where(known, values, 0), known))
    return totals / np.where(2 * counts > minutes, counts, np.nan)


def learn_usual_day(
    days: Sequence[dict[int, Minute]], meals: Sequence[int] = (), clock_change: int = 0
) -> UsualDay:
    """Each day has its minutes by the local clock. Medians over the days keep a bad day from counting.

    Without `meals`, they are taken to be the brief peaks of activity that come on most days. After a
    `clock_change` of so many minutes, the fish may follow the sun or the clock; meals follow the clock.
    """
    grids = {name: np.full((len(days), DAY), np.nan) for name in SCALES}
    for row, day in enumerate(days):
        for name, values in measures_of([*day.values()]).items():
            grids[name][row, [*day]] = values
    for name, scale in SCALES.items():
        grids[name] = scale.forward(trailing_mean(grids[name].ravel(), scale.minutes)).reshape(-1, DAY)
    tolerance = TOLERANCE + clock_change
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of times never seen
        bands = {name: _band(grids[name], scale, tolerance) for name, scale in SCALES.items()}
        learned = _meals(grids["activity"], meals, bands["activity"])
    return UsualDay(bands=bands, meals=learned)


def _band(days: np.ndarray, scale: Scale, tolerance: int) -> Band:
    centre, nearby = _typical(days), _around(days, tolerance)
    low, high = (_typical(extreme.reduce(nearby, -1)) + 0 * centre for extreme in (np.fmin, np.fmax))
    steps = np.diff(days, axis=0)
    spread = np.fmax(_spread(_around(steps, 30 * SPREAD_HOURS)[:, 30::60], (0, 2)), _spread(steps)).repeat(60)
    return Band(low=low, centre=centre, high=high, spread=np.fmax(spread, scale.min_spread))


def meal_response(levels: np.ndarray) -> np.ndarray:
    """How far activity rises, on its scale, above the quieter part of a meal's window on the same day."""
    return np.nanmax(levels, -1) - np.nanpercentile(levels, 25, -1)


def _meals(days: np.ndarray, given: Sequence[int], band: Band) -> list[Meal]:
    # Dawn and dusk move, so a meal is judged only on what lies well within the light.
    lit = ~np.isnan(_around(band.centre[None], MAX_UNSEEN)[0]).any(1)
    meals, residuals = [], [np.empty(0)]
    for minute in given or _daily_peaks(days):
        window = (minute + MEAL_DELAY + np.arange(-TOLERANCE - MAX_UNSEEN, TOLERANCE + MAX_UNSEEN + 1)) % DAY
        if len(window := window[lit[window]]) < TOLERANCE:
            continue
        responses = meal_response(days[:, window])
        responses[np.isnan(days[:, window]).sum(1) > MAX_UNSEEN] = np.nan
        if (usual := float(_typical(responses))) >= np.log(MIN_MEAL_RISE):
            meals.append(Meal(minute, window, band.high[window].max(), usual, band.spread[minute]))
            residuals.append(np.diff(responses))
    spread = _spread(np.concatenate(residuals))
    return [each._replace(spread=np.fmax(each.spread, spread)) for each in meals]


def _daily_peaks(days: np.ndarray) -> list[int]:
    """The times at which activity stands out on most days, by clearly more than it does at other times."""
    background = np.nanmedian(_around(days, BACKGROUND_MINUTES)[:, 2::5, ::5], -1).repeat(5, 1)
    rises = _typical(np.fmax.reduce(_around(days - background, TOLERANCE), -1))
    total = np.nan_to_num(_around(days - background, TOLERANCE // 2)).sum((0, 2))
    highest = scipy.ndimage.maximum_filter1d(total, 4 * TOLERANCE + 1, mode="wrap")
    minutes = np.flatnonzero((total == highest) & (total > 0))
    clear = rises[minutes] >= np.nanpercentile(rises, 25) + np.log(MIN_MEAL_RISE)
    return ((minutes[clear] - MEAL_DELAY) % DAY).tolist()


def _spread(steps: np.ndarray, axis: tuple[int, ...] | None = None) -> np.ndarray:
    """A robust standard deviation from the differences between successive days, which ignore a slow drift."""
    return np.nanmedian(np.abs(steps), axis) / (MAD_PER_SD * 2**0.5)


def _around(days: np.ndarray, minutes: int) -> np.ndarray:
    """Adds an axis for the minutes on either side of each."""
    return sliding_window_view(np.pad(days, ((0, 0), (minutes, minutes)), "wrap"), 2 * minutes + 1, 1)


def _typical(days: np.ndarray) -> np.ndarray:
    return np.where((~np.isnan(days)).sum(0) >= MIN_DAYS, np.nanmedian(days, 0), np.nan)
