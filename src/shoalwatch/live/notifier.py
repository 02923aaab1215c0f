"""Say what a live camera sees: to the user, to the broker, and to the feeder."""

import math
import time
from datetime import date, tzinfo
from typing import Any

from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.live.feeder import VALID_S, Feeder
from shoalwatch.live.history import TimedCrossing
from shoalwatch.live.local_time import local
from shoalwatch.live.mqtt import Broker, MqttConnection, iso_time
from shoalwatch.live.observer import NO_PICTURE, CameraStatus, LiveEvent, Observer

SUMMARY_EVERY_S = 10.0


class Notifier(Observer):
    def __init__(
        self,
        *,
        broker: Broker | None,
        discovery: dict[str, dict[str, Any]],
        feeder: Feeder | None,
        zone: tzinfo | None,
        listener: Listener,
    ) -> None:
        self._feeder, self._zone, self._listener = feeder, zone, listener
        self._main = (
            MqttConnection(broker, "status", "offline", listener, retained=True, announcements=discovery)
            if broker
            else None
        )
        # A connection has one last will, and the feeder needs its own.
        will = {"advice": "hold", "reason": "shoalwatch is not running"}
        self._feed = MqttConnection(broker, "feeder", will, SILENT) if broker and feeder else None
        self._last: CameraStatus | None = None
        self._summary_s, self._loss_sent = -math.inf, False

    def event(self, event: LiveEvent) -> None:
        at_s = event.end_s if event.ending and event.end_s else event.start_s
        outcome = event.ending or (f"{event.score:.2f}" if event.score is not None else "alert")
        self._listener.say(f"{local(at_s, self._zone):%H:%M:%S} {event.kind} ({outcome}). {event.message}")
        if event.ending:
            message = {"behaviour": event.kind, "message": event.message}
            self._send("all-clear", at_s, message | {"cleared": event.ending == "all clear"}, reliable=True)
        elif event.kind == NO_PICTURE:
            self._send_loss(at_s, self._last.problem if self._last else None)
        else:
            details = {"score": event.score, "clip": event.clip, "message": event.message}
            self._send("alerts", at_s, {"behaviour": event.kind} | details, reliable=True)

    def status(self, status: CameraStatus) -> None:
        last, self._last = self._last, status
        if not last or status.problem != last.problem:
            self._listener.say(f"No picture: {status.problem}." if status.problem else "Watching.")
        if not status.problem:
            self._loss_sent = False
        elif last and not last.problem:
            self._send_loss(status.unix_s, status.problem)
        if self._main:
            self._main.set_status(NO_PICTURE if status.problem else "online")
        counts = {"counts": status.counts, "activity": status.activity}
        self._send("counts", status.unix_s, counts | ({"crowded": True} if status.crowded else {}))
        if status.state:
            self._send("state", status.unix_s, {"behaviour": status.state, "score": status.state_score})
        changed = not last or (status.problem, status.departures) != (last.problem, last.departures)
        if changed or abs(status.unix_s - self._summary_s) >= SUMMARY_EVERY_S:
            self._summary_s = status.unix_s
            self._send("summary", status.unix_s, _summary(status))

    def crossing(self, crossing: TimedCrossing) -> None:
        self._listener.say(
            f"{local(crossing.unix_s, self._zone):%H:%M:%S} {crossing.taxon} went {crossing.direction}."
        )
        message = {"direction": crossing.direction, "taxon": crossing.taxon}
        self._send("crossings", crossing.unix_s, message, reliable=True)

    def advise_feeder(self, now_s: float, state: str | None, problem: str) -> None:
        """Where `state` is None, `problem` says why."""
        if self._feeder and self._feed:
            today = date.today()
            advice = self._feeder.advise(now_s, today, state, problem)
            fed_s = round(min(self._feeder.log.fed_on(today), self._feeder.cap_s), 1)
            message = advice._asdict() | {"valid_s": VALID_S, "fed_today_s": fed_s}
            self._feed.send("feeder", {"time": iso_time(time.time())} | message)

    def close(self) -> None:
        for connection in filter(None, (self._feed, self._main)):
            connection.close()

    def _send_loss(self, unix_s: float, cause: str | None) -> None:
        """Once for each loss of the picture: at once, or when a camera that never had one counts as dead."""
        if not self._loss_sent:
            self._send("alerts", unix_s, {"behaviour": NO_PICTURE, "cause": cause}, reliable=True)
        self._loss_sent = True

    def _send(self, topic: str, unix_s: float, message: dict[str, Any], reliable: bool = False) -> None:
        if self._main:
            self._main.send(topic, {"time": iso_time(unix_s)} | message, reliable)


def _summary(status: CameraStatus) -> dict[str, Any]:
    """Whatever is not known is null."""
    totals = [sum(taxa.values()) for taxa in (status.passage_today or {}).values()]
    return {
        "fish": None if status.counts is None else sum(status.counts.values()),
        "activity": status.activity,
        "state": status.state,
        "departures": status.departures or (None if status.problem or status.days_to_learn else []),
        "passage_today": status.passage_today,
        "net_passage_today": totals[0] - totals[1] if totals else None,
    }
