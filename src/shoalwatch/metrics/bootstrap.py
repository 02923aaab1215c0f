"""Intervals from drawing whole groups with replacement."""

import math

import numpy as np

RESAMPLES = 200

Interval = tuple[float, float]


def bootstrap_resamples(groups: int) -> np.ndarray:
    """A row of group numbers for each draw. One group allows none."""
    return np.random.default_rng(0).integers(groups, size=(RESAMPLES if groups > 1 else 0, groups))


def percentile_interval(values: list[float]) -> Interval:
    low, high = np.percentile([value for value in values if not math.isnan(value)] or [math.nan], [2.5, 97.5])
    return float(low), float(high)
