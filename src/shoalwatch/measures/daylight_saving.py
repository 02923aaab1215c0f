"""From a camera's local times to instants, so that a change of the clocks loses and doubles no hour."""

from datetime import UTC, datetime, timezone, tzinfo
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from shoalwatch.video.folders import natural_order

MAX_JOIN_S = 3.0
"""A file that starts so near the end of another follows on from it."""
MAX_OVERLAP_S = 30.0
"""Recorders repeat a little of the last file at the start of the next."""


class Stamp(NamedTuple):
    """When a file starts, by its camera's clock."""

    time: datetime
    length_s: float
    path: Path


def both_readings(time: datetime, zone: tzinfo) -> tuple[float, float]:
    """In seconds since 1970. They rise in the hour that comes twice, and fall in the one that is skipped."""
    first, second = (time.replace(tzinfo=time.tzinfo or zone, fold=fold).timestamp() for fold in (0, 1))
    return first, second


def instants(stamps: list[Stamp], zone: tzinfo) -> tuple[list[float], list[tuple[Stamp, str]]]:
    """The start of each of one camera's files, in seconds since 1970, and what had to be assumed."""
    readings = [both_readings(stamp.time, zone) for stamp in stamps]
    if skipped := next((stamp for stamp, (a, b) in zip(stamps, readings, strict=True) if a > b), None):
        standard = timezone(zone.utcoffset(skipped.time) or UTC.utcoffset(None))
        cause = (
            f"its time, {skipped.time:%Y-%m-%d %H:%M}, was skipped when the clocks went forward, so its "
            f"camera is taken to have stayed on {standard} throughout"
        )
        return [both_readings(stamp.time, standard)[0] for stamp in stamps], [(skipped, cause)]
    starts, notes = [first for first, _ in readings], []
    repeated = [row for row, (first, second) in enumerate(readings) if first < second]
    for day in {stamps[row].time.date() for row in repeated}:
        rows = [row for row in repeated if stamps[row].time.date() == day]
        rows.sort(key=lambda row: natural_order(stamps[row].path.with_suffix("")))
        back = [step for step, (a, b) in enumerate(pairwise(rows), 1) if starts[b] < starts[a]]
        if len(back) == 1:  # the files are numbered, and their times step back where the clocks did
            for row in rows[back[0] :]:
                starts[row] = readings[row][1]
        elif unsure := _fit_in(sorted(rows, key=starts.__getitem__), stamps, readings, starts):
            cause = (
                f"it is the first of {len(unsure)} file(s) from the hour that came twice on {day} that do "
                "not show to which of the two they belong. They are put in the earlier"
            )
            notes.append((stamps[unsure[0]], cause))
    return starts, notes


def _fit_in(
    rows: list[int], stamps: list[Stamp], readings: list[tuple[float, float]], starts: list[float]
) -> list[int]:
    """Put each file where it overlaps no other, or follows on from one. Gives those that fit either way."""
    waiting, near_s = set(rows), starts[rows[0]]
    placed = [row for row in range(len(stamps)) if row not in waiting and abs(starts[row] - near_s) < 86_400]

    def misfit(row: int, start_s: float) -> tuple[bool, bool]:
        length_s = stamps[row].length_s
        spans = [(starts[each], starts[each] + stamps[each].length_s) for each in placed if each != row]
        overlap_s = max(
            (min(end, start_s + length_s) - max(start, start_s) for start, end in spans), default=0
        )
        joins = (
            min(abs(start_s - end), abs(start_s + length_s - start)) <= MAX_JOIN_S for start, end in spans
        )
        return overlap_s > min(length_s / 2, MAX_OVERLAP_S), not any(joins)

    for row in rows:
        starts[row] = min(readings[row], key=lambda start_s: misfit(row, start_s))
        placed.append(row)
    return [row for row in rows if len({misfit(row, start_s) for start_s in readings[row]}) == 1]
