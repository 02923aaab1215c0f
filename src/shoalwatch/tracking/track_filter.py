"""Track a deployment's detections, then decide from each box's track whether it counts."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.detections import Detections, nested_pairs
from shoalwatch.tracking.tracker import Tracker

SCORE_FLOOR = 0.1
"""Weaker boxes than this cannot help a track."""
HIGH_SCORE_SHARE = 0.7
"""As a share of the threshold: the score from which a box is matched in the tracker's first pass."""
SUPPORT_S = 0.5
"""A box's score draws on its track this far either side."""
OWN_WEIGHT = 0.5
MIN_EVIDENCE_S = 0.3
"""A track must score twice the threshold for this long, or less for longer. Over thousands of frames,
weaker ones turn up by chance, and any one of them could set the MaxN."""
CONFIDENT = 0.7
"""A fish that darts through is seen once, but clearly."""
DUPLICATE_INSIDE = 0.75


class TrackFilter:
    """Takes each sampled frame's detections in turn, and gives the tracked detections at the end."""

    def __init__(self, min_score: float, threshold: float) -> None:
        """`threshold` is the detector's own default for `min_score`."""
        self.min_score = min_score
        self.tracker = Tracker(
            HIGH_SCORE_SHARE * threshold, min(threshold, min_score), min(SCORE_FLOOR, min_score)
        )
        self._detections: list[Detections] = []
        self._tracks: list[np.ndarray] = []
        self._times: list[float] = []
        self._breaks: list[bool] = []

    def add(self, time_s: float, found: Detections, continuous: bool = True) -> np.ndarray:
        """Returns each box's track. A still, or the first frame after a gap, does not follow on."""
        if not continuous:
            self.tracker.reset()
        self._detections.append(found)
        self._times.append(time_s)
        self._breaks.append(not continuous)
        self._tracks.append(self.tracker.update(time_s, found.boxes, found.scores))
        return self._tracks[-1]

    def finish(self, since_s: float = -np.inf) -> TrackedDetections:
        """The frames from this time on. More may still be added."""
        first = bisect_left(self._times, since_s)
        frames = self._detections[first:]
        found, tracks = Detections.joined(frames), np.concatenate([np.empty(0, int), *self._tracks[first:]])
        samples = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
        times, runs = np.array(self._times[first:]), np.cumsum(self._breaks[first:], dtype=int)
        scores = _rescored(found.scores, samples, tracks, times, runs)
        rescored = replace(found, scores=scores, classes=_voted(found, tracks))
        counted = (scores >= self.min_score) & ~_weak(
            found.scores, self.min_score, samples, tracks, times, runs
        )
        rows = np.flatnonzero(counted)
        for frame in np.split(rows, np.flatnonzero(np.diff(samples[rows])) + 1):
            if len(frame) > 1:
                counted[frame] = ~_duplicates(rescored[frame])
        return TrackedDetections(rescored, samples + first, tracks, counted)


def _rescored(
    scores: np.ndarray, samples: np.ndarray, tracks: np.ndarray, times: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """Blend each score with its track's mean over the nearby frames, where a miss scores nothing.

    That lifts a fish through a weak frame and sinks a box that has no past or future.
    """
    if not len(scores):
        return scores
    clock = times - times.min() + runs * (np.ptp(times) + 4 * SUPPORT_S)  # no window reaches over a break
    first = np.searchsorted(clock, clock - SUPPORT_S)[samples]
    stop = np.searchsorted(clock, clock + SUPPORT_S, "right")[samples]
    base = tracks * len(times)
    order = np.argsort(base + samples)
    keys, running = (base + samples)[order], np.append(0, np.cumsum(scores[order]))
    support = running[np.searchsorted(keys, base + stop)] - running[np.searchsorted(keys, base + first)]
    return (OWN_WEIGHT * scores + (1 - OWN_WEIGHT) * support / (stop - first)).round(4)


def _weak(
    scores: np.ndarray,
    min_score: float,
    samples: np.ndarray,
    tracks: np.ndarray,
    times: np.ndarray,
    runs: np.ndarray,
) -> np.ndarray:
    """Boxes whose track is both brief and faint, in footage that is dense and long enough to tell."""
    steps = np.where(np.diff(runs) == 0, np.diff(times), np.inf)
    if not len(scores) or not (dense := steps <= SUPPORT_S).any():
        return np.zeros(len(scores), bool)
    evidence = np.bincount(tracks, (scores - min_score).clip(0)) * np.median(steps[dense])
    weak = (evidence < MIN_EVIDENCE_S * min_score) & (np.bincount(tracks, scores >= CONFIDENT) == 0)
    in_dense = np.append(dense, False) | np.append(False, dense)  # a skim is dense only in parts
    brief = 2 * np.bincount(tracks)[tracks] < np.bincount(runs)[runs[samples]]
    return weak[tracks] & in_dense[samples] & brief


def _voted(found: Detections, tracks: np.ndarray) -> np.ndarray:
    """One class for each track: the one with the most score."""
    if not found.classes.any():
        return found.classes
    present = np.unique(found.classes)
    votes = [np.bincount(tracks, found.scores * (found.classes == label)) for label in present]
    return present[np.argmax(votes, 0)][tracks]


def _duplicates(frame: Detections) -> np.ndarray:
    """Boxes that hold, or lie in, a better box of much the same size: a fish and its own front half."""
    nested = nested_pairs(frame.boxes, frame.boxes, DUPLICATE_INSIDE)
    return (nested & (frame.scores[:, None] < frame.scores)).any(1)
