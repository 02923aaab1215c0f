"""A simulated fortnight of one camera's minutes, with a daily rhythm, everyday upsets and planted departures.

These are numbers, not pictures. `usual_day.py rendered` checks that footage moves the real measures alike.
"""

from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from scipy.signal import lfilter

from shoalwatch.measures import departure_kinds as kinds
from shoalwatch.measures.minutes import Minute

ZONE, DAYS, DAY = ZoneInfo("Europe/Oslo"), 14, 1440
FIRST_PLANTED_DAY = 3
NOISE = {"activity": 0.2, "height": 0.04, "spacing": 0.1, "polarisation": 0.06}
"""From minute to minute. Activity and spacing are logarithms. Slower wanderings are added to it."""


class Planted(NamedTuple):
    kind: str
    start_s: float
    end_s: float


class Fortnight:
    """Each seed is another farm. `size` scales the planted departures, and `noise` the everyday ones."""

    def __init__(self, seed, size=1.0, noise=1.0):
        self.rng = rng = np.random.default_rng(seed)
        # One farm in four has the clocks change in its second week.
        start = datetime(2027, 3, 19, tzinfo=ZONE) + timedelta(days=0 if seed % 4 == 0 else 30)
        self.unix_s = start.timestamp() + 60 * np.arange(DAYS * DAY)
        self.rows, self.size, self.planted = np.arange(DAYS * DAY), size, []
        day, sun_minute = np.divmod(self.rows, DAY)
        self.half_day = rng.uniform(270, 540)
        light = self.half_day + rng.uniform(-3, 3) * day + rng.normal(0, 6, DAYS)[day] - abs(sun_minute - 750)
        night = 1 / (1 + np.exp(np.clip(light / 12, -50, 50)))
        self.seen = (light > 0) | (rng.random() < 0.4)  # some cameras see at night
        self.values = {
            name: self._wandering(noise * rng.uniform(0.6, 1.4) * sd) for name, sd in NOISE.items()
        }
        self.values["activity"] += np.log(rng.uniform(0.004, 0.04)) - rng.uniform(0.4, 1.2) * night
        self.values["activity"] += rng.uniform(0, 0.25) * np.sin(
            2 * np.pi * (sun_minute / DAY + rng.random())
        )
        self.values["height"] += rng.uniform(0.35, 0.55) + rng.uniform(-0.1, 0.15) * night
        self.values["spacing"] += np.log(rng.uniform(0.8, 2)) + 0.3 * night
        self.values["polarisation"] += rng.uniform(0.4, 0.8) - 0.15 * night
        self.startle_rate = np.exp(rng.uniform(np.log(0.01), np.log(1)) + self._wandering(0.3))
        self.rise = rng.uniform(0.8, 2.5)
        days = dict(zip(kinds.KINDS, rng.permutation(np.arange(FIRST_PLANTED_DAY, DAYS)), strict=False))
        self._feed(start, days)
        self._upset()
        self._plant(days)

    def minutes(self):
        values, rng = self.values, self.rng
        activity = np.exp(values["activity"])
        columns = Minute(
            unix_s=self.unix_s,
            seen_s=np.full(len(activity), 60),
            activity=activity,
            fish=rng.gamma(20, 0.5, len(activity)),
            speed=activity / np.median(activity),
            height=values["height"].clip(0.05, 0.95),
            nearest_neighbour=np.exp(values["spacing"]),
            polarisation=values["polarisation"].clip(0.05, 1),
            startles=rng.poisson(self.startle_rate),
        )
        return [Minute(*row) for row in np.column_stack(columns)[self.seen].tolist()]

    def _wandering(self, sd):
        """Noise by the minute, the hour and the day, and a drift over the fortnight."""
        total = self.rng.uniform(-1.5, 1.5) * sd * self.rows / len(self.rows)
        total += 0.8 * sd * self.rng.standard_t(5, len(total))
        for minutes, share in (45, 0.4), (DAY, 0.35):
            kept = np.exp(-1 / minutes)
            total += lfilter([(1 - kept**2) ** 0.5], [1, -kept], self.rng.normal(0, share * sd, len(total)))
        return total

    def _meal(self, row, response):
        since = (self.rows - row).clip(0)
        shape = np.minimum(since / 2, 1) * np.exp(-((since / self.meal_length) ** 3))
        self.values["activity"] += np.log1p(self.rise * response * shape)
        for name, change in ("height", 0.25), ("spacing", -0.2), ("polarisation", -0.25):
            self.values[name] += change * min(response, 1) * shape
        self.startle_rate *= 1 + 2 * response * shape

    def _feed(self, start, days):
        """One to four meals a day, by the clock, each some minutes early or late."""
        rng, count = self.rng, self.rng.integers(1, 5)
        self.meal_length = rng.uniform(8, 25)
        times = 750 + (self.half_day - 110) * np.linspace(-1, 1, count) + rng.uniform(-20, 20, count)
        responses = {
            kinds.WEAK_RESPONSE: 1 - self.size * rng.uniform(0.7, 1),
            kinds.STRONG_RESPONSE: 1 + self.size * rng.uniform(1, 2),
        }
        changed = {(days[kind], rng.integers(count)): kind for kind in responses}
        for day, meal in np.ndindex(DAYS, count):
            at = start + timedelta(days=day, minutes=times[meal] + rng.normal(0, 8))
            row, kind = int((at.timestamp() - self.unix_s[0]) // 60), changed.get((day, meal))
            self._meal(row, responses[kind] if kind else rng.lognormal(0, 0.15))
            if kind:
                self._note(kind, row, row + 60)

    def _upset(self):
        """What must raise no alert: extra meals, passers-by, brief lulls and lost pictures."""
        rng = self.rng
        for _ in range(2):
            self._meal(self._by_day(rng.integers(DAYS), 0), rng.uniform(0.6, 1))
        for row in rng.integers(len(self.rows) - 5, size=2 * DAYS):
            self.startle_rate[row] += 1
            self.values["activity"][row : row + 4] += rng.uniform(-0.7, 0.7)
        for row in rng.integers(len(self.rows), size=6):
            lost = slice(row, row + int(np.exp(rng.uniform(np.log(3), np.log(360)))))
            if not any(
                each.start_s - 5400 < at < each.end_s for each in self.planted for at in self.unix_s[lost]
            ):
                self.seen[lost] = False

    def _plant(self, days):
        rng = self.rng
        effects = {
            kinds.SLUGGISH: {"activity": np.log(rng.uniform(0.25, 0.55))},
            kinds.AT_SURFACE: {"height": rng.uniform(0.25, 0.4), "activity": np.log(rng.uniform(0.8, 1.1))},
            kinds.BROKEN_UP: {"spacing": np.log(rng.uniform(1.4, 2)), "polarisation": -rng.uniform(0, 0.3)},
            kinds.PANIC: {"activity": np.log(rng.uniform(1.2, 2))},
        }
        for kind, changes in effects.items():
            length = rng.integers(3, 15) if kind == kinds.PANIC else rng.integers(45, 240)
            row = self._by_day(days[kind], length)
            span = slice(row, row + length)
            onset = np.minimum(np.arange(1, length + 1) / (1 if kind == kinds.PANIC else 10), 1)
            for name, change in changes.items():
                self.values[name][span] += self.size * change * onset
            self.startle_rate[span] += self.size * rng.uniform(5, 15) * (kind == kinds.PANIC)
            self.seen[span] = True
            self._note(kind, row, row + length)

    def _by_day(self, day, length):
        return day * DAY + int(750 + self.rng.uniform(50 - self.half_day, self.half_day - 50 - length))

    def _note(self, kind, first, stop):
        self.planted.append(Planted(kind, self.unix_s[first], self.unix_s[stop]))
