"""A camera's history over a day, a week, a month or a year, cut into the bins of its charts."""

from collections import Counter
from datetime import date, timedelta, tzinfo
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from shoalwatch.live.history import MEASURES, History
from shoalwatch.live.local_time import local, midnight_s
from shoalwatch.live.observer import BAND_STEP_S

Span = Literal["day", "week", "month", "year"]
DAYS: dict[Span, int] = {"day": 1, "week": 7, "month": 30, "year": 365}
HOUR_S = 3600


class Charts:
    """Of the span that ends with `last_day`. A bin in which nothing was seen is None, never zero."""

    def __init__(self, history: History, zone: tzinfo | None, span: Span, last_day: date) -> None:
        self._history, self._zone, self._span = history, zone, span
        self.days = [last_day - timedelta(back) for back in reversed(range(DAYS[span]))]
        self._midnights = np.array([midnight_s(day, zone) for day in [*self.days, last_day + timedelta(1)]])
        self.start_s, self.end_s = float(self._midnights[0]), float(self._midnights[-1])
        self._hours = np.append(np.arange(self.start_s, self.end_s, HOUR_S), self.end_s)
        rows = history.rows("minutes", self.start_s, self.end_s) if span == "day" else ()
        hours = history.rows("hours", self.start_s, self.end_s)
        self.by_minute = span == "day" and (len(rows) > 0 or not len(hours))
        self._rows = np.asarray(rows) if self.by_minute else hours

    def lines(self) -> dict[str, Any]:
        edges = self._hours if self._span in ("day", "week") else self._midnights
        edges = np.arange(self.start_s, self.end_s + 1, BAND_STEP_S) if self.by_minute else edges
        return self._bins(edges) | {"values": {name: self._means(name, edges) for name in MEASURES}}

    def ticks(self) -> list[tuple[float, str]]:
        if self._span == "day":
            hours = [(unix_s, local(unix_s, self._zone)) for unix_s in self._hours[:-1].tolist()]
            return [(unix_s, f"{moment:%H:%M}") for unix_s, moment in hours if moment.hour % 6 == 0]
        starts = list(zip(self._midnights.tolist(), self.days, strict=False))
        if self._span == "year":
            return [(unix_s, f"{day:%b}") for unix_s, day in starts if day.day == 1 and day.month % 2]
        if self._span == "month":
            return [(unix_s, f"{day.day} {day:%b}") for unix_s, day in starts[:-2:7]]
        return [(unix_s, f"{day:%a}") for unix_s, day in starts]

    def activity_by_hour(self) -> list[dict[str, Any]]:
        """A row a day, and in it the hours of the clock. An hour that the clock repeats is one."""
        moments = [local(unix_s, self._zone) for unix_s in self._rows["unix_s"].tolist()]
        cells = np.array([24 * (each.date() - self.days[0]).days + each.hour for each in moments], int)
        means = self._means_in(cells, "activity", 24 * len(self.days))
        return [
            {"day": day.isoformat(), "label": day_words(day), "values": means[24 * row : 24 * row + 24]}
            for row, day in enumerate(self.days)
        ]

    def passage(self) -> dict[str, Any]:
        """By the hour for a day, and otherwise by the day."""
        edges = self._hours if self._span == "day" else self._midnights
        crossings = self._history.crossings(self.start_s, self.end_s)
        seen_s = np.bincount(_bin_of(self._rows["unix_s"], edges), self._rows["seen_s"], len(edges) - 1)
        counts = {
            direction: np.histogram(
                [each.unix_s for each in crossings if each.direction == direction], edges
            )[0]
            for direction in sorted({each.direction for each in crossings}, reverse=True)
        }
        seen = sum(counts.values(), seen_s) > 0
        totals = Counter((each.taxon, each.direction) for each in crossings)
        return self._bins(edges) | {
            "seen": (seen_s / np.diff(edges)).round(3).tolist(),
            "counts": {direction: np.ma.array(own, mask=~seen).tolist() for direction, own in counts.items()},
            "taxa": {
                taxon: [totals[taxon, direction] for direction in counts] for taxon, _ in sorted(totals)
            },
        }

    def _bins(self, edges: np.ndarray) -> dict[str, Any]:
        if edges is self._midnights:
            return {"edges": edges.tolist(), "labels": [*map(day_words, self.days)]}
        moments = [local(unix_s, self._zone) for unix_s in edges.tolist()]
        day = "" if self._span == "day" else "%a "
        labels = [f"{start:{day}%H:%M} to {end:%H:%M}" for start, end in pairwise(moments)]
        return {"edges": edges.tolist(), "labels": labels}

    def _means(self, name: str, edges: np.ndarray) -> list[float | None]:
        return self._means_in(_bin_of(self._rows["unix_s"], edges), name, len(edges) - 1)

    def _means_in(self, bins: np.ndarray, name: str, count: int) -> list[float | None]:
        """Each row weighs as much as the time that it saw."""
        values = self._rows[name]
        weights = np.where(np.isnan(values), 0, self._rows["seen_s"])
        sums, totals = (
            np.bincount(bins, each, count).tolist() for each in (np.nan_to_num(values) * weights, weights)
        )
        return [round(own / total, 6) if total else None for own, total in zip(sums, totals, strict=True)]


def day_words(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def _bin_of(unix_s: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges, unix_s, "right") - 1
