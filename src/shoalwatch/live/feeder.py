"""Advice for a feeder: feed, hold or stop. In any doubt it is hold."""

import json
import math
import os
from datetime import date
from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.files import atomic_write

HUNGRY_FOR_S, SATED_FOR_S, PAUSE_S = 10.0, 5.0, 60.0
"""How long a state must last to start a meal, and to end it; and the least time between meals."""
VALID_S = 3.0
"""Advice to feed lapses after this, so a feeder stops if the messages do."""


class Advice(NamedTuple):
    advice: str
    reason: str


class FeedLog:
    """The time for which feeding has been advised today. It is on disk before the advice goes out."""

    def __init__(self, path: Path) -> None:
        self.path, self.day, self.fed_s = path, date.min, 0.0
        try:
            saved = json.loads(path.read_bytes())
            self.day, self.fed_s = date.fromisoformat(saved["day"]), float(saved["fed_s"])
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, TypeError):  # what was fed is not known, so no more is
            self.day, self.fed_s = date.today(), math.inf

    def fed_on(self, day: date) -> float:
        """A clock that is set back gives no new day."""
        return 0.0 if day > self.day else self.fed_s

    def add(self, day: date, seconds: float) -> None:
        self.day, self.fed_s = max(day, self.day), self.fed_on(day) + seconds
        with atomic_write(self.path) as path, path.open("w", encoding="utf-8") as file:
            json.dump({"day": self.day.isoformat(), "fed_s": self.fed_s}, file)
            file.flush()
            os.fsync(file.fileno())


class Feeder:
    def __init__(self, feed_when: list[str], daily_cap_s: float, log: FeedLog) -> None:
        self.feed_when, self.cap_s, self.log = feed_when, daily_cap_s, log
        self._feeding, self._wanted = False, False
        self._since_s, self._ended_s, self._logged_to_s = math.inf, -math.inf, -math.inf

    def advise(self, now_s: float, today: date, state: str | None, problem: str) -> Advice:
        """Where `state` is None, `problem` says why."""
        if state is None:
            self._feeding, self._since_s = False, math.inf
            return Advice("hold", problem)
        if (state in self.feed_when) != self._wanted or self._since_s > now_s:
            self._wanted, self._since_s = state in self.feed_when, now_s
        lasted_s, more_s = now_s - self._since_s, now_s + VALID_S - max(self._logged_to_s, now_s)
        if not self.log.fed_on(today) + more_s <= self.cap_s:
            self._feeding = False
            return Advice("stop", "the daily cap is reached")
        if self._feeding and not self._wanted and lasted_s >= SATED_FOR_S:
            self._feeding, self._ended_s = False, now_s
        if now_s - self._ended_s < PAUSE_S:
            return Advice("stop", "the meal is over")
        if not (self._feeding or (self._wanted and lasted_s >= HUNGRY_FOR_S)):
            return Advice("hold", f"the state is {state}" + ", but not yet for long" * self._wanted)
        try:
            self.log.add(today, more_s)
        except OSError:
            return Advice("hold", "the day's feeding cannot be saved")
        self._feeding, self._logged_to_s = True, now_s + VALID_S
        return Advice("feed", f"the state is {state}")
