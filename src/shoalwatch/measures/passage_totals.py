"""Each camera's crossings by hour and by day, with the time that was filmed in each."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from shoalwatch.core.analysis import Problem
from shoalwatch.core.taxa import FISH, is_unnamed
from shoalwatch.measures.cameras import Span
from shoalwatch.measures.passage import Passage
from shoalwatch.measures.timed_crossings import TimedCrossing, filmed_spans, timed_crossings
from shoalwatch.measures.timeline import Timeline

HOUR_S, DAY_S = 3600, 86_400
MIN_BREAK_S = 2.0
"""Less than this between two files may only be the rounding of their names."""
QUARTER_S = 900
"""Every zone's hours begin on a multiple of this."""
MAX_BREAK_DAYS = 366
"""A longer break has no rows, since a camera whose clock was reset would add decades of them."""


@dataclass
class Period:
    """An hour or a day of one camera."""

    start: datetime | date
    length_s: float = 0.0
    observed_s: float = 0.0
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By taxon and direction."""

    @property
    def day(self) -> date:
        return date(self.start.year, self.start.month, self.start.day)

    @property
    def missed_share(self) -> float:
        return max(1 - self.observed_s / self.length_s, 0)

    def add(self, other: "Period") -> None:
        self.length_s += other.length_s
        self.observed_s += other.observed_s
        self.counts.update(other.counts)

    def count(self, direction: str, taxon: str | None = None) -> int | None:
        """Of one taxon, or of all. None if nothing was filmed."""
        if not self.observed_s and not self.counts:
            return None
        if taxon is not None:
            return self.counts[taxon, direction]
        return sum(count for (_, own), count in self.counts.items() if own == direction)


class Break(NamedTuple):
    """Time between a camera's first and last footage that was not filmed, or could not be seen."""

    start: datetime
    end: datetime
    length_s: float


@dataclass(frozen=True, kw_only=True)
class CameraPassage:
    camera: str
    directions: tuple[str, str]
    """The net count is the second less the first."""
    clips: int
    taxa: list[str]
    """The most numerous first, and unnamed fish last."""
    crossings: list[TimedCrossing]
    """Those that count, with or without a clock time."""
    hours: list[Period]
    days: list[Period]
    observed_s: float
    first: datetime | None
    last: datetime | None
    """The start and the end of the footage that has a clock time."""
    breaks: list[Break]

    def net(self, period: Period, taxon: str | None = None) -> int | None:
        against, along = (period.count(direction, taxon) for direction in self.directions)
        return None if against is None or along is None else along - against


@dataclass(frozen=True, kw_only=True)
class PassageTotals:
    cameras: list[CameraPassage] = field(default_factory=list)
    crossings: list[TimedCrossing] = field(default_factory=list)
    """In order of time. Those that a person rejected are among them."""
    problems: list[Problem] = field(default_factory=list)


def passage_totals(passages: Mapping[str, Passage], timeline: Timeline) -> PassageTotals:
    """Clips of one camera whose lines lie differently have other directions, and so totals of their own."""
    crossings = timed_crossings(passages, timeline)
    groups = defaultdict[tuple[str, tuple[str, str]], list[str]](list)
    for name, passage in passages.items():
        if passage.observed:
            groups[timeline.camera(name), passage.directions].append(name)
    cameras = [
        _camera_passage({name: passages[name] for name in groups[key]}, crossings, timeline)
        for key in sorted(groups)
    ]
    problems = [problem for camera in cameras for problem in _long_breaks(camera)]
    untimed = [name for names in groups.values() for name in names if not timeline.source(name)]
    if untimed and len(untimed) < sum(map(len, groups.values())):
        lost = sum(each.crossing.counted and not each.date_time for each in crossings)
        others = f", nor have {len(untimed) - 1} more" * (len(untimed) > 1)
        cause = (
            f"it has no clock time{others}, so that footage and its {lost} crossing(s) are in no hour or day"
        )
        problems.append(Problem(untimed[0], "", cause))
    return PassageTotals(cameras=cameras, crossings=crossings, problems=problems)


def _camera_passage(
    clips: dict[str, Passage], crossings: list[TimedCrossing], timeline: Timeline
) -> CameraPassage:
    own = [each for each in crossings if each.deployment in clips and each.crossing.counted]
    totals, first = Counter(each.crossing.taxon for each in own), next(iter(clips))
    filmed = _union(span for name in clips for span in filmed_spans(name, clips[name], timeline))
    untimed = (span for name in clips if not timeline.source(name) for span in clips[name].observed)
    hours = _hours(filmed, own, timeline)
    return CameraPassage(
        camera=timeline.camera(first),
        directions=clips[first].directions,
        clips=len(clips),
        taxa=sorted(totals, key=lambda taxon: (is_unnamed(taxon), -totals[taxon], taxon)) or [FISH],
        crossings=own,
        hours=hours,
        days=_days(hours),
        observed_s=sum(end - start for start, end in [*filmed, *untimed]),
        first=timeline.local(filmed[0][0]) if filmed else None,
        last=timeline.local(filmed[-1][1]) if filmed else None,
        breaks=[
            Break(timeline.local(start), timeline.local(end), end - start)
            for (_, start), (end, _) in pairwise(filmed)
            if end - start >= MIN_BREAK_S
        ],
    )


def _union(spans: Iterable[Span]) -> list[Span]:
    """Time that two clips show was observed once."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def _hours(filmed: list[Span], crossings: list[TimedCrossing], timeline: Timeline) -> list[Period]:
    """From the first that was filmed to the last. The hour that comes twice is there twice."""
    observed_s = defaultdict[int, float](float)
    for start, end in filmed:
        for quarter in range(int(start // QUARTER_S), math.ceil((end - 1e-3) / QUARTER_S)):
            observed_s[quarter] += min(end, (quarter + 1) * QUARTER_S) - max(start, quarter * QUARTER_S)
    hours: dict[str, Period] = {}

    def hour_of(time: datetime) -> Period:
        start = time.replace(minute=0, second=0, microsecond=0)
        return hours.get(key := start.isoformat()) or hours.setdefault(key, Period(start, HOUR_S))

    quarters = sorted(observed_s)
    for quarter, following in zip(quarters, [*quarters[1:], math.inf], strict=False):
        is_break = (following - quarter) * QUARTER_S > MAX_BREAK_DAYS * DAY_S
        for each in range(quarter, quarter + 1 if is_break else int(following)):
            hour_of(timeline.local(each * QUARTER_S)).observed_s += observed_s.get(each, 0.0)
    for timed in crossings:
        if timed.date_time:
            hour_of(timed.date_time).counts[timed.crossing.taxon, timed.crossing.direction] += 1
    return list(hours.values())


def _days(hours: list[Period]) -> list[Period]:
    days: dict[date, Period] = {}
    for hour in hours:
        days.setdefault(hour.day, Period(hour.day)).add(hour)
    found = list(days.values())
    for day in found[:1] + found[-1:]:  # their hours before and after the footage are not listed
        day.length_s = max(day.length_s, DAY_S)
    return found


def _long_breaks(camera: CameraPassage) -> Iterator[Problem]:
    for start, end, length_s in camera.breaks:
        if length_s > MAX_BREAK_DAYS * DAY_S:
            cause = (
                f"nothing was filmed from {start:%Y-%m-%d} to {end:%Y-%m-%d}, and that time has no rows in "
                "the passage tables. Check that the camera's clock was right"
            )
            yield Problem("", camera.camera or "clock time", cause)
