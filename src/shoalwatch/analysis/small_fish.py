"""Look for small fish, at a higher resolution, in the few frames of a video that may hold its MaxN."""

import math
from dataclasses import replace

import numpy as np

from shoalwatch.analysis.sources.base import check_unchanged
from shoalwatch.analysis.verification import reread_with_motion
from shoalwatch.core.analysis import Analysis, Problem, TrackedDetections
from shoalwatch.core.detections import Detections, box_sizes, intersection_over_area, scaled
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame
from shoalwatch.core.threads import parallel_map
from shoalwatch.imaging.drawing import thumbnail, to_jpeg
from shoalwatch.imaging.motion import NEIGHBOUR_S
from shoalwatch.models.detector import Detector
from shoalwatch.tracking.track_filter import SCORE_FLOOR, SUPPORT_S, TrackFilter

SMALL_PX = 24
"""The longer side, in the detector's usual input, under which fish are often missed."""
MIN_GAIN = 1.4
"""How many times wider than that input the footage must be, to have more to show."""
SECONDS_PER_FRAME, MAX_FRAMES, MIN_APART_S = 120.0, 30, 5.0
"""One frame is searched for every two minutes of footage, and at least one."""
MAX_OVERLAP = 0.2
"""A small box with more of its area on a counted fish is that fish, or its fin or tail."""


def with_small_fish(analysis: Analysis, detector: Detector, min_score: float) -> Analysis:
    """Each fish that is found becomes a track of one frame."""
    if not len(analysis.samples):
        return analysis
    size = analysis.samples[["width", "height"]][0].item()
    usual = detector.input_size(size)
    if detector.still_input_size(size) == usual or size[0] < MIN_GAIN * usual[0]:
        return analysis
    small_px, before = SMALL_PX * size[0] / usual[0], _counts(analysis).max()
    samples = _likely_samples(analysis, small_px, min_score)
    for sample in samples:
        try:
            frame, fish = _search(analysis, sample, detector, min_score, small_px)
        except InputError:
            check_unchanged(analysis.deployment.parts[analysis.samples["part"][sample]])
            continue
        analysis = _with_fish(analysis, sample, frame, fish)
    if (after := _counts(analysis).max()) > 1.5 * before + 2:
        cause = (
            f"small fish, looked for in {len(samples)} frame(s), raise its MaxN from {before} to {after}. "
            "Its MeanCount, tracks and passage miss most of them"
        )
        return replace(analysis, problems=[*analysis.problems, Problem(analysis.deployment.name, "", cause)])
    return analysis


def _counts(analysis: Analysis) -> np.ndarray:
    tracked = analysis.tracked
    return np.bincount(tracked.samples[tracked.counted], minlength=len(analysis.samples))


def _likely_samples(analysis: Analysis, small_px: float, min_score: float) -> list[int]:
    """Where the counted fish, with the small and doubtful boxes around them, add up to most."""
    tracked, times = analysis.tracked, analysis.samples["time_s"]
    small = box_sizes(tracked.detections.boxes).max(1, initial=0) <= small_px
    weights = small * (tracked.detections.scores / min_score).clip(max=1)
    hints = np.bincount(tracked.samples, weights, len(times)) + 100.0 * analysis.samples["crowded"]
    first, stop = (
        np.searchsorted(times, times - SUPPORT_S),
        np.searchsorted(times, times + SUPPORT_S, "right"),
    )
    running = np.append(0, np.cumsum(hints))
    hints = (running[stop] - running[first]) / (stop - first)
    priority = np.where((hints > 0.1) & analysis.samples["verified"], _counts(analysis) + hints, 0)
    wanted = min(math.ceil(analysis.analysed_s / SECONDS_PER_FRAME), MAX_FRAMES)
    chosen: list[int] = []
    while len(chosen) < wanted and priority.any():
        chosen.append(int(priority.argmax()))
        priority[np.abs(times - times[chosen[-1]]) < MIN_APART_S] = 0
    return sorted(chosen)


def _search(
    analysis: Analysis, sample: int, detector: Detector, min_score: float, small_px: float
) -> tuple[Frame, Detections]:
    """The small fish of a frame that are not counted yet. Like any box, each needs support in time."""
    samples, known = analysis.samples, analysis.tracked.at(sample)
    times, boxes = samples["time_s"], known.detections.boxes[known.counted]
    around = np.searchsorted(times, times[sample] + [-1.1 * NEIGHBOUR_S, 0, NEIGHBOUR_S]).clip(
        max=len(times) - 1
    )
    near = (np.abs(times[around] - times[sample]) <= SUPPORT_S) & (
        samples["part"][around] == samples["part"][sample]
    )
    rows = np.unique(around[near]).tolist()
    frames = dict(
        zip(rows, reread_with_motion(analysis, rows, detector, detector.still_input_size), strict=True)
    )

    def predict(row: int) -> Detections:
        return detector.predict(frames[row], SCORE_FLOOR)

    def uncounted(found: Detections) -> Detections:
        same = intersection_over_area(found.boxes, boxes) > MAX_OVERLAP
        return found[~same.any(1) & (box_sizes(found.boxes).max(1, initial=0) <= 2 * small_px)]

    own = predict(sample)
    if not (uncounted(own).scores >= min_score).any():
        return frames[sample], Detections()
    others = dict(parallel_map(predict, (row for row in rows if row != sample), detector.network.concurrency))
    track_filter = TrackFilter(min_score, detector.threshold)
    for row in rows:
        track_filter.add(times[row], others.get(row, own))
    here = track_filter.finish().at(rows.index(sample))
    return frames[sample], uncounted(here.detections[here.counted])


def _with_fish(analysis: Analysis, sample: int, frame: Frame, fish: Detections) -> Analysis:
    old = analysis.tracked
    tracks = old.tracks.max(initial=0) + 1 + np.arange(len(fish))
    joined = TrackedDetections(
        Detections.joined([old.detections, replace(fish, boxes=fish.boxes.round(2))]),
        np.append(old.samples, np.full(len(fish), sample)),
        np.append(old.tracks, tracks),
        np.append(old.counted, np.ones(len(fish), bool)),
    )
    boxes = scaled(fish.boxes, frame.size, frame.scaled_size)
    thumbnails = {
        int(track): to_jpeg(thumbnail(frame.image, box)) for track, box in zip(tracks, boxes, strict=True)
    }
    return replace(
        analysis,
        tracked=joined[np.argsort(joined.samples, kind="stable")],
        thumbnails=analysis.thumbnails | thumbnails,
    )
