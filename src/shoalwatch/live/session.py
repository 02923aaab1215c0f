"""The loop behind `watch`. Everything slow, which is all writing to disk, goes to other threads."""

import math
import threading
import time
from dataclasses import dataclass
from datetime import tzinfo

from shoalwatch.analysis.models import Models
from shoalwatch.analysis.sources.camera import CameraSource
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.analysis.strategies.full import DetectionStrategy
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.event_detector import STALE_S, EventDetector
from shoalwatch.live.monitor import CameraMonitor
from shoalwatch.live.notifier import Notifier
from shoalwatch.live.observer import CameraStatus
from shoalwatch.live.passage import PassageCounter
from shoalwatch.live.period import Period
from shoalwatch.live.store import LiveStore
from shoalwatch.live.writer import BackgroundWriter
from shoalwatch.report.publishing import Results
from shoalwatch.video.reader import Gap

PERIOD_S, SAVE_EVERY_S, STATUS_EVERY_S = 900.0, 20.0, 1.0
MAX_OVERRUN = 0.2
"""With a line, a period runs on by up to this share while fish are in view, so as not to cut their tracks."""
PUBLISHING_SHARE = 0.03
"""The most of the time that goes to writing the tables and the report afresh."""


@dataclass(kw_only=True)
class LiveSession:
    name: str
    address: str
    zone: tzinfo | None
    source: CameraSource
    models: Models
    store: LiveStore
    clips: ClipRecorder
    monitor: CameraMonitor
    passage: PassageCounter | None
    notifier: Notifier
    history_writer: BackgroundWriter
    """For the history and the clips, which must not wait while a day's tables are written."""
    listener: Listener

    def __post_init__(self) -> None:
        now = time.monotonic()
        self._strategy = DetectionStrategy(self.models.detector, self.models.min_score)
        self._period, self._event_detector = self._new_period(now), EventDetector()
        self._save_due_s, self._publish_due_s, self._status_due_s = now + SAVE_EVERY_S / 4, now, now
        self._had_picture = False
        self._results_writer = BackgroundWriter(self.store.folder, self.listener)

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
            # A period starts with its first frame, but never before the last one ended.
            self._period = self._new_period(max(sampled.time_s, self._period.start_s))
        period, processor = self._period, self._period.processor
        earlier = len(processor.behaviours)
        fish = period.process(sampled, self._strategy.detect(sampled.frame))
        self.monitor.add_frame(period.to_unix(sampled.time_s), sampled.frame, processor.flows[-1], fish)
        predictions = [(period.start_s + time_s, scores) for time_s, scores in processor.behaviours[earlier:]]
        begun = self._event_detector.add(
            sampled.time_s, processor.flows[-1], predictions, processor.recogniser, processor.startle_strength
        )
        for event in begun:
            self.monitor.add_event(event, period.to_unix(event.start_s))

    def _poll(self) -> None:
        """Send and save whatever is due."""
        now, events = time.monotonic(), self._event_detector.events
        self._raise_write_failures()
        self._send_status(now)
        self._write_clips(now)
        period_over = self._period_is_over(now)
        if period_over or now >= self._save_due_s:
            self._save_due_s, analysis = now + SAVE_EVERY_S, self._period.analysis(now, events)
            self._count_passage(analysis, now, period_over)
            if period_over or not self._results_writer.busy:
                self._results_writer.submit(self._save, analysis)
        if period_over:
            self._event_detector.events = [event for event in events if event.end_s > now - STALE_S]
            self._period = self._new_period(now)

    def _period_is_over(self, now: float) -> bool:
        overrun = MAX_OVERRUN if self.passage and any(self._period.counts.values()) else 0
        return now - self._period.start_s >= PERIOD_S * (1 + overrun) or self._period.clock_jumped()

    def _send_status(self, now: float) -> None:
        """Once a second, and at once when the picture goes or comes."""
        problem, period = self.source.problem, self._period
        if now < self._status_due_s and self._had_picture == (not problem):
            return
        self._status_due_s, self._had_picture = now + STATUS_EVERY_S, not problem
        state_problem = problem or self._event_detector.state_problem(now)
        state = None if state_problem else self._event_detector.state
        self.notifier.advise_feeder(now, state.behaviour if state else None, state_problem or "")
        status = CameraStatus(
            unix_s=time.time(),
            problem=problem,
            counts=None if problem else period.counts,
            crowded=not problem and period.crowded,
            state=state.behaviour if state else UNKNOWN if self.models.behaviour else None,
            state_score=state.score if state else None,
            passage_today=self.passage.today if self.passage else None,
        )
        self.monitor.update(status)

    def _count_passage(self, analysis: Analysis, now: float, final: bool) -> None:
        def count(passage: PassageCounter, start_s: float, now_s: float) -> None:
            for crossing in passage.update(analysis, start_s, now_s, final):
                self.notifier.crossing(crossing)

        if self.passage:
            self.history_writer.submit(count, self.passage, self._period.unix_s, self._period.to_unix(now))

    def _close(self) -> Results:
        now = time.monotonic()
        if silence := self.source.silence(now):
            self._period.add_gap(silence)
        analysis = self._period.analysis(now, self._event_detector.events)
        self._count_passage(analysis, now, final=True)
        self.monitor.close()
        self._write_clips(math.inf)
        self.history_writer.finish()
        self.notifier.close()
        self._results_writer.finish()
        return self.store.finish(analysis)

    def _new_period(self, now: float) -> Period:
        return Period(self.name, self.address, self.models, now, self.zone)

    def _write_clips(self, now: float) -> None:
        for path, frames in self.clips.ready(now):
            self.history_writer.submit(self.clips.write, path, frames)

    def _save(self, analysis: Analysis) -> None:
        started = time.monotonic()
        publishing = started >= self._publish_due_s
        self.store.save(analysis, publishing)
        if publishing:
            self._publish_due_s = started + (time.monotonic() - started) / PUBLISHING_SHARE

    def _raise_write_failures(self) -> None:
        self._results_writer.raise_failures()
        self.history_writer.raise_failures()
