"""What a live camera saw in each minute: the rows from which its usual day is learned."""

from typing import NamedTuple

import numpy as np

from shoalwatch.core.analysis import SAMPLE, FlowStats, TrackedDetections
from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Size
from shoalwatch.measures.activity import by_second
from shoalwatch.measures.school import SCHOOL, known_mean, school_measures


class Minute(NamedTuple):
    """The means of a minute's seconds, as `activity.csv` has them. What is not known is NaN."""

    unix_s: float
    """Its start."""
    seen_s: float
    activity: float
    fish: float
    speed: float
    height: float
    nearest_neighbour: float
    polarisation: float
    startles: float
    """How many began."""


class _MeasuredFrame(NamedTuple):
    unix_s: float
    activity: float
    fish: TrackedDetections
    size: Size


class MinuteMeter:
    """Takes one camera's frames in turn. A minute with no picture gives no row."""

    def __init__(self) -> None:
        self._frames: list[_MeasuredFrame] = []
        self._startles = 0

    def add(self, unix_s: float, flow: FlowStats, fish: TrackedDetections, size: Size) -> None:
        """`fish` are those that are counted in this frame."""
        if self._frames and unix_s < self._frames[-1].unix_s - 1:  # the clock was set back
            self._frames.clear()
        self._frames.append(_MeasuredFrame(unix_s, flow.activity, fish, size))

    def add_startle(self) -> None:
        self._startles += 1

    def finished(self, unix_s: float) -> Minute | None:
        """The earliest minute that is over by this time, and has not been given yet."""
        if not self._frames or (start_s := self._frames[0].unix_s // 60 * 60) + 60 > unix_s:
            return None
        frames = [each for each in self._frames if each.unix_s < start_s + 60]
        self._frames = [each for each in self._frames if each.unix_s >= start_s + 60]
        startles, self._startles = self._startles, 0
        return _summarise(frames, start_s, startles)


def _summarise(frames: list[_MeasuredFrame], start_s: float, startles: int) -> Minute:
    samples = np.zeros(len(frames), SAMPLE)
    samples["time_s"] = np.maximum.accumulate([each.unix_s - start_s for each in frames])
    samples["height"] = [each.size[1] for each in frames]
    tracks = np.concatenate([each.fish.tracks for each in frames])
    fish = TrackedDetections(
        detections=Detections.joined([each.fish.detections for each in frames]),
        samples=np.repeat(np.arange(len(frames)), [len(each.fish) for each in frames]),
        tracks=tracks,
        counted=np.ones(len(tracks), bool),
    )
    seconds, rows = by_second(samples["time_s"])
    school = dict(
        zip(SCHOOL, map(known_mean, school_measures(fish, samples, rows, len(seconds)).T), strict=True)
    )
    return Minute(
        unix_s=start_s,
        seen_s=float(len(set(rows))),
        activity=known_mean(np.array([each.activity for each in frames])),
        fish=school["fish"],
        speed=school["speed"],
        height=school["height"],
        nearest_neighbour=school["nearest_neighbour"],
        polarisation=school["polarisation"],
        startles=float(startles),
    )
