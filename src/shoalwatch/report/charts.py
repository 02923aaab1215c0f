"""The report's charts, as SVG pictures of a width that a phone shows whole."""

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.formats.times import clock
from shoalwatch.measures.events import QUIET

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = "#0b7285", "#e8590c", "#9c36b5", "#2f9e44", "#b08900", "#66737a"
"""In the order of the style sheet's `kind0` to `kind5`."""
FILL, GAP, RULE, TEXT = "#bfe3e8", "#d8d3cc", "#d9e2e4", "#44575d"
WIDTH_PT, TIME_BINS = 300, 200
TIME_STEPS_S = 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "shoalwatch",  # the same results give the same bytes
    "text.parse_math": False,
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": RULE,
    "axes.axisbelow": True,
    "axes.titley": 1.0,
    "grid.color": RULE,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], TEXT),
}


def counts_chart(analysis: Analysis, counts: Mapping[str, np.ndarray]) -> str:
    """Several taxa have a lane each, to its own scale. Of the frames on one point, the fullest is drawn."""
    from matplotlib.patches import StepPatch

    times_s = analysis.samples["time_s"] - analysis.deployment.start_s
    length_s = max(analysis.window_s, times_s[-1] + np.median(np.diff(times_s)), 1e-3)
    _, firsts = np.unique((times_s / length_s * TIME_BINS).astype(int), return_index=True)
    edges, lanes = np.append(times_s[firsts], length_s), len(counts) > 1
    with chart_axes(25 + 32 * len(counts) if lanes else 110) as axes:
        for lane, (taxon, own) in enumerate(counts.items()):
            heights, floor = np.maximum.reduceat(own, firsts), -lane
            if lanes:
                heights = floor + 0.55 * heights / own.max()
                axes.text(0, floor + 0.64, taxon.replace("_", " "), fontsize=8.5, zorder=4)
            changes = np.flatnonzero(np.diff(heights, prepend=np.inf))
            style: dict[str, Any] = {
                "fill": True,
                "facecolor": FILL,
                "edgecolor": COLOURS[0],
                "linewidth": 0.7,
            }
            axes.add_artist(StepPatch(heights[changes], edges[[*changes, -1]], baseline=floor, **style))
        if lanes:
            axes.set_yticks(0.5 - np.arange(len(counts)), [str(own.max()) for own in counts.values()])
            axes.set_ylim(1 - len(counts), 1)
        else:
            count_axis(axes, int(heights.max()))
        _time_axis(axes, analysis, length_s)
        return as_picture(axes)


def activity_chart(analysis: Analysis, activity: np.ndarray, behaviours: list[str]) -> str:
    """Under the line is a row of bars for each behaviour."""
    origin_s, levels = analysis.deployment.start_s, activity["activity"]
    times_s, top = activity["time_s"] + 0.5 - origin_s, max(np.nanmax(levels), QUIET)
    _, firsts = np.unique((times_s / times_s[-1] * TIME_BINS).astype(int), return_index=True)
    with chart_axes(110) as axes:
        axes.plot(times_s[firsts], np.fmax.reduceat(levels, firsts) / top, color=COLOURS[0], linewidth=1)
        for row, behaviour in enumerate(behaviours):
            own = (event for event in analysis.events if event.behaviour == behaviour)
            spans = [(event.start_s - origin_s, event.end_s - event.start_s) for event in own]
            axes.broken_barh(spans, (-0.14 * (row + 1), 0.09), color=COLOURS[(row + 1) % len(COLOURS)])
        axes.set(yticks=[], ylim=(-0.14 * len(behaviours) - 0.03, 1.05))
        _time_axis(axes, analysis, times_s[-1] + 0.5)
        return as_picture(axes)


