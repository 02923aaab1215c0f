"""A campaign's crossings in the calendar. A fish that two overlapping clips show is there once."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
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


def filmed_spans(name: str, passage: Passage, timeline: Timeline) -> Iterator[Span]:
    return (span for observed in passage.observed for span in timeline.spans(name, *observed))


def timed_crossings(passages: Mapping[str, Passage], timeline: Timeline) -> list[TimedCrossing]:
    """In order of time, and then those that have no clock time."""
    by_camera, untimed = defaultdict[str, list[_Sighting]](list), []
    for name, passage in passages.items():
        camera = timeline.camera(name)
        for crossing in passage.crossings:
            instant = timeline.instant(name, crossing.time_s)
            date_time = None if instant is None else timeline.local(instant)
            timed = TimedCrossing(deployment=name, camera=camera, date_time=date_time, crossing=crossing)
            if instant is None:
                untimed.append(timed)
            else:
                by_camera[camera].append(_Sighting(instant, _clip_of(timed, passage, timeline), timed))
    kept = (each for sightings in by_camera.values() for each in _without_repeats(sightings))
    return [each.timed for each in sorted(kept, key=lambda each: each.instant)] + untimed


def _clip_of(timed: TimedCrossing, passage: Passage, timeline: Timeline) -> Span:
    time_s, name = timed.crossing.time_s, timed.deployment
    start_s, end_s = min(passage.observed, key=lambda span: max(span[0] - time_s, time_s - span[1]))
    before = [*timeline.spans(name, min(start_s, time_s - 1e-3), time_s)]
    after = [*timeline.spans(name, time_s, max(end_s, time_s + 1e-3))]
    return before[-1][0], after[0][1]


def _without_repeats(sightings: list[_Sighting]) -> list[_Sighting]:
    """Of one camera. A person's word is kept, or else the sighting that lies farther from its clip's ends."""
    sightings = sorted(sightings, key=lambda each: each.instant)
    pairs = []
    for first, one in enumerate(sightings):
        for second in range(first + 1, len(sightings)):
            other = sightings[second]
            if (apart_s := other.instant - one.instant) > SAME_FISH_S:
                break
            apart = abs(other.timed.crossing.place - one.timed.crossing.place)
            if apart <= SAME_PLACE and _could_be_one(one, other):
                pairs.append((apart_s / SAME_FISH_S + apart / SAME_PLACE, first, second))
    fish = {row: [row] for row in range(len(sightings))}
    """For each sighting, all those of its fish. No fish has two in one clip."""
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


def _could_be_one(one: _Sighting, other: _Sighting) -> bool:
    start, end = max(one.clip[0], other.clip[0]), min(one.clip[1], other.clip[1])
    return (
        end - start > STAMP_ERROR_S
        and start - STAMP_ERROR_S <= one.instant <= other.instant <= end + STAMP_ERROR_S
        and one.timed.crossing.tracked_side == other.timed.crossing.tracked_side
    )
