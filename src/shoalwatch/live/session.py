"""The loop behind `watch`. Everything slow, which is all writing to disk, goes to one other thread."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from shoalwatch.analysis.models import Equipment
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.frame import Frame, Size
from shoalwatch.core.listener import Listener
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.event_detector import STALE_S, EventDetector
from shoalwatch.live.notifier import Notifier
from shoalwatch.live.store import LiveStore, Period
from shoalwatch.tracking.track_filter import SCORE_FLOOR
from shoalwatch.video.camera import Camera

PERIOD_S, SAVE_EVERY_S = 900.0, 20.0
SILENCE_S = 2.0
"""With no new picture for this long, or for three frames' time at a low rate, there is a gap."""
PUBLISHING_SHARE = 0.03
"""The most of the time that goes to writing the tables and the report afresh."""


@dataclass
class LiveSession:
    name: str
    camera: Camera
    equipment: Equipment
    store: LiveStore
    clips: ClipRecorder
    notifier: Notifier
    listener: Listener

    def __post_init__(self) -> None:
        self._silence_s = max(SILENCE_S, 3 / (self.equipment.rate or math.inf))
        self._last_s = self._publish_s = now = time.monotonic()
        self._period, self._event_detector, self._save_s = (
            self._new_period(now),
            EventDetector(),
            now + SAVE_EVERY_S / 4,
        )
        self._writer, self._saving = ThreadPoolExecutor(1, "write"), Future[None]()
        self._saving.set_result(None)
        self._size: Size | None = None
        """Of the last frame, or None where the next does not follow on from it."""

    def run(self, stop: threading.Event, duration_s: float) -> None:
        end_s = time.monotonic() + duration_s

        def running() -> bool:
            return not stop.is_set() and not self.camera.ended and time.monotonic() < end_s

        try:
            while running():
                for frame in self.equipment.detector.prepare(self._unbroken_frames(running), live=True):
                    self._look(frame)
                self._size = None
                if running():
                    self._keep_house(time.monotonic())
        except KeyboardInterrupt:
            pass
        finally:
            self._note_silence(now := time.monotonic())
            self.notifier.close()
            self._flush_clips(math.inf)
            self._writer.shutdown()
            self.store.save(self._period.analysis(now, self._event_detector.events), published=True)

    def _unbroken_frames(self, running: Callable[[], bool]) -> Iterator[Frame]:
        taken_s = -math.inf
        while running():
            if frame := self.camera.take(0.25):
                taken_s = frame.time_s
                yield frame
            elif time.monotonic() - taken_s > self._silence_s:
                return
            if self._size:
                self._keep_house(time.monotonic())

    def _look(self, frame: Frame) -> None:
        if self._note_silence(frame.time_s):
            self._size = None
        elif not self._period.gaps and not self._period.processor.samples:
            self._period = self._new_period(frame.time_s)
        period, processor = self._period, self._period.processor
        found = self.equipment.detector.predict(frame, min(SCORE_FLOOR, self.equipment.min_score))
        judged = len(processor.judged)
        period.add(frame, found, frame.size == self._size)
        self._last_s, self._size = frame.time_s, frame.size
        self.clips.add(frame.time_s, frame.image)
        decisions = [
            (period.start_s + time_s, probabilities) for time_s, probabilities in processor.judged[judged:]
        ]
        for event in self._event_detector.add(frame.time_s, processor.flows[-1], decisions, processor.reader):
            unix_s = period.unix_s + event.start_s - period.start_s
            self.notifier.alert(event, unix_s, self.clips.begin(event.behaviour, unix_s, frame.time_s))

    def _keep_house(self, now: float) -> None:
        blind = self._size is None
        if blind:
            self._note_silence(now)
        self.notifier.report(now, self.camera.trouble if blind else None, self._period, self._event_detector)
        self._flush_clips(now)
        ended = now - self._period.start_s >= PERIOD_S
        if ended or (now >= self._save_s and self._saving.done()):
            analysis, self._save_s = (
                self._period.analysis(now, self._event_detector.events),
                now + SAVE_EVERY_S,
            )
            self._saving = self._write(self._save, analysis)
        if ended:
            self._event_detector.events = [
                event for event in self._event_detector.events if event.end_s > now - STALE_S
            ]
            self._period = self._new_period(now)

    def _note_silence(self, now: float) -> bool:
        if silent := now - self._last_s > self._silence_s:
            self._period.lose(
                self._last_s, now, self.camera.trouble if self._size is None else "frames were dropped"
            )
        return silent

    def _new_period(self, now: float) -> Period:
        return Period(self.name, str(self.camera.source), self.equipment.processor(), now)

    def _flush_clips(self, now: float) -> None:
        for path, frames in self.clips.ready(now):
            self._write(self.clips.write, path, frames)

    def _save(self, analysis: Analysis) -> None:
        started = time.monotonic()
        self.store.save(analysis, published := started >= self._publish_s)
        if published:
            self._publish_s = started + (time.monotonic() - started) / PUBLISHING_SHARE

    def _write(self, job: Callable[..., None], *arguments: object) -> Future[None]:
        """A full disk must not silence the alerts."""

        def attempt() -> None:
            try:
                job(*arguments)
            except (ShoalwatchError, OSError) as error:
                self.listener.say(f"Could not write to {self.store.folder}: {error}")

        return self._writer.submit(attempt)
