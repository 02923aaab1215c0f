"""The geometry of the charts of counts and of activity over time."""

import math
from dataclasses import dataclass

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.formats.times import clock
from shoalwatch.measures.abundance import Abundance
from shoalwatch.measures.events import QUIET

WIDTH, HEIGHT = 900, 130
TIME_STEPS_S = 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400


@dataclass(frozen=True)
class Timeline:
    """In a box of `WIDTH` by `HEIGHT` whose origin is at the top left."""

    area: str
    """An SVG path."""
    peak: tuple[float, float]
    gaps: list[tuple[float, float]]
    """Left edge and width."""
    time_ticks: list[tuple[float, str]]
    count_ticks: list[tuple[float, int]]


def timeline(analysis: Analysis, seen: Abundance) -> Timeline:
    """Where several frames fall on one column, the fullest is drawn, so that no peak is lost."""
    origin = analysis.deployment.start_s
    times = analysis.samples["time_s"] - origin
    spans = [
        (gap.start_s - origin, gap.end_s - origin)
        for gap in analysis.problems
        if gap.start_s is not None and gap.end_s
    ]
    length = max([times[-1] + np.median(np.diff(times)), 1e-3, *(end for _, end in spans)])
    count_step = _round_step(seen.max_n / 4)
    top = count_step * max(math.ceil(seen.max_n / count_step), 1)

    def x(time_s: float) -> float:
        return round(time_s / length * WIDTH, 1)

    def y(count: int) -> float:
        return round(HEIGHT * (1 - count / top), 1)

    columns, firsts = np.unique((times / length * WIDTH).astype(int), return_index=True)
    heights = np.maximum.reduceat(seen.counts, firsts)
    changes = np.flatnonzero(np.diff(heights, prepend=0))
    steps = "".join(f"H{columns[row]}V{y(heights[row])}" for row in changes)
    return Timeline(
        f"M0 {HEIGHT}{steps}H{WIDTH}V{HEIGHT}",
        (x(times[seen.max_n_sample]), y(seen.max_n)),
        [(x(start), max(x(end - start), 1)) for start, end in spans],
        _time_ticks(length),
        [(y(count), count) for count in range(0, top + 1, count_step)],
    )


@dataclass(frozen=True)
class ActivityChart:
    line: str
    """An SVG path, broken where there was no picture."""
    marks: list[tuple[float, float, str]]
    """Each event's left edge, width and behaviour."""
    time_ticks: list[tuple[float, str]]


def activity_chart(analysis: Analysis, activity: np.ndarray) -> ActivityChart | None:
    seen, origin = activity[~np.isnan(activity["activity"])], analysis.deployment.start_s
    if len(seen) < 2:
        return None
    length = activity["time_s"][-1] + 1 - origin
    columns, firsts = np.unique(
        ((seen["time_s"] + 0.5 - origin) / length * WIDTH).astype(int), return_index=True
    )
    heights = HEIGHT * (
        1 - np.maximum.reduceat(seen["activity"], firsts) / max(seen["activity"].max(), QUIET)
    )
    joined = np.append(
        False, np.diff(seen["time_s"])[firsts[1:] - 1] <= np.median(np.diff(seen["time_s"])) + 1
    )
    line = "".join(
        f"{'L' if on else 'M'}{x} {y:.1f}" for x, y, on in zip(columns, heights, joined, strict=True)
    )
    marks = [
        (
            round((event.start_s - origin) / length * WIDTH, 1),
            max(round((event.end_s - event.start_s) / length * WIDTH, 1), 2),
            event.behaviour,
        )
        for event in analysis.events
    ]
    return ActivityChart(line, marks, _time_ticks(length))


def _time_ticks(length: float) -> list[tuple[float, str]]:
    step = next(
        (step for step in TIME_STEPS_S if length / step <= 9), 86400 * _round_step(length / 86400 / 9)
    )
    return [
        (round(time / length * WIDTH, 1), clock(time).removesuffix(".0"))
        for time in np.arange(0, length, step)
    ]


def _round_step(least: float) -> int:
    """The first of 1, 2, 5, 10, 20 ... that is at least this."""
    return next(digit * 10**power for power in range(12) for digit in (1, 2, 5) if digit * 10**power >= least)
