"""Keep a camera's history, compare it with its usual day, and tell its observers what happens."""

import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

import numpy as np

from shoalwatch.core.analysis import Event, FlowStats, TrackedDetections
from shoalwatch.core.frame import Frame
from shoalwatch.core.taxa import UNKNOWN, name_key
from shoalwatch.imaging.drawing import downscale, to_jpeg
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.history import MEASURES, History
from shoalwatch.live.local_time import local, midnight_s
from shoalwatch.live.observer import BAND_STEP_S, NO_PICTURE, NORMAL, CameraStatus, LiveEvent, Observer
from shoalwatch.live.outage import OutageDetector
from shoalwatch.live.writer import BackgroundWriter
from shoalwatch.measures.departures import DepartureDetector
from shoalwatch.measures.events import HIGH, LOW, STARTLE
from shoalwatch.measures.minutes import MinuteMeter
from shoalwatch.measures.school import known_mean

BRIEF_EVENTS = {
    STARTLE: "A fish, or the whole school, bolted.",
    HIGH: "There is over twice as much movement as in the last half hour.",
    LOW: "There is under half as much movement as in the last half hour.",
}
ACTIVITY_FRAMES = 5
"""The present activity is the mean of this many."""
PICTURE_PX = 960


class CameraMonitor:
    """Its times are Unix times."""

    def __init__(
        self,
        *,
        history: History,
        departures: DepartureDetector,
        zone: tzinfo | None,
        clips: ClipRecorder,
        writer: BackgroundWriter,
        observers: Sequence[Observer],
    ) -> None:
        self._history, self._departures, self._zone = history, departures, zone
        self._clips, self._writer, self._observers = clips, writer, observers
        self._minutes, self._outages = MinuteMeter(), OutageDetector(history)
        self._activity: deque[float] = deque(maxlen=ACTIVITY_FRAMES)
        self._frame: Frame | None = None
        self._state: str | None = None
        self._bands_minute = -1
        self._lasting: dict[str, LiveEvent] = {}
        self._resume()

    def add_frame(self, unix_s: float, frame: Frame, flow: FlowStats, fish: TrackedDetections) -> None:
        self._frame = frame
        self._activity.append(flow.activity)
        self._minutes.add(unix_s, flow, fish, frame.size)
        self._clips.add(frame.time_s, frame.image)
        for observer in self._observers:
            observer.frame(unix_s, frame, fish)

    def add_event(self, event: Event, unix_s: float) -> None:
        """One that has just begun. A state ends the one before it. `normal` and `unknown` are not told."""
        kind = event.behaviour
        if kind in BRIEF_EVENTS:
            if kind == STARTLE:
                self._minutes.add_startle()
            self._begin(kind, unix_s, BRIEF_EVENTS[kind], event.score, end_s=unix_s)
        elif kind != self._state:
            if self._state in self._lasting:
                self._end(self._state, unix_s, f"The state is now {kind}.", cleared=kind != UNKNOWN)
            self._state = kind
            if name_key(kind) not in (NORMAL, UNKNOWN):
                self._begin(kind, unix_s, f"Your behaviour model says that the state is {kind}.", event.score)

    def update(self, status: CameraStatus) -> None:
        """Once a second. What only this class knows is added to the status before it is passed on."""
        now_s = status.unix_s
        self._judge_minutes(now_s)
        self._judge_picture(now_s, status.problem)
        status = replace(
            status,
            activity=_known(known_mean(np.array(self._activity))),
            usual_activity=_known(self._departures.usual("activity", np.array([now_s]))[0, 1]),
            departures=[each.kind for each in self._departures.current],
            days_to_learn=self._departures.days_to_learn,
        )
        for observer in self._observers:
            observer.status(status)
        if self._bands_minute != now_s // 60:
            self._bands_minute = int(now_s // 60)
            self._tell_usual_day(now_s)

    def close(self) -> None:
        """The last minute is saved as far as it has come."""
        while minute := self._minutes.finished(math.inf):
            self._writer.submit(self._history.add_minutes, [minute])
        self._save_darkness()

    def _judge_minutes(self, now_s: float) -> None:
        changes = []
        while minute := self._minutes.finished(now_s):
            self._writer.submit(self._history.add_minutes, [minute])
            changes += self._departures.add(minute)
        for each in *changes, *self._departures.expire(now_s):
            if each.ended and each.kind in self._lasting:
                self._end(each.kind, each.end_s, each.message, cleared=each.ended == "recovered")
        for each in self._departures.current:  # also one that the history shows, but nobody was told of
            if self._frame and each.kind not in self._lasting:
                self._begin(each.kind, each.start_s, each.message, each.score)

    def _judge_picture(self, now_s: float, problem: str | None) -> None:
        if start_s := self._outages.new_outage(now_s, problem):
            start_s = self._lasting[NO_PICTURE].start_s if NO_PICTURE in self._lasting else start_s
            self._begin(NO_PICTURE, start_s, f"There is no picture: {problem}.")
        if problem:
            self._activity.clear()
            return
        self._save_darkness()
        if NO_PICTURE in self._lasting:
            self._end(NO_PICTURE, now_s, "The picture is back.")

    def _save_darkness(self) -> None:
        if darkness := self._outages.take_darkness():
            self._writer.submit(self._history.save_event, darkness)

    def _resume(self) -> None:
        """Take up what was going on when the camera was last watched, so that it gets its all-clear."""
        going_on = {NO_PICTURE, *(each.kind for each in self._departures.current)}
        last_s = self._history.query("SELECT max(unix_s) + 60 FROM minutes")[0][0] or 0
        for event in self._history.lasting_events():
            if event.kind in going_on:
                self._lasting[event.kind] = event
            else:
                end_s = max(min(last_s, time.time()), event.start_s + 1)
                self._writer.submit(self._history.save_event, replace(event, end_s=end_s))

    def _begin(
        self, kind: str, start_s: float, message: str, score: float | None = None, end_s: float | None = None
    ) -> None:
        seen = self._frame if kind != NO_PICTURE else None
        event = LiveEvent(
            camera=self._history.camera,
            kind=kind,
            start_s=start_s,
            end_s=end_s,
            message=message,
            score=score,
            clip=self._clips.begin(kind, start_s, seen.time_s) if seen else None,
        )
        if end_s is None:
            self._lasting[kind] = event
        self._tell(event)

    def _end(self, kind: str, end_s: float, message: str, cleared: bool = True) -> None:
        event = self._lasting.pop(kind)
        end_s = max(end_s, event.start_s + 1)
        self._tell(
            replace(
                event, end_s=end_s, message=message, ending="all clear" if cleared else "no longer followed"
            )
        )

    def _tell(self, event: LiveEvent) -> None:
        self._writer.submit(self._history.save_event, event)
        picture = to_jpeg(downscale(self._frame.image, PICTURE_PX)) if self._frame else None
        for observer in self._observers:
            observer.event(replace(event, picture=picture))

    def _tell_usual_day(self, now_s: float) -> None:
        start_s = midnight_s(local(now_s, self._zone).date(), self._zone)
        middles_s = start_s + np.arange(BAND_STEP_S / 2, 25 * 3600, BAND_STEP_S)  # the longest day
        bands = {
            name: [[*map(_known, row)] for row in self._departures.usual(name, middles_s)]
            for name in MEASURES
        }
        for observer in self._observers:
            observer.usual_day(bands)


def _known(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 6)
