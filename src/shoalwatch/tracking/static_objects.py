"""Stop counting gear: a box that stays in one place for longer than a fish would, and never came or went."""

from dataclasses import replace

import numpy as np

from shoalwatch.core.analysis import Analysis, Problem, TrackedDetections
from shoalwatch.core.detections import box_sizes, centres, iou
from shoalwatch.tracking.track_filter import CONFIDENT

MIN_STATIC_S = 1200.0
MIN_PRESENCE = 0.5
"""The share of the frames, between its first and its last, in which it must have a box."""
MIN_STAY = 0.25
"""A track with a smaller share of its boxes at a place only passes through it."""
SAME_PLACE_IOU = 0.6
PROBES = 200
"""Counted boxes, spread over the deployment, whose places are tried."""


def without_static_objects(analysis: Analysis) -> Analysis:
    """A resting fish still counts if it swam in or out, or if the detector is confident that it is a fish."""
    tracked, times = analysis.tracked, analysis.samples["time_s"]
    rows = np.flatnonzero(tracked.counted)
    if not len(rows) or analysis.analysed_s < MIN_STATIC_S:
        return analysis
    counted, notes, boxes = tracked.counted.copy(), [], tracked.detections.boxes
    for probe in np.unique(rows[np.linspace(0, len(rows) - 1, PROBES).astype(int)]):
        if not counted[probe]:
            continue
        here = _rows_staying_at(tracked, boxes[probe])
        if len(here) and _is_static(tracked, here, times):
            counted[here] = False
            x, y = centres(boxes[probe]).round().astype(int)
            minutes = np.ptp(times[tracked.samples[here]]) / 60
            cause = (
                f"something at x {x}, y {y} did not move for {minutes:.0f} minutes, and was taken for gear"
            )
            notes.append(Problem(analysis.deployment.name, "", cause))
    return replace(analysis, tracked=replace(tracked, counted=counted), problems=[*analysis.problems, *notes])


def _rows_staying_at(tracked: TrackedDetections, place: np.ndarray) -> np.ndarray:
    """The boxes at this place, but for those of tracks that only pass through it."""
    at_place = iou(tracked.detections.boxes, place[None])[:, 0] >= SAME_PLACE_IOU
    stays = np.bincount(tracked.tracks, at_place) >= MIN_STAY * np.bincount(tracked.tracks)
    return np.flatnonzero(at_place & stays[tracked.tracks])


def _is_static(tracked: TrackedDetections, rows: np.ndarray, times: np.ndarray) -> bool:
    """A stray box can lie anywhere, so the object's stay is the time that holds nearly all of these."""
    samples = tracked.samples[rows]
    first, last = np.quantile(samples, [0.01, 0.99]).astype(int)
    stay = rows[(samples >= first) & (samples <= last)]
    return (
        times[last] - times[first] >= MIN_STATIC_S
        and len(stay) >= MIN_PRESENCE * (last - first)
        and np.median(tracked.detections.scores[stay]) < CONFIDENT
        and not _swims(tracked, stay[0], before=True)
        and not _swims(tracked, stay[-1], before=False)
    )


def _swims(tracked: TrackedDetections, row: int, before: bool) -> bool:
    """Whether this box's track began, or else ended, over a body length away."""
    boxes = tracked.detections.boxes
    end = boxes[tracked.tracks == tracked.tracks[row]][0 if before else -1]
    return bool(np.linalg.norm(centres(end) - centres(boxes[row])) > box_sizes(boxes[row]).max())
