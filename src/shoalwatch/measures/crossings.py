"""The fish that cross a line, by the rule of the Caltech Fish Counting benchmark, and the doubts of each."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.detections import box_sizes, centres, iou
from shoalwatch.core.frame import Size
from shoalwatch.core.review import Review
from shoalwatch.measures.line import CountingLine

MIN_TRAVEL = 0.05
"""Between a track's first and last places, in widths and heights of the frame."""
NEARBY_S = 1.0
Verdict = Literal["", "accepted", "reversed", "rejected"]


@dataclass(frozen=True, kw_only=True)
class Crossing:
    track: int
    time_s: float
    """When the fish's centre was on the line, on the deployment's clock."""
    direction: str
    taxon: str
    sample: int
    """The first in which it is beyond the line."""
    first_s: float
    last_s: float
    tracked_side: str
    """The side of the picture to which its track goes, whatever a person says."""
    place: float
    """Along the line, from 0 to 1."""
    doubt: float
    """From 0 to 1. It orders the crossings for review, and is no probability."""
    reasons: list[str]
    verdict: Verdict = ""
    """A person's."""

    @property
    def counted(self) -> bool:
        return self.verdict != "rejected"


class Passes(NamedTuple):
    """For each track that is counted, the last step on which it crosses."""

    before: np.ndarray
    after: np.ndarray
    """The rows of its boxes on either side."""
    ways: np.ndarray
    shares: np.ndarray
    """How far into the step the line lies."""
    places: np.ndarray


def passes(tracks: np.ndarray, points: np.ndarray, ends: np.ndarray) -> Passes:
    """The tracks that end on the other side. Points and ends are in shares of the frame.

    A fish that lingers or turns back has no more crossings than one; one that goes round an end has none.
    """
    order, along = np.argsort(tracks, kind="stable"), ends[1] - ends[0]
    offsets = points[order] - ends[0]
    across = offsets @ np.array([-along[1], along[0]])
    _, firsts, owners, sizes = np.unique(
        tracks[order], return_index=True, return_inverse=True, return_counts=True
    )
    lasts, beyond = firsts + sizes - 1, (across > 0).astype(int)
    steps = np.flatnonzero((np.diff(beyond) != 0) & (np.diff(owners) == 0))
    shares = across[steps] / (across[steps] - across[steps + 1])
    on_line = offsets[steps] + shares[:, None] * (offsets[steps + 1] - offsets[steps])
    places = on_line @ along / (along @ along)
    through = np.diff(beyond)[steps] * ((places >= 0) & (places <= 1))
    ways = beyond[lasts] - beyond[firsts]
    passed = ways * np.bincount(owners[steps], through, len(firsts)) > 0
    passed &= np.linalg.norm(offsets[lasts] - offsets[firsts], axis=1) >= MIN_TRAVEL
    onward = np.flatnonzero(passed[owners[steps]] & (through == ways[owners[steps]]))
    last = onward[np.diff(owners[steps[onward]], append=-1) != 0]
    return Passes(order[steps[last]], order[steps[last] + 1], through[last], shares[last], places[last])


def frame_size(samples: np.ndarray) -> Size:
    return (int(samples["width"][0]), int(samples["height"][0])) if len(samples) else (1, 1)


def find_crossings(
    tracked: TrackedDetections,
    samples: np.ndarray,
    taxa: list[str],
    line: CountingLine,
    review: Review | None = None,
) -> list[Crossing]:
    """In order of time. Those that a person rejected are among them, and are not `counted`."""
    if not tracked.counted.any():
        return []
    fish, size = tracked[tracked.counted], frame_size(samples)
    frames, sides, names = samples[fish.samples], line.sides(size), line.names(size)
    times_s, boxes = frames["time_s"], fish.detections.boxes
    points = centres(boxes) / np.c_[frames["width"], frames["height"]]
    ends, found = line.pixels(size), []
    beyond_px = (centres(boxes) - ends[0]) @ line.normal(size)
    passed = passes(fish.tracks, points, ends / size)
    moments_s = times_s[passed.before] + passed.shares * (times_s[passed.after] - times_s[passed.before])
    for after, way, place, time_s in zip(passed.after, passed.ways, passed.places, moments_s, strict=True):
        track = int(fish.tracks[after])
        rows = np.flatnonzero(fish.tracks == track)
        doubts = dict(_doubts(fish, rows, after, beyond_px[rows] * way))
        if (np.abs(moments_s[passed.ways != way] - time_s) < NEARBY_S).any():
            doubts["another fish crossed the other way at the same time"] = 0.2
        crossing = Crossing(
            track=track,
            time_s=round(float(time_s), 3),
            direction=names[way],
            taxon=taxa[fish.detections.classes[after]],
            sample=int(fish.samples[after]) + (review.first_sample if review else 0),
            first_s=float(times_s[rows[0]]),
            last_s=float(times_s[rows[-1]]),
            tracked_side=sides[way],
            place=round(float(place), 3),
            doubt=round(1 - math.prod(1 - each for each in doubts.values()), 3),
            reasons=sorted((why for why in doubts if doubts[why] >= 0.2), key=lambda why: -doubts[why]),
        )
        if review and track in review.crossings:
            if not (side := review.crossings[track]):
                crossing = replace(crossing, verdict="rejected")
            elif said := line.way_towards(side, size):
                verdict: Verdict = "accepted" if said == way else "reversed"
                crossing = replace(crossing, direction=names[said], verdict=verdict)
        found.append(crossing)
    return sorted(found, key=lambda crossing: crossing.time_s)


def _doubts(
    fish: TrackedDetections, rows: np.ndarray, after: int, beyond_px: np.ndarray
) -> Iterator[tuple[str, float]]:
    """Each cause of a wrong count, with a weight from 0 to 1. `beyond_px` rises as the fish crosses."""
    boxes, samples = fish.detections.boxes[rows], fish.samples[rows]
    length_px = max(float(np.median(box_sizes(boxes).max(1))), 1)
    yield "the detector is unsure that it is a fish", _ramp(fish.detections.scores[rows].mean(), 0.75, 0.25)
    yield "it was seen in few frames", _ramp(len(rows), 7, 1)
    clear = min(-beyond_px.min(), beyond_px.max()) / length_px
    yield "it was not seen well clear of the line on both sides", _ramp(clear, 0.75, -0.25)
    turns = np.count_nonzero(np.diff(beyond_px > 0))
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
