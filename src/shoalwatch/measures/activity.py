"""A deployment's activity and school measures, a row a second."""

import math

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.measures.school import SCHOOL, group_means, school_measures

ACTIVITY = np.dtype([(name, float) for name in ("time_s", "activity", *SCHOOL)])


def by_second(times_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole second from the first of these times to the last, and the row of each time."""
    whole = np.floor(times_s + 1e-6).astype(int)
    return np.arange(whole[0], whole[-1] + 1), whole - whole[0]


def activity_table(analysis: Analysis) -> np.ndarray:
    """A second with no picture is a row of NaN. Stills and skimmed footage have no rows."""
    if analysis.skimmed or not analysis.analysed_s or not len(analysis.samples):
        return np.empty(0, ACTIVITY)
    seconds, rows = by_second(analysis.samples["time_s"])
    motion = analysis.flows["activity"] if len(analysis.flows) else np.full(len(rows), math.nan)
    school = school_measures(analysis.tracked[analysis.tracked.counted], analysis.samples, rows, len(seconds))
    return np.column_stack([seconds, group_means(rows, motion, len(seconds)), school]).view(ACTIVITY)[:, 0]
