"""How the tracked fish move and lie, second by second. Lengths are in body lengths, as pictured."""

import math

import numpy as np
import scipy

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.detections import box_sizes, centres
from shoalwatch.imaging.motion import MIN_STEP_S

SCHOOL = "fish", "speed", "polarisation", "nearest_neighbour", "flocking_index", "height"
MAX_STEP_S = 1.1
"""Detections that are farther apart give no speed."""
MIN_SPEED = 0.1
"""A slower fish has no heading."""


def school_measures(
    fish: TrackedDetections, samples: np.ndarray, seconds: np.ndarray, count: int
) -> np.ndarray:
    """A row for each of `count` seconds and a column for each of `SCHOOL`. What is not known is NaN.

    `seconds` gives each sample's row. Spacing is measured in the first frame of each second.
    """
    boxes, rows = fish.detections.boxes, seconds[fish.samples]
    places, lengths = centres(boxes), box_sizes(boxes).max(1, initial=0)
    velocities = _velocities(fish.tracks, samples["time_s"][fish.samples], places) / lengths[:, None]
    speeds = np.hypot(*velocities.T)
    heading = speeds > MIN_SPEED
    headings, owners = velocities[heading] / speeds[heading, None], fish.samples[heading]
    movers = np.bincount(owners, minlength=len(samples))
    pull = np.hypot(*(np.bincount(owners, axis, len(samples)) for axis in headings.T))
    spacing = np.full((count, 2), math.nan)
    for row, first in zip(*np.unique(seconds, return_index=True), strict=True):
        own = slice(*np.searchsorted(fish.samples, [first, first + 1]))
        if own.stop - own.start > 1:
            spacing[row] = spacing_of(places[own] / lengths[own].mean())
    return np.column_stack(
        [
            group_means(seconds, np.bincount(fish.samples, minlength=len(samples)), count),
            group_means(rows, speeds, count),
            group_means(seconds, pull / np.where(movers > 1, movers, math.nan), count),
            spacing,
            group_means(rows, 1 - places[:, 1] / samples["height"][fish.samples], count),
        ]
    )


def group_means(rows: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The mean of the known values in each row, or NaN."""
    known = ~np.isnan(values)
    numbers = np.bincount(rows[known], minlength=count)
    return np.bincount(rows[known], values[known], count) / np.where(numbers, numbers, math.nan)


def known_mean(values: np.ndarray) -> float:
    """The mean of the known values, or NaN."""
    return float(group_means(np.zeros(len(values), int), values, 1)[0])


def spacing_of(places: np.ndarray) -> tuple[float, float]:
    """The mean distance to the nearest neighbour, and the mean perimeter of the Delaunay triangles."""
    apart = scipy.spatial.distance.squareform(scipy.spatial.distance.pdist(places))
    nearest = float(np.partition(apart, 1)[:, 1].mean())
    try:
        corners = scipy.spatial.Delaunay(places).simplices if len(places) > 2 else None
    except scipy.spatial.QhullError:  # all in one line
        corners = None
    return nearest, math.nan if corners is None else float(
        apart[corners, np.roll(corners, 1, 1)].sum(1).mean()
    )


def _velocities(tracks: np.ndarray, times: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Of each detection, since its track's last. Boxes jitter, so a high rate looks about 0.2 s back."""
    order, velocities = np.argsort(tracks, kind="stable"), np.full_like(places, math.nan)
    clock = (times + tracks * (np.ptp(times) + 2 * MAX_STEP_S))[order] if len(times) else times
    earlier = (np.searchsorted(clock, clock - MIN_STEP_S, "right") - 1).clip(0)
    steps = clock - clock[earlier]
    known = (steps >= MIN_STEP_S) & (steps <= MAX_STEP_S)
    velocities[order[known]] = (places[order] - places[order[earlier]])[known] / steps[known, None]
    return velocities
