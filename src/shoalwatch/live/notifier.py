"""Say what a live camera sees: to the user, to the broker, and to the feeder."""

import math
import time
from datetime import date

from shoalwatch.core.analysis import Event
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.live.event_detector import EventDetector
from shoalwatch.live.feeder import VALID_S, Feeder
from shoalwatch.live.mqtt import Broker, MqttConnection, iso_time
from shoalwatch.live.period import Period

EVERY_S = 1.0


class Notifier:
    def __init__(self, broker: Broker | None, feeder: Feeder | None, listener: Listener) -> None:
        self._feeder, self._listener = feeder, listener
        self._main = MqttConnection(broker, "status", "offline", listener, retained=True) if broker else None
        # A connection has one last will, and the feeder needs its own.
        will = {"advice": "hold", "reason": "shoalwatch is not running"}
        self._feed = MqttConnection(broker, "feeder", will, SILENT) if broker and feeder else None
        self._due_s = -math.inf
        self._problem: str | None = None

    def alert(self, event: Event, unix_s: float, clip: str | None) -> None:
        self._listener.say(
            f"{time.strftime('%H:%M:%S', time.localtime(unix_s))} {event.behaviour} ({event.score:.2f})"
        )
        if self._main:
            self._main.send(
                "alerts",
                {"time": iso_time(unix_s), "behaviour": event.behaviour, "score": event.score, "clip": clip},
                reliable=True,
            )

    def report(
        self, now_s: float, problem: str | None, period: Period, event_detector: EventDetector
    ) -> None:
        """Once a second, and at once when the picture goes. `problem` is why there is no picture."""
        if now_s < self._due_s and bool(problem) == bool(self._problem):
            return
        self._due_s, stamp = now_s + EVERY_S, {"time": iso_time(time.time())}
        if problem != self._problem:
            self._listener.say(f"No picture: {problem}." if problem else "Watching.")
            if self._main and problem and not self._problem and period.coverage.problems:
                self._main.send(
                    "alerts", stamp | {"behaviour": "no picture", "cause": problem}, reliable=True
                )
        self._problem, state_problem = problem, problem or event_detector.state_problem(now_s)
        state = None if state_problem else event_detector.state
        if self._main:
            self._main.set_status("no picture" if problem else "online")
            self._main.send("counts", stamp | _counts(None if problem else period))
            if period.processor.recogniser:
                behaviour, score = (state.behaviour, state.score) if state else (UNKNOWN, None)
                self._main.send("state", stamp | {"behaviour": behaviour, "score": score})
        if self._feeder and self._feed:
            today = date.today()
            advice = self._feeder.advise(
                now_s, today, state.behaviour if state else None, state_problem or ""
            )
            fed_s = round(min(self._feeder.log.fed_on(today), self._feeder.cap_s), 1)
            self._feed.send("feeder", stamp | advice._asdict() | {"valid_s": VALID_S, "fed_today_s": fed_s})

    def close(self) -> None:
        for connection in filter(None, (self._feed, self._main)):
            connection.close()


def _counts(period: Period | None) -> dict[str, object]:
    """Both are null where there is no picture."""
    activity = period.processor.flows[-1].activity if period and period.processor.flows else math.nan
    return {
        "counts": period.counts if period else None,
        "activity": None if math.isnan(activity) else round(activity, 6),
    } | ({"crowded": True} if period and period.crowded else {})
