"""Find startles from the past alone, so that files and live cameras find the same.

A startled fish bends and turns within a fraction of a second. Its box changes shape, and its picture no
longer matches the last one however it is shifted, while a fish that only swims fast changes in neither way.
Where the fish cannot be followed one by one, a school that bolts still shows as a surge in the optical flow.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np

from shoalwatch.core.analysis import Event, FlowStats
from shoalwatch.core.detections import box_sizes, scaled
from shoalwatch.core.frame import Size
from shoalwatch.imaging.matching import mismatch
from shoalwatch.measures.events import STARTLE, rounded_event

BURST_S, CALM_S, MIN_CALM_STEPS = 0.6, 1.6, 4
"""A burst is set against the calm before it."""
STEP_S, MAX_STEP_S = 0.2, 0.35
"""Changes are measured over about the first. A longer step than the second hides a startle."""
TYPICAL_CHANGES = 0.08, 0.125
"""The mismatch and the reshaping of a cruising fish in one step."""
MIN_CHANGE = 2.475
"""A startled fish changes this many times as much."""
TYPICAL_SURGE, SURGE_FLOOR, SURGE_WEIGHT = 0.1, 0.02, 0.3
"""Fish that pass each other change too, so the picture must also surge, and more so the more fish it has."""
MIN_SCHOOL, MIN_SURGE, MIN_RISE = 5, 0.153, 1.5
"""So many fish bolt if they gain this speed a step, in diagonals a second, to so many times the calm's."""
OVER_USUAL, USUAL_STEPS = 2.0, 150
"""Where the fish are always lively, a startle is this many times the median of so many steps."""
STALL_SHARE, MAX_STALL_S, MIN_MOVING = 0.1, 1.3, 0.005
"""Video has stalled if the share of it that moves drops at once to a tenth, for a moment."""
REST_S = 1.5
"""Bursts that are closer are one startle."""

Rows = list[list[float]]


@dataclass(frozen=True, kw_only=True)
class FishInView:
    boxes: np.ndarray
    tracks: np.ndarray
    frame_size: Size
    crowded: bool
    """There are too many to box."""


