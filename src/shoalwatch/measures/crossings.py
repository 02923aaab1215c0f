"""The fish that cross a line, by the rule of the Caltech Fish Counting benchmark."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.detections import centres
from shoalwatch.core.frame import Size
from shoalwatch.core.review import Review
from shoalwatch.measures.crossing_doubts import crossing_doubts
from shoalwatch.measures.line import CountingLine

MIN_TRAVEL = 0.05
"""Between a track's first and last places, in widths and heights of the frame."""
NEARBY_S = 1.0
MAX_UNSEEN_S = 0.6
"""How far beyond the end of a clip a fish's course is carried on."""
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
    return CrossingFinder(tracked, samples, taxa, line, review).whole() if tracked.counted.any() else []


class CrossingFinder:
    """For footage that has counted fish."""

    def __init__(
        self,
        tracked: TrackedDetections,
        samples: np.ndarray,
        taxa: list[str],
        line: CountingLine,
        review: Review | None,
    ) -> None:
        self._fish, self._size = tracked[tracked.counted], frame_size(samples)
        self._taxa, self._line, self._review, self._last_sample = taxa, line, review, len(samples) - 1
        frames, middles = samples[self._fish.samples], centres(self._fish.detections.boxes)
        self._times_s, self._points = frames["time_s"], middles / np.c_[frames["width"], frames["height"]]
        self._ends = line.pixels(self._size) / self._size
        self._beyond_px = (middles - self._ends[0] * self._size) @ line.normal(self._size)

    def whole(self) -> list[Crossing]:
        """Of the tracks that are seen on both sides."""
        passed, times_s = passes(self._fish.tracks, self._points, self._ends), self._times_s
        moments_s = times_s[passed.before] + passed.shares * (times_s[passed.after] - times_s[passed.before])
        found = []
        for row, way, place, time_s in zip(passed.after, passed.ways, passed.places, moments_s, strict=True):
            opposed = (np.abs(moments_s[passed.ways != way] - time_s) < NEARBY_S).any()
            doubts = {"another fish crossed the other way at the same time": 0.2 * opposed}
            found.append(self._crossing(row, way, place, time_s, doubts))
        return sorted(found, key=lambda crossing: crossing.time_s)

    def cut_off(self, at_end: bool) -> list[Crossing]:
        """Of the fish that are about to cross as the footage ends, or that have just crossed as it starts.

        Two of these, in clips that follow on, make one crossing.
        """
        found, along = [], self._ends[1] - self._ends[0]
        for row in np.flatnonzero(self._fish.samples == self._last_sample * at_end).tolist():
            rows = np.flatnonzero(self._fish.tracks == self._fish.tracks[row])[:: -1 if at_end else 1]
            near, far, beyond_px = rows[:3][-1], rows[-1], self._beyond_px[row]
            if not beyond_px * self._beyond_px[far] > 0 or abs(beyond_px) >= abs(self._beyond_px[near]):
                continue
            steps = beyond_px / (self._beyond_px[near] - beyond_px)
            ahead_s = steps * (self._times_s[row] - self._times_s[near])
            on_line = self._points[row] + steps * (self._points[row] - self._points[near])
            place = (on_line - self._ends[0]) @ along / (along @ along)
            travel = np.linalg.norm(self._points[far] - self._points[row])
            if abs(ahead_s) <= MAX_UNSEEN_S and 0 <= place <= 1 and travel >= MIN_TRAVEL / 2:
                way = int(np.sign(beyond_px)) * (-1 if at_end else 1)
                doubts = {"it crossed between this clip and the next": 0.3}
                found.append(self._crossing(row, way, place, self._times_s[row] + ahead_s, doubts))
        return found

    def _crossing(
        self, row: int, way: int, place: float, time_s: float, doubts: dict[str, float]
    ) -> Crossing:
        fish, line, review, track = self._fish, self._line, self._review, int(self._fish.tracks[row])
        rows, names = np.flatnonzero(fish.tracks == track), line.names(self._size)
        doubts = doubts | dict(crossing_doubts(fish, rows, row, self._beyond_px[rows] * way))
        crossing = Crossing(
            track=track,
            time_s=round(float(time_s), 3),
            direction=names[way],
            taxon=self._taxa[fish.detections.classes[row]],
            sample=int(fish.samples[row]) + (review.first_sample if review else 0),
            first_s=float(self._times_s[rows[0]]),
            last_s=float(self._times_s[rows[-1]]),
            tracked_side=line.sides(self._size)[way],
            place=round(float(place), 3),
            doubt=round(float(1 - math.prod(1 - each for each in doubts.values())), 3),
            reasons=sorted((why for why in doubts if doubts[why] >= 0.2), key=lambda why: -doubts[why]),
        )
        if not review or track not in review.crossings:
            return crossing
        if not (side := review.crossings[track]):
            return replace(crossing, verdict="rejected")
        if not (said := line.way_towards(side, self._size)):  # it was said of a line that lay otherwise
            return crossing
        return replace(crossing, direction=names[said], verdict="accepted" if said == way else "reversed")
