"""Carry a good detector's fish through the frames between two of its looks, along a quick one's boxes."""

import numpy as np

from shoalwatch.core.detections import Detections, iou
from shoalwatch.tracking.track_filter import SCORE_FLOOR, STRONG
from shoalwatch.tracking.tracker import Tracker

SAME_FISH_IOU = 0.4
UNBACKED = 0.8
"""What a quick box's score is worth where neither look saw its fish."""


def propagate(times_s: list[float], frames: list[Detections], threshold: float) -> list[Detections]:
    """The boxes of all but the first and last of the frames, which are the good detector's.

    A fish that both looks saw has a score between theirs. It keeps the quick detector's box, or where that
    lost it, a box on its way.
    """
    tracker = Tracker(STRONG * threshold, STRONG * threshold, SCORE_FLOOR)
    tracks = [
        tracker.update(time_s, each.boxes, each.scores) for time_s, each in zip(times_s, frames, strict=True)
    ]
    first, last, early, late = frames[0], frames[-1], tracks[0], tracks[-1]
    ends = _pairs(first, last, early, late, times_s[-1] - times_s[0], threshold)
    between = []
    for time_s, quick, own in list(zip(times_s, frames, tracks, strict=True))[1:-1]:
        share = (time_s - times_s[0]) / (times_s[-1] - times_s[0])
        boxes = (1 - share) * first.boxes[ends[0]] + share * last.boxes[ends[1]]
        scores = (1 - share) * first.scores[ends[0]] + share * last.scores[ends[1]]
        followed: np.ndarray = (early[ends[0], None] == own) | (late[ends[1], None] == own)
        rows, columns = np.nonzero(followed & (followed.cumsum(1) == 1))
        boxes[rows] = quick.boxes[columns]
        nearer, its = (first, early) if share <= 0.5 else (last, late)
        backing = ((own[:, None] == its) * nearer.scores).max(1, initial=0)
        others = Detections(quick.boxes, np.maximum(backing, UNBACKED * quick.scores), quick.classes)
        apart = ~followed.any(0) & (iou(quick.boxes, boxes) < SAME_FISH_IOU).all(1)
        between.append(Detections.joined([Detections(boxes, scores, first.classes[ends[0]]), others[apart]]))
    return between


def _pairs(
    first: Detections, last: Detections, early: np.ndarray, late: np.ndarray, step_s: float, threshold: float
) -> np.ndarray:
    """Each fish's row in the first look, over its row in the last. Those with no track are paired afresh."""
    tracked = np.array(np.nonzero(early[:, None] == late))
    spare = [
        np.setdiff1d(np.arange(len(look)), rows) for look, rows in zip((first, last), tracked, strict=True)
    ]
    tracker = Tracker(STRONG * threshold, STRONG * threshold, SCORE_FLOOR)
    before, after = (
        tracker.update(time_s, look.boxes[rows], look.scores[rows])
        for time_s, look, rows in zip((0, step_s), (first, last), spare, strict=True)
    )
    ones, others = np.nonzero(before[:, None] == after)
    return np.hstack([tracked, [spare[0][ones], spare[1][others]]])
