"""Say what a live camera sees: to the user, to the broker, and to the feeder."""

import math
import time
from datetime import date

from shoalwatch.core.analysis import Event
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.live.event_detector import EventDetector
from shoalwatch.live.feeder import VALID_S, Feeder
from shoalwatch.live.mqtt import Broker, Channel, iso_time
from shoalwatch.live.store import Period

EVERY_S = 1.0


class Notifier:
    def __init__(self, broker: Broker | None, feeder: Feeder | None, listener: Listener) -> None:
        self._feeder, self._listener = feeder, listener
        self._main = Channel(broker, "status", "offline", listener, retained=True) if broker else None
        # A connection has one last will, and the feeder needs its own.
        will = {"advice": "hold", "reason": "shoalwatch is not running"}
        self._feed = Channel(broker, "feeder", will, SILENT) if broker and feeder else None
        self._due_s, self.trouble = -math.inf, ""
        """Why there was last no picture, until there is one again."""

    def alert(self, event: Event, unix_s: float, clip: str | None) -> None:
        self._listener.say(
            f"{time.strftime('%H:%M:%S', time.localtime(unix_s))} {event.behaviour} ({event.score:.2f})"
        )
        if self._main:
            self._main.send(
                "alerts",
                {"time": iso_time(unix_s), "behaviour": event.behaviour, "score": event.score, "clip": clip},
                sure=True,
            )

    def report(
        self, now_s: float, trouble: str | None, period: Period, event_detector: EventDetector
    ) -> None:
        """Once a second, and at once when the picture goes."""
        if now_s < self._due_s and bool(trouble) == bool(self.trouble):
            return
        self._due_s, when = now_s + EVERY_S, {"time": iso_time(time.time())}
        if (trouble or "") != self.trouble:
            self._listener.say(f"No picture: {trouble}." if trouble else "Watching.")
            if self._main and trouble and not self.trouble and period.gaps:
                self._main.send("alerts", when | {"behaviour": "no picture", "cause": trouble}, sure=True)
        self.trouble, doubt = trouble or "", trouble or event_detector.doubt(now_s)
        state = None if doubt else event_detector.state
        if self._main:
            self._main.stand("no picture" if trouble else "online")
            activity = (
                math.nan
                if trouble
                else period.processor.flows[-1].activity
                if period.processor.flows
                else math.nan
            )
            counts = (
                None if trouble else dict(zip(period.processor.taxa, period.counts.tolist(), strict=True))
            )
            self._main.send(
                "counts",
                when | {"counts": counts, "activity": None if math.isnan(activity) else round(activity, 6)},
            )
            if period.processor.reader:
                self._main.send(
                    "state",
                    when
                    | {
                        "behaviour": state.behaviour if state else UNKNOWN,
                        "score": state.score if state else None,
                    },
                )
        if self._feeder and self._feed:
            advice = self._feeder.advise(now_s, date.today(), state.behaviour if state else None, doubt or "")
            fed_s = min(self._feeder.ledger.fed_on(date.today()), self._feeder.cap_s)
            self._feed.send(
                "feeder", when | advice._asdict() | {"valid_s": VALID_S, "fed_today_s": round(fed_s, 1)}
            )

    def close(self) -> None:
        for channel in filter(None, (self._feed, self._main)):
            channel.close()
