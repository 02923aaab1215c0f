"""The loop behind `watch`. Everything slow, which is all writing to disk, goes to one other thread."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from shoalwatch.analysis.models import Models
from shoalwatch.analysis.sources.camera import CameraSource
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.analysis.strategies.full import DetectionStrategy
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.event_detector import STALE_S, EventDetector
from shoalwatch.live.notifier import Notifier
from shoalwatch.live.period import Period
from shoalwatch.live.store import LiveStore
from shoalwatch.report.publishing import Results
from shoalwatch.video.reader import Gap

PERIOD_S, SAVE_EVERY_S = 900.0, 20.0
PUBLISHING_SHARE = 0.03
"""The most of the time that goes to writing the tables and the report afresh."""


@dataclass(kw_only=True)
class LiveSession:
    name: str
    address: str
    source: CameraSource
    models: Models
    store: LiveStore
    clips: ClipRecorder
    notifier: Notifier
    listener: Listener

    def __post_init__(self) -> None:
        now = time.monotonic()
        self._strategy = DetectionStrategy(self.models.detector, self.models.min_score)
        self._period, self._event_detector = self._new_period(now), EventDetector()
        self._save_due_s, self._publish_due_s = now + SAVE_EVERY_S / 4, now
        self._writer, self._writes = ThreadPoolExecutor(1, "write"), list[Future[None]]()

    def run(self, stop: threading.Event, duration_s: float) -> Results:
        end_s = time.monotonic() + duration_s

        def running() -> bool:
            return not stop.is_set() and time.monotonic() < end_s

        try:
            for item in self.source.frames(self.models.detector, running, self._poll):
                if isinstance(item, Gap):
                    self._period.add_gap(item)
                else:
                    self._process(item)
        except KeyboardInterrupt:
            pass
        finally:
            results = self._close()
        self._raise_write_failures()
        return results

    def _process(self, sampled: SampledFrame) -> None:
        if not self._period.coverage.problems and not self._period.coverage.has_frames:
            self._period = self._new_period(sampled.time_s)  # a period starts with its first frame
        period, processor = self._period, self._period.processor
        earlier = len(processor.behaviours)
        period.process(sampled, self._strategy.detect(sampled.frame))
        self.clips.add(sampled.time_s, sampled.frame.image)
        predictions = [(period.start_s + time_s, scores) for time_s, scores in processor.behaviours[earlier:]]
        begun = self._event_detector.add(
            sampled.time_s, processor.flows[-1], predictions, processor.recogniser
        )
        for event in begun:
            unix_s = period.unix_s + event.start_s - period.start_s
            self.notifier.alert(event, unix_s, self.clips.begin(event.behaviour, unix_s, sampled.time_s))

    def _poll(self) -> None:
        """Send and save whatever is due."""
        now, events = time.monotonic(), self._event_detector.events
        self._raise_write_failures()
        self.notifier.report(now, self.source.problem, self._period, self._event_detector)
        self._write_clips(now)
        period_over = now - self._period.start_s >= PERIOD_S or self._period.clock_jumped()
        if period_over or (now >= self._save_due_s and not self._writes):
            self._save_due_s = now + SAVE_EVERY_S
            self._write(self._save, self._period.analysis(now, events))
        if period_over:
            self._event_detector.events = [event for event in events if event.end_s > now - STALE_S]
            self._period = self._new_period(now)

    def _close(self) -> Results:
        now = time.monotonic()
        if silence := self.source.silence(now):
            self._period.add_gap(silence)
        self.notifier.close()
        self._write_clips(math.inf)
        self._writer.shutdown()
        return self.store.finish(self._period.analysis(now, self._event_detector.events))

    def _new_period(self, now: float) -> Period:
        return Period(self.name, self.address, self.models, now)

    def _write_clips(self, now: float) -> None:
        for path, frames in self.clips.ready(now):
            self._write(self.clips.write, path, frames)

    def _save(self, analysis: Analysis) -> None:
        started = time.monotonic()
        publishing = started >= self._publish_due_s
        self.store.save(analysis, publishing)
        if publishing:
            self._publish_due_s = started + (time.monotonic() - started) / PUBLISHING_SHARE

    def _write(self, job: Callable[..., None], *arguments: object) -> None:
        """A full disk must not silence the alerts."""

        def attempt() -> None:
            try:
                job(*arguments)
            except (ShoalwatchError, OSError) as error:
                self.listener.say(f"Could not write to {self.store.folder}: {error}")

        self._writes.append(self._writer.submit(attempt))

    def _raise_write_failures(self) -> None:
        while self._writes and self._writes[0].done():
            self._writes.pop(0).result()
