"""A deployment's activity and school measures, a row a second."""

import math

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.measures.school import SCHOOL, group_means, school_measures

ACTIVITY = np.dtype([(name, float) for name in ("time_s", "activity", *SCHOOL)])


def by_second(times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole second from the first of these times to the last, and the row of each time."""
    whole = _whole_seconds(times_s)
    return np.arange(whole[0], whole[-1] + 1), whole - whole[0]


def activity_table(analysis: Analysis) -> np.ndarray:
    """A second with no picture is a row of NaN.

    Stills and skimmed footage have no rows, and a time-lapse has them only for the seconds of its frames.
    """
    if analysis.skimmed or not analysis.analysed_s or not len(analysis.samples):
        return np.empty(0, ACTIVITY)
    whole = _whole_seconds(analysis.samples["time_s"])
    seconds = np.unique(whole) if analysis.deployment.parts[0].frame_interval_s else _span(analysis, whole)
    rows = np.searchsorted(seconds, whole)
    motion = analysis.flows["activity"] if len(analysis.flows) else np.full(len(rows), math.nan)
    school = school_measures(analysis.tracked[analysis.tracked.counted], analysis.samples, rows, len(seconds))
    return np.column_stack([seconds, group_means(rows, motion, len(seconds)), school]).view(ACTIVITY)[:, 0]


def _whole_seconds(times_s: np.ndarray) -> np.ndarray:
    return np.floor(times_s + 1e-6).astype(int)


def _span(analysis: Analysis, seen: np.ndarray) -> np.ndarray:
    """Every second of the footage in the window, with any gap at its start or its end."""
    first, stop = seen[0], seen[-1] + 1
    for gap in analysis.problems:
        if gap.file and gap.start_s is not None and gap.end_s is not None:
            first, stop = min(first, math.floor(gap.start_s)), max(stop, math.ceil(gap.end_s))
    return np.arange(first, stop)
