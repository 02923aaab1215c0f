"""Charts of one camera's run. Time that was not filmed is grey, so that none of it reads as no fish."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np

from shoalwatch.measures.passage_totals import CameraPassage, Period
from shoalwatch.report.charts import COLOURS, GAP, TEXT, as_picture, chart_axes, whole_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LABELS, MAX_SEPARATE_BARS = 5, 80
HOUR_STEPS, HOUR_TICKS = (1, 2, 3, 6, 12, 24), (0, 6, 12, 18)


def daily_chart(camera: CameraPassage) -> str:
    with chart_axes(160, left_pt=38) as axes:
        _periods(axes, camera, camera.days)
        _label_days(axes, camera.days)
        return as_picture(axes)


def hourly_chart(camera: CameraPassage) -> str:
    """For a run of a few days."""
    hours = camera.hours
    step = next((step for step in HOUR_STEPS if len(hours) <= step * (MAX_LABELS + 1)), HOUR_STEPS[-1])
    ticks = [row for row, hour in enumerate(hours) if not _hour(hour) % step] or [0]
    labels = [_day_label(each) if not _hour(each := hours[row]) else f"{each.start:%H:%M}" for row in ticks]
    with chart_axes(160, left_pt=38) as axes:
        _periods(axes, camera, hours)
        axes.set_xticks(ticks, labels)
        return as_picture(axes)


def calendar_chart(camera: CameraPassage) -> str:
    """A column a day and a row an hour, shaded by the fish that went the way of the net count."""
    from matplotlib.colors import LinearSegmentedColormap

    columns = {day.start: column for column, day in enumerate(camera.days)}
    counts = np.full((24, len(columns)), np.nan)
    for hour in camera.hours:
        if (count := hour.count(camera.directions[1])) is not None:
            cell = _hour(hour), columns[hour.day]
            counts[cell] = np.nan_to_num(counts[cell]) + count
    shades = LinearSegmentedColormap.from_list("fish", ["#ffffff", "#86c6d0", COLOURS[0], "#0c3441"])
    with chart_axes(160, left_pt=38, right_pt=44) as axes:
        image = axes.imshow(
            counts,
            cmap=shades.with_extremes(bad=GAP),
            vmin=0,
            vmax=(ticks := whole_ticks(int(np.nanmax(counts, initial=0))))[-1],
            extent=(0, len(columns), 24, 0),
            aspect="auto",
            interpolation="none",
        )
        axes.figure.colorbar(image, axes.inset_axes((1.03, 0, 0.03, 1)), ticks=ticks)
        axes.set_yticks(HOUR_TICKS, [f"{hour:02}:00" for hour in HOUR_TICKS])
        _label_days(axes, camera.days)
        return as_picture(axes)


def time_of_day_chart(camera: CameraPassage) -> str:
    hours = [Period(datetime.min) for _ in range(24)]
    for hour in camera.hours:
        hours[_hour(hour)].add(hour)
    with chart_axes(160, left_pt=38) as axes:
        _periods(axes, camera, hours)
        axes.set_xticks(HOUR_TICKS, [f"{hour:02}:00" for hour in HOUR_TICKS])
        return as_picture(axes)


def cumulative_chart(camera: CameraPassage) -> str:
    totals = np.cumsum([0, *(camera.net(day) or 0 for day in camera.days)])
    with chart_axes(160, left_pt=38) as axes:
        axes.plot(totals, color=COLOURS[0], linewidth=1.6)
        _grey(axes, camera.days)
        _two_way_axis(axes, -totals.min(), totals.max(), signed=True)
        _label_days(axes, camera.days)
        return as_picture(axes)


def _periods(axes: "Axes", camera: CameraPassage, periods: Sequence[Period]) -> None:
    """One direction's bars rise from the axis, and the other's hang from it."""
    against, along = (np.array([each.count(way) or 0 for each in periods]) for way in camera.directions)
    for heights, colour in (along, COLOURS[0]), (-against, COLOURS[1]):
        if len(heights) <= MAX_SEPARATE_BARS:
            axes.bar(np.arange(len(heights)) + 0.5, heights, 0.8, color=colour)
        else:
            axes.stairs(heights, fill=True, color=colour)
    _grey(axes, periods)
    _two_way_axis(axes, against.max(), along.max())


def _grey(axes: "Axes", periods: Sequence[Period]) -> None:
    """Each period is grey from the top down, for the share of it that was not filmed."""
    missed, on_axes = np.array([each.missed_share for each in periods]), axes.get_xaxis_transform()
    axes.stairs(1 - missed, baseline=1, fill=True, color=GAP, alpha=0.7, transform=on_axes, zorder=0)
    axes.set_xlim(0, len(missed))


def _two_way_axis(axes: "Axes", below: float, above: float, signed: bool = False) -> None:
    step = whole_ticks(math.ceil(below + above)).step
    ticks = range(-math.ceil(below / step) * step, max(math.ceil(above / step), not below) * step + 1, step)
    axes.set_yticks(ticks, [f"{tick if signed else abs(tick):,}" for tick in ticks])
    axes.set_ylim(ticks[0] - 0.2 * step, ticks[-1] + 0.1 * step)
    axes.axhline(0, color=TEXT, linewidth=0.6)
    axes.grid(axis="y")


def _label_days(axes: "Axes", days: Sequence[Period]) -> None:
    ticks = range(0, len(days), math.ceil(len(days) / MAX_LABELS))
    axes.set_xticks([tick + 0.5 for tick in ticks], [_day_label(days[tick]) for tick in ticks])


def _day_label(period: Period) -> str:
    return f"{period.start.day} {period.start:%b}"


def _hour(period: Period) -> int:
    assert isinstance(period.start, datetime)
    return period.start.hour
