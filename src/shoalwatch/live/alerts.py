"""Choose the events that a person is told of, and word them."""

import math
import threading
import time
from collections.abc import Collection, Sequence
from datetime import tzinfo

from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import name_key
from shoalwatch.live.delivery import Destination, Message
from shoalwatch.live.local_time import local
from shoalwatch.live.monitor import BRIEF_EVENTS
from shoalwatch.live.observer import NO_PICTURE, CameraStatus, LiveEvent, Observer

CLOSING_S = 3.0
"""How long a stop waits for messages that are on their way."""


class AlertFilter:
    """After an alert, the same camera sends no other of its kind for the quiet period.

    One that was held back is sent when that period is over, if it is still going on, so that the last word
    is never an all-clear that no longer holds.
    """

    def __init__(self, kinds: Collection[str] | None, quiet_s: float) -> None:
        """With no `kinds`, all but the brief events pass."""
        self.kinds, self._quiet_s = kinds, quiet_s
        self._sent_s: dict[tuple[str, str], float] = {}
        self._held: dict[tuple[str, str], LiveEvent] = {}
        self._standing: set[tuple[str, str]] = set()
        """Those whose alert was sent, and whose all-clear is still to come."""

    def passes(self, event: LiveEvent, now_s: float) -> bool:
        key = event.camera, event.kind
        wanted = event.kind not in BRIEF_EVENTS if self.kinds is None else name_key(event.kind) in self.kinds
        if not wanted:
            return False
        if event.ending:
            self._standing.discard(key)
            return self._held.pop(key, None) is None
        if now_s - self._sent_s.get(key, -math.inf) < self._quiet_s:
            if event.end_s is None and key not in self._standing:
                self._held[key] = event
            return False
        self._sent_s[key] = now_s
        self._standing.add(key)
        self._held.pop(key, None)
        return True

    def released(self, now_s: float) -> list[LiveEvent]:
        return [event for event in list(self._held.values()) if self.passes(event, now_s)]


class Alerter(Observer):
    """Sends the chosen events of any number of cameras to each address."""

    def __init__(
        self, addresses: Sequence[str], alert_filter: AlertFilter, zone: tzinfo | None, listener: Listener
    ) -> None:
        self.destinations = [Destination(each, number, listener) for number, each in enumerate(addresses, 1)]
        self.kinds = alert_filter.kinds
        self._filter, self._zone, self._lock = alert_filter, zone, threading.Lock()

    def event(self, event: LiveEvent) -> None:
        with self._lock:
            if self._filter.passes(event, time.monotonic()):
                self._send(event)

    def status(self, status: CameraStatus) -> None:
        self.release_held()

    def release_held(self) -> None:
        with self._lock:
            for event in self._filter.released(time.monotonic()):
                self._send(event)

    def close(self) -> None:
        deadline = time.monotonic() + CLOSING_S
        for destination in self.destinations:
            destination.close(deadline - time.monotonic())

    def _send(self, event: LiveEvent) -> None:
        when = f"It began at {self._clock(event.start_s)}"
        when += f", and ended at {self._clock(event.end_s)}." if event.ending and event.end_s else "."
        if event.kind == NO_PICTURE and event.picture and not event.ending:
            when += " The picture is the last that was seen."
        message = Message(
            title=f"{event.camera}: {event.kind}" + (f", {event.ending}" if event.ending else ""),
            body=f"{event.message} {when}",
            tone="success" if event.ending == "all clear" else "info" if event.ending else "warning",
            picture=event.picture,
        )
        for destination in self.destinations:
            destination.send(message)

    def _clock(self, unix_s: float) -> str:
        moment = local(unix_s, self._zone)
        return f"{moment:%H:%M} on {moment.day} {moment:%b}"
