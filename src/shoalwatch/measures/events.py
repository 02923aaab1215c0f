"""Spells of unusual activity, and intervals of a trained model's behaviours.

Both are pure functions of a stretch of time, so a live camera asks them of its recent past.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from shoalwatch.core.analysis import Event
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.measures.activity import by_second
from shoalwatch.measures.school import group_means

STARTLE, HIGH, LOW = "startle", "high activity", "low activity"

MIN_BASELINE_S = 20
SPELL_RATIO = 2.0
SMOOTHING_S, MIN_SPELL_S = 3, {HIGH: 4, LOW: 10}
QUIET = 5e-4
"""Activity that is as good as none. It keeps the ratio to a still scene finite."""

STEADINESS = 0.9
"""The chance that a behaviour lasts from one second to the next."""
MAX_STEP_S = 2.5
"""No interval spans a longer time in which nothing was judged."""
EVIDENCE = 0.5
"""Neighbouring seconds share frames, so each counts for less than an independent one."""


def activity_anomalies(times_s: np.ndarray, activity: np.ndarray) -> list[Event]:
    """Activity at over twice, or under half, the median of all that is given."""
    if np.isnan(activity).all():
        return []
    seconds, rows = by_second(times_s)
    levels = group_means(rows, activity, len(seconds)) + QUIET
    seen = ~np.isnan(levels)
    if seen.sum() < MIN_BASELINE_S:
        return []
    levels[seen] = scipy.ndimage.median_filter(levels[seen], SMOOTHING_S, mode="nearest")
    ratios, events = levels / np.median(levels[seen]), []
    for kind, excess in (HIGH, ratios), (LOW, 1 / ratios):
        for run in _runs(excess > SPELL_RATIO**0.5):  # it ends only once it is half-way back
            beyond = np.flatnonzero(excess[run] > SPELL_RATIO)
            if len(beyond) >= MIN_SPELL_S[kind]:
                score = 1 - 1 / np.median(excess[run][beyond])
                events.append(rounded_event(seconds[run][beyond[0]], seconds[run][-1] + 1, kind, score))
    return events


def smoothed(times_s: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each second's probabilities in the light of its neighbours', as in a hidden Markov model."""
    evidence, classes = probabilities.clip(1e-3) ** EVIDENCE, probabilities.shape[1]
    lasting = STEADINESS ** np.diff(times_s)
    beliefs = []
    for own, kept in (evidence, lasting), (evidence[::-1], lasting[::-1]):
        priors = np.full(own.shape, 1 / classes)
        for row, share in enumerate(kept):
            belief = priors[row] * own[row]
            priors[row + 1] = share * belief / belief.sum() + (1 - share) / classes
        beliefs.append(priors)
    both = beliefs[0] * beliefs[1][::-1] * evidence
    return both / both.sum(1, keepdims=True)


def behaviour_intervals(
    times_s: np.ndarray, probabilities: np.ndarray, labels: list[str], min_score: float
) -> list[Event]:
    """Intervals that cover the time that was judged, and never overlap. Each time is the middle of a second.

    A second whose probabilities are all zero was unlike the training footage. An interval's score is the mean
    of its own seconds' scores: smoothing picks the name, but proves nothing.
    """
    if not len(times_s):
        return []
    best = smoothed(times_s, np.c_[probabilities, 1 - probabilities.sum(1)]).argmax(1)
    scores = np.c_[probabilities, np.zeros(len(best))][np.arange(len(best)), best]
    apart, middles = np.diff(times_s) > MAX_STEP_S, (times_s[:-1] + times_s[1:]) / 2
    starts = np.r_[times_s[0] - 0.5, np.where(apart, times_s[1:] - 0.5, middles)]
    ends = np.r_[np.where(apart, times_s[:-1] + 0.5, middles), times_s[-1] + 0.5]

    def runs() -> list[np.ndarray]:
        return np.split(np.arange(len(best)), np.flatnonzero((np.diff(best) != 0) | apart) + 1)

    for run in runs():
        if scores[run].mean() < min_score:
            best[run] = len(labels)
    names = [*labels, UNKNOWN]
    return [
        rounded_event(starts[run[0]], ends[run[-1]], names[best[run[0]]], scores[run].mean())
        for run in runs()
    ]


def _runs(flags: np.ndarray) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return map(slice, edges[::2], edges[1::2])


def rounded_event(start_s: float, end_s: float, behaviour: str, score: float) -> Event:
    return Event(round(max(float(start_s), 0), 2), round(float(end_s), 2), behaviour, round(float(score), 3))