def sites_chart(values: Mapping[str, Sequence[int]], measure: str) -> str:
    """A bar for each site's mean, and a dot for each value among its deployments."""
    labels = [textwrap.fill(site.replace("_", " "), 16) for site in values]
    heights = np.array([max(label.count("\n") + 1.5, 1.7) for label in labels])
    places = heights.cumsum() - heights / 2
    left_pt = 12 + 6.4 * max(len(line) for label in labels for line in label.splitlines() or [""])
    with chart_axes(40 + 11.5 * heights.sum(), left_pt, bottom_pt=34) as axes:
        axes.barh(places, [np.mean(own) for own in values.values()], 1.1, color=FILL, edgecolor=COLOURS[0])
        dots = [
            (value, place) for own, place in zip(values.values(), places, strict=True) for value in set(own)
        ]
        axes.plot(*zip(*dots, strict=True), "o", markersize=3.5, color=COLOURS[1], clip_on=False)
        ticks = whole_ticks(max(value for value, _ in dots))
        axes.set(xticks=ticks, xlim=(0, ticks[-1]), xlabel=measure, ylim=(heights.sum(), 0))
        axes.set_yticks(places, labels)
        axes.grid(axis="x")
        return as_picture(axes)


def accumulation_chart(curve: Sequence[float]) -> str:
    with chart_axes(190, left_pt=42, bottom_pt=34) as axes:
        axes.plot(
            range(1, len(curve) + 1),
            curve,
            "o-" if len(curve) < 25 else "-",
            color=COLOURS[0],
            markersize=3.5,
        )
        count_axis(axes, round(curve[-1]))
        axes.set(
            xticks=whole_ticks(len(curve)), xlim=(0, len(curve) * 1.03), xlabel="Deployments", ylabel="Taxa"
        )
        return as_picture(axes)


@contextmanager
def chart_axes(
    height_pt: float, left_pt: float = 30, bottom_pt: float = 18, right_pt: float = 14
) -> Iterator["Axes"]:
    """Margins are given, since fitting them to the text would draw each chart twice."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text, in its own fonts
        width, height = (WIDTH_PT - left_pt - right_pt) / WIDTH_PT, (height_pt - bottom_pt - 7) / height_pt
        figure = Figure((WIDTH_PT / 72, height_pt / 72))
        yield figure.add_axes((left_pt / WIDTH_PT, bottom_pt / height_pt, width, height))


def as_picture(axes: "Axes") -> str:
    svg = io.BytesIO()
    unstamped = dict.fromkeys(["Date", "Creator", "Format", "Type"])
    axes.figure.canvas.print_figure(svg, format="svg", metadata=unstamped)
    short = re.sub(
        rb"([ML] \d+\.?\d?)\d* (\d+\.?\d?)\d* \n", rb"\1 \2", svg.getvalue()
    )  # to a tenth of a point
    return "data:image/svg+xml;base64," + base64.b64encode(short).decode()


def count_axis(axes: "Axes", highest: int) -> None:
    ticks = whole_ticks(highest)
    axes.set(yticks=ticks, ylim=(0, ticks[-1] * 1.04))
    axes.grid(axis="y")


def _time_axis(axes: "Axes", analysis: Analysis, length_s: float) -> None:
    """Gaps are covered over, so that none reads as no fish."""
    origin_s = analysis.deployment.start_s
    if spans := [(start_s - origin_s, end_s - start_s) for start_s, end_s in analysis.gaps]:
        axes.broken_barh(
            spans, (0, 1), transform=axes.get_xaxis_transform(), color=GAP, linewidth=0.3, zorder=3
        )
    step_s = next((step for step in TIME_STEPS_S if length_s / step <= 5), length_s // 4)
    ticks = np.arange(0, length_s * 0.98, step_s)
    axes.set_xticks(ticks, [clock(tick).removesuffix(".0") for tick in ticks])
    axes.set_xlim(0, length_s)


def whole_ticks(highest: int) -> range:
    """From 0 to at least this, in at most four steps of 1, 2, 5, 10, 20 and so on."""
    step = next(
        digit * 10**power for power in range(12) for digit in (1, 2, 5) if 4 * digit * 10**power >= highest
    )
    return range(0, max(highest, 1) + step, step)
