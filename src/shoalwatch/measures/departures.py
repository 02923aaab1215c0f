"""Set each of a camera's minutes against its usual day, and tell when a departure begins and ends."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, tzinfo

import numpy as np

from shoalwatch.measures.departure_kinds import (
    AT_SURFACE,
    BROKEN_UP,
    KINDS,
    PANIC,
    SLUGGISH,
    STRONG_RESPONSE,
    WEAK_RESPONSE,
    Departure,
    Ending,
)
from shoalwatch.measures.departure_rules import Finding, RecentMinutes, is_lively, judge
from shoalwatch.measures.minutes import Minute
from shoalwatch.measures.usual_day import (
    MAX_DAYS,
    MIN_DAYS,
    SCALES,
    UsualDay,
    learn_usual_day,
    minute_of_day,
)

HISTORY_DAYS = 14
"""Older minutes are not used."""
REPLAYED_S = 26 * 3600
"""Of the history, this much is judged again at the start, to find what is still going on."""
MEAL_LENGTH = 45
"""Feeding fish rise and scatter too. So while they are lively, either must last longer than a meal."""


@dataclass(frozen=True)
class Timing:
    begin: int
    end: int
    """How many findings in a row it takes to begin, and to end."""
    unseen_s: float
    """With no finding for this long, nothing more is claimed."""


_LASTING, _AT_MEALS = Timing(10, 20, 3600), Timing(1, 1, 25 * 3600)
TIMINGS = {
    WEAK_RESPONSE: _AT_MEALS,
    STRONG_RESPONSE: _AT_MEALS,
    SLUGGISH: _LASTING,
    AT_SURFACE: _LASTING,
    BROKEN_UP: _LASTING,
    PANIC: Timing(1, 10, 3600),
}


@dataclass
class _Ongoing:
    departure: Departure
    usual: UsualDay
    """As it was at the start. The present one slowly takes in a departure that lasts for days."""
    judged_s: float


class DepartureDetector:
    """Learns one camera's usual day from its minutes, anew each midnight. It keeps no files.

    Args:
        zone: The farm's time zone, or None for the computer's.
        history: The minutes of earlier runs, in order. What was going on at their end is `current` again.
        meals: When the fish are fed. Without them, the daily peaks of activity are taken for meals.
        from_above: The camera looks down, so that height in the picture is not height in the water.
    """

    def __init__(
        self,
        zone: tzinfo | None = None,
        history: Iterable[Minute] = (),
        meals: Sequence[time] = (),
        from_above: bool = False,
    ) -> None:
        self._zone, self._meals = zone, sorted({60 * each.hour + each.minute for each in meals})
        self._kinds = [kind for kind in KINDS if not (from_above and kind == AT_SURFACE)]
        self._days: dict[int, dict[int, Minute]] = {}
        self._usual, self._today = learn_usual_day([{}]), 0
        self._recent = RecentMinutes()
        self._ongoing: dict[str, _Ongoing] = {}
        self._streaks = Counter[str]()
        minutes = list(history)
        for minute in minutes:
            if minute.unix_s > minutes[-1].unix_s - REPLAYED_S:
                self.add(minute)
            else:
                self._remember(minute)

    @property
    def current(self) -> list[Departure]:
        return [each.departure for each in self._ongoing.values()]

    @property
    def days_to_learn(self) -> int:
        """About how many more days must be seen before anything is judged."""
        if not np.isnan(self._usual.bands["activity"].centre).all():
            return 0
        return max(MIN_DAYS - sum(day < self._today for day in self._days), 1)

    @property
    def meals(self) -> list[time]:
        """Those whose response is judged."""
        return [time(*divmod(meal.minute, 60)) for meal in self._usual.meals]

    def usual(self, measure: str, unix_s: np.ndarray) -> np.ndarray:
        """For each time, a row of the measure's low, typical and high values. NaN where it is not learned."""
        band, minutes = self._usual.bands[measure], [minute_of_day(each, self._zone)[1] for each in unix_s]
        values = np.column_stack([band.low - band.spread, band.centre, band.high + band.spread])
        return SCALES[measure].inverse(values[minutes])

    def add(self, minute: Minute) -> list[Departure]:
        """The departures that begin or end with this minute."""
        day, of_day = self._remember(minute)
        if day != self._today:
            self._today, self._usual = day, self._learn(day, minute.unix_s)
        self._recent.add(minute)
        now_s = minute.unix_s + 60
        changes = self.expire(now_s)
        for kind in self._kinds:
            step = self._follow if kind in self._ongoing else self._begin
            if change := step(kind, judge(kind, self._recent, self._usual, of_day), of_day, now_s):
                changes.append(change)
        return changes

    def expire(self, unix_s: float) -> list[Departure]:
        """End the departures that have been out of sight for too long, as on a dark night."""
        return [
            self._end(kind, "unseen")
            for kind, ongoing in list(self._ongoing.items())
            if unix_s - ongoing.judged_s > TIMINGS[kind].unseen_s
        ]

    def _remember(self, minute: Minute) -> tuple[int, int]:
        day, of_day = minute_of_day(minute.unix_s, self._zone)
        self._days.setdefault(day, {})[of_day] = minute
        return day, of_day

    def _learn(self, today: int, unix_s: float) -> UsualDay:
        self._days = {day: own for day, own in self._days.items() if abs(day - today) <= HISTORY_DAYS}
        days = [self._days[day] for day in sorted(self._days) if day < today][-MAX_DAYS:]
        times = [unix_s + 86400, *(next(iter(day.values())).unix_s for day in days)]
        offsets = [datetime.fromtimestamp(each, UTC).astimezone(self._zone).strftime("%z") for each in times]
        return learn_usual_day(days or [{}], self._meals, clock_change=60 * (len(set(offsets)) > 1))

    def _begin(self, kind: str, finding: Finding | None, of_day: int, now_s: float) -> Departure | None:
        if not finding or finding.strength < 1:
            self._streaks[kind] = 0
            return None
        self._streaks[kind] += 1
        like_a_meal = kind in (AT_SURFACE, BROKEN_UP) and is_lively(self._recent, self._usual, of_day)
        if self._streaks[kind] < (MEAL_LENGTH if like_a_meal else TIMINGS[kind].begin):
            return None
        departure = Departure(
            kind=kind,
            start_s=now_s - 60 * self._streaks.pop(kind),
            end_s=now_s,
            score=round(1 - 0.5 / finding.strength, 3),
            detail=finding.detail,
        )
        self._ongoing[kind] = _Ongoing(departure, self._usual, now_s)
        return departure

    def _follow(self, kind: str, finding: Finding | None, of_day: int, now_s: float) -> Departure | None:
        if not finding:
            return None
        ongoing = self._ongoing[kind]
        ongoing.judged_s = now_s
        if not finding.recovered:
            self._streaks[kind] = 0
            detail = finding.detail or ongoing.departure.detail
            ongoing.departure = ongoing.departure._replace(end_s=now_s, detail=detail)
            return None
        self._streaks[kind] += 1
        if self._streaks[kind] < TIMINGS[kind].end:
            return None
        as_before = judge(kind, self._recent, ongoing.usual, of_day)
        return self._end(kind, "accepted" if as_before and not as_before.recovered else "recovered")

    def _end(self, kind: str, ending: Ending) -> Departure:
        self._streaks[kind] = 0
        return self._ongoing.pop(kind).departure._replace(ended=ending)
