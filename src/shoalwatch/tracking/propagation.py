"""Propagate the main detector's boxes through the frames that it skipped, along the fast detector's."""

from dataclasses import replace

import numpy as np

from shoalwatch.core.detections import Detections, iou
from shoalwatch.tracking.track_filter import HIGH_SCORE_SHARE, SCORE_FLOOR
from shoalwatch.tracking.tracker import Tracker

SAME_FISH_IOU = 0.4
UNCONFIRMED_WEIGHT = 0.8
"""What the score of a fast box is worth if the main detector did not see its fish."""


def propagate(times_s: list[float], frames: list[Detections], threshold: float) -> list[Detections]:
    """The boxes of the frames between the first and the last, which are the main detector's.

    A fish that is in both of those has its score interpolated. It keeps the fast detector's box, or has that
    interpolated too where the fast detector lost it.
    """
    tracks = _track(times_s, frames, threshold)
    first, last, first_tracks, last_tracks = frames[0], frames[-1], tracks[0], tracks[-1]
    starts, ends = _pair_ends(frames, tracks, times_s[-1] - times_s[0], threshold)
    between = []
    for time_s, fast, fast_tracks in list(zip(times_s, frames, tracks, strict=True))[1:-1]:
        share = (time_s - times_s[0]) / (times_s[-1] - times_s[0])
        boxes = (1 - share) * first.boxes[starts] + share * last.boxes[ends]
        scores = (1 - share) * first.scores[starts] + share * last.scores[ends]
        matches = (first_tracks[starts, None] == fast_tracks) | (last_tracks[ends, None] == fast_tracks)
        rows, columns = np.nonzero(matches & (matches.cumsum(1) == 1))
        boxes[rows] = fast.boxes[columns]
        nearer, nearer_tracks = (first, first_tracks) if share <= 0.5 else (last, last_tracks)
        nearer_scores = ((fast_tracks[:, None] == nearer_tracks) * nearer.scores).max(1, initial=0)
        others = replace(fast, scores=np.maximum(nearer_scores, UNCONFIRMED_WEIGHT * fast.scores))
        apart = ~matches.any(0) & (iou(fast.boxes, boxes) < SAME_FISH_IOU).all(1)
        between.append(Detections.joined([Detections(boxes, scores, first.classes[starts]), others[apart]]))
    return between


def _track(times_s: list[float], frames: list[Detections], threshold: float) -> list[np.ndarray]:
    tracker = Tracker(HIGH_SCORE_SHARE * threshold, HIGH_SCORE_SHARE * threshold, SCORE_FLOOR)
    return [
        tracker.update(time_s, each.boxes, each.scores) for time_s, each in zip(times_s, frames, strict=True)
    ]


def _pair_ends(
    frames: list[Detections], tracks: list[np.ndarray], span_s: float, threshold: float
) -> np.ndarray:
    """Each fish's row in the first frame, over its row in the last. The untracked are paired directly."""
    ends = frames[0], frames[-1]
    tracked = np.array(np.nonzero(tracks[0][:, None] == tracks[-1]))
    rest = [np.setdiff1d(np.arange(len(end)), rows) for end, rows in zip(ends, tracked, strict=True)]
    before, after = _track([0, span_s], [end[rows] for end, rows in zip(ends, rest, strict=True)], threshold)
    first_rows, last_rows = np.nonzero(before[:, None] == after)
    return np.hstack([tracked, [rest[0][first_rows], rest[1][last_rows]]])
