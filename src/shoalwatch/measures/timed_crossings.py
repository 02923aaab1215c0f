"""A campaign's crossings in the calendar. Each fish is there once, wherever the clips overlap or are cut."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from shoalwatch.measures.cameras import Span
from shoalwatch.measures.crossings import Crossing
from shoalwatch.measures.passage import Passage
from shoalwatch.measures.timeline import Timeline

STAMP_ERROR_S = 1.0
"""Names give whole seconds, so files that follow on can seem to overlap by this much."""
SAME_FISH_S, SAME_PLACE = 2.0, 0.1
"""How far apart two clips can put one crossing: in time, and as a share of the line."""


@dataclass(frozen=True, kw_only=True)
class TimedCrossing:
    deployment: str
    camera: str
    date_time: datetime | None
    crossing: Crossing


class _Sighting(NamedTuple):
    instant: float
    clip: Span
    """The stretch of unbroken footage that shows it."""
    timed: TimedCrossing

    @property
    def margin_s(self) -> float:
        return min(self.instant - self.clip[0], self.clip[1] - self.instant)

    def apart(self, other: "_Sighting") -> float:
        """As a share of the line."""
        return abs(self.timed.crossing.place - other.timed.crossing.place)

    def looks_like(self, other: "_Sighting") -> bool:
        same_way = self.timed.crossing.tracked_side == other.timed.crossing.tracked_side
        return same_way and self.apart(other) <= SAME_PLACE


def filmed_spans(name: str, passage: Passage, timeline: Timeline) -> Iterator[Span]:
    return (span for observed in passage.observed for span in timeline.spans(name, *observed))


def timed_crossings(passages: Mapping[str, Passage], timeline: Timeline) -> list[TimedCrossing]:
    """In order of time, and then those that have no clock time."""
    cameras, untimed = defaultdict[str, dict[str, Passage]](dict), list[TimedCrossing]()
    for name, passage in passages.items():
        camera = timeline.camera(name)
        if timeline.source(name):
            cameras[camera][name] = passage
        else:
            untimed += (
                TimedCrossing(deployment=name, camera=camera, date_time=None, crossing=each)
                for each in passage.crossings
            )
    kept = []
    for clips in cameras.values():
        whole, leaving, arriving = (
            _sightings(clips, attrgetter(kind), timeline) for kind in ("crossings", "leaving", "arriving")
        )
        kept += _without_repeats(whole) + _carried_over(leaving, arriving)
    return [each.timed for each in sorted(kept, key=attrgetter("instant"))] + untimed


def _sightings(
    clips: dict[str, Passage], chosen: Callable[[Passage], list[Crossing]], timeline: Timeline
) -> list[_Sighting]:
    found = []
    for name, passage in clips.items():
        for crossing in chosen(passage):
            instant = timeline.instant(name, crossing.time_s)
            assert instant is not None
            timed = TimedCrossing(
                deployment=name,
                camera=timeline.camera(name),
                date_time=timeline.local(instant),
                crossing=crossing,
            )
            found.append(_Sighting(instant, _clip_of(timed, passage, timeline), timed))
    return sorted(found, key=attrgetter("instant"))


def _carried_over(leaving: list[_Sighting], arriving: list[_Sighting]) -> list[_Sighting]:
    """The fish that are about to cross as one clip ends, and have just done so as the next begins."""
    kept, taken = [], set[int]()
    for one in leaving:
        edges = one.instant - SAME_FISH_S, one.instant + SAME_FISH_S
        near = range(*(bisect_left(arriving, edge, key=attrgetter("instant")) for edge in edges))
        matches = [
            row
            for row in near
            if row not in taken
            and abs(arriving[row].clip[0] - one.clip[1]) <= STAMP_ERROR_S
            and one.timed.deployment != arriving[row].timed.deployment
            and one.looks_like(arriving[row])
        ]
        if matches:
            taken.add(min(matches, key=lambda row: one.apart(arriving[row])))
            kept.append(one)
    return kept


def _clip_of(timed: TimedCrossing, passage: Passage, timeline: Timeline) -> Span:
    time_s, name = timed.crossing.time_s, timed.deployment
    start_s, end_s = min(passage.observed, key=lambda span: max(span[0] - time_s, time_s - span[1]))
    before = [*timeline.spans(name, min(start_s, time_s - 1e-3), time_s)]
    after = [*timeline.spans(name, time_s, max(end_s, time_s + 1e-3))]
    return before[-1][0], after[0][1]


def _without_repeats(sightings: list[_Sighting]) -> list[_Sighting]:
    """Of one camera. A person's word is kept, or else the sighting that lies farther from its clip's ends."""
    pairs = []
    for first, one in enumerate(sightings):
        for second in range(first + 1, len(sightings)):
            other = sightings[second]
            if (apart_s := other.instant - one.instant) > SAME_FISH_S:
                break
            if one.looks_like(other) and _in_overlap(one, other):
                pairs.append((apart_s / SAME_FISH_S + one.apart(other) / SAME_PLACE, first, second))
    # For each sighting, all those of its fish. No fish has two in one clip.
    fish = {row: [row] for row in range(len(sightings))}
    for _, first, second in sorted(pairs):
        rows = fish[first] + fish[second]
        if len({(sightings[row].timed.deployment, sightings[row].clip) for row in rows}) == len(rows):
            fish |= dict.fromkeys(rows, rows)
    return [
        max(
            (sightings[row] for row in rows),
            key=lambda each: (bool(each.timed.crossing.verdict), each.margin_s),
        )
        for row, rows in fish.items()
        if row == rows[0]
    ]


def _in_overlap(one: _Sighting, other: _Sighting) -> bool:
    start, end = max(one.clip[0], other.clip[0]), min(one.clip[1], other.clip[1])
    return (
        end - start > STAMP_ERROR_S
        and start - STAMP_ERROR_S <= one.instant <= other.instant <= end + STAMP_ERROR_S
    )
