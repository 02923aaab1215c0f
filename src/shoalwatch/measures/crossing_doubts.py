"""Why a counted crossing may be wrong, so that a person can check the likeliest mistakes first."""

from collections.abc import Iterator

import numpy as np

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.detections import box_sizes, centres, iou


def crossing_doubts(
    fish: TrackedDetections, rows: np.ndarray, after: int, beyond_px: np.ndarray
) -> Iterator[tuple[str, float]]:
    """Each cause of a wrong count, with a weight from 0 to 1. `beyond_px` rises as the fish crosses."""
    boxes, samples = fish.detections.boxes[rows], fish.samples[rows]
    length_px = max(float(np.median(box_sizes(boxes).max(1))), 1)
    yield "the detector is unsure that it is a fish", _ramp(fish.detections.scores[rows].mean(), 0.75, 0.25)
    yield "it was seen in few frames", _ramp(len(rows), 7, 1)
    clear = min(-beyond_px.min(), beyond_px.max()) / length_px
    yield "it was not seen well clear of the line on both sides", _ramp(clear, 0.75, -0.25)
    turns = int(np.diff(beyond_px > 0).sum())
    yield "it went back and forth over the line", _ramp(turns, 1, 7)
    step = int(np.searchsorted(rows, after))
    yield "it was lost from view at the line", _ramp(samples[step] - samples[step - 1], 1, 5)
    moves = np.diff(centres(boxes), axis=0) / np.diff(samples).clip(1)[:, None]
    swerve = np.linalg.norm(np.diff(moves, axis=0), axis=1).max(initial=0) / length_px
    yield "its track jumps, and may be of two fish", _ramp(swerve, 0.3, 1.5)
    nearest = np.sort(iou(boxes[[step]], fish.at(int(samples[step])).detections.boxes)[0])[:-1]
    yield "another fish overlaps it at the line", _ramp(nearest.max(initial=0), 0, 0.5)


def _ramp(value: float, sound: float, worst: float) -> float:
    """0 for a sound value, rising to 0.8 at the worst."""
    return 0.8 * min(max(float(value - sound) / (worst - sound), 0), 1)