@dataclass
class StartleMeter:
    """Takes one camera's frames in turn. Its fields are plain values, so that a checkpoint can hold them."""

    last_s: float = -math.inf
    moved_s: float = -math.inf
    moving: float = 0.0
    """When the video last moved on, and the share of it that did."""
    tracks: list[int] = field(default_factory=list)
    boxes: Rows = field(default_factory=list)
    changes: Rows = field(default_factory=list)
    """Recent times, each with a track and its mismatch and reshaping."""
    flows: Rows = field(default_factory=list)
    """Recent times, each with the surge, the fastest speed and the number of fish."""
    earlier: Rows = field(default_factory=lambda: [[0.0, 0.0]] * USUAL_STEPS)
    """The strengths of the one fish and of the school, at each of the last steps."""

    def add(
        self, time_s: float, flow: FlowStats, pictures: tuple[np.ndarray, np.ndarray] | None, fish: FishInView
    ) -> float:
        """The strength of a startle that is under way, where 1 is the least that counts.

        `pictures` are the two that the flow compared, if it was measured on this frame.
        """
        if not pictures:
            return 0.0
        boxes = scaled(fish.boxes, fish.frame_size, pictures[1].shape[::-1])
        step_s, since_s = time_s - self.last_s, time_s - self.moved_s
        stalled = self.moving > max(MIN_MOVING, flow.changed / STALL_SHARE) and since_s < MAX_STALL_S
        if not stalled:
            if step_s <= MAX_STEP_S:
                # After a stall, one step holds all that happened during it.
                scale = min(STEP_S / (since_s if since_s < MAX_STALL_S else step_s), 1)
                self._measure_fish(
                    time_s, pictures, dict(zip(fish.tracks.tolist(), boxes, strict=True)), scale
                )
                count = max(len(boxes), MIN_SCHOOL * fish.crowded)
                self.flows.append([time_s, flow.surge * scale, flow.fastest * scale, count])
            self.moved_s, self.moving = time_s, flow.changed
        self.last_s, self.tracks, self.boxes = time_s, fish.tracks.tolist(), boxes.tolist()
        self.changes, self.flows = (
            [row for row in rows if time_s - row[0] < BURST_S + CALM_S - 0.01]
            for rows in (self.changes, self.flows)
        )
        return self._strength(time_s)

    def _measure_fish(
        self,
        time_s: float,
        pictures: tuple[np.ndarray, np.ndarray],
        boxes: dict[int, np.ndarray],
        scale: float,
    ) -> None:
        """A fish that has just been lost has a mismatch, but no new shape."""
        for track, box in zip(self.tracks, np.array(self.boxes), strict=True):
            if not math.isnan(changed := mismatch(*pictures, box)):
                sizes = box_sizes(np.array([box, boxes.get(track, box * math.nan)])).clip(1)
                reshaped = float(np.abs(np.log(sizes[1] / sizes[0])).sum())
                self.changes.append([time_s, track, changed * scale, reshaped * scale])

    def _strength(self, time_s: float) -> float:
        if not (flows := _calm_and_burst(self.flows, time_s)):
            return 0.0
        (_, calm_speeds, counts), (surges, speeds, _) = flows
        surge, count, by_track = fmean(surges), median(counts), defaultdict(list)
        for at_s, track, *cues in self.changes:
            by_track[track].append([at_s, *cues])
        changes = (_change(*parts) for rows in by_track.values() if (parts := _calm_and_burst(rows, time_s)))
        support = ((surge + SURGE_FLOOR) / TYPICAL_SURGE / max(count / 2, 1)) ** SURGE_WEIGHT
        strengths = [max(changes, default=0.0) * support / MIN_CHANGE, surge / MIN_SURGE]
        self.earlier = [*self.earlier[1:], strengths]
        one, school = strengths / np.maximum(OVER_USUAL * np.median(self.earlier, 0), 1)
        risen = len(speeds) > 1 and fmean(speeds) >= MIN_RISE * (fmean(calm_speeds) + 1e-3)
        return float(max(one, school if risen and count >= MIN_SCHOOL else 0))


def startles(times_s: np.ndarray, strengths: np.ndarray) -> list[Event]:
    rows = np.flatnonzero(strengths >= 1)
    runs = np.split(rows, np.flatnonzero(np.diff(times_s[rows]) > REST_S) + 1) if len(rows) else []
    return [
        rounded_event(
            times_s[run[0]] - BURST_S / 2, times_s[run[-1]], STARTLE, 1 - 0.5 / strengths[run].max()
        )
        for run in runs
    ]


def _calm_and_burst(rows: Rows, time_s: float) -> tuple[Rows, Rows] | None:
    """The known values of each column after the time, in each. None if either is too short."""
    calm = [row[1:] for row in rows if time_s - row[0] >= BURST_S - 0.01]
    burst = [row[1:] for row in rows[len(calm) :]]
    return (_known_columns(calm), _known_columns(burst)) if len(calm) >= MIN_CALM_STEPS and burst else None


def _known_columns(rows: Rows) -> Rows:
    return [[value for value in column if not math.isnan(value)] for column in zip(*rows, strict=True)]


def _change(calms: Rows, bursts: Rows) -> float:
    """The cues' geometric mean, each over a mean of this fish's calm and any fish's. Cruising gives 1."""

    def relative(value: float, typical: float) -> float:
        return (2 * value / typical + 1) / 3  # a box jitters even on a fish at rest

    ratios = [
        relative(fmean(burst or [typical]), typical) / math.sqrt(relative(median(calm or [typical]), typical))
        for calm, burst, typical in zip(calms, bursts, TYPICAL_CHANGES, strict=True)
    ]
    return math.sqrt(math.prod(ratios))
