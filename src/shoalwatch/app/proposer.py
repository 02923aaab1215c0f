"""Propose lengths behind the page, as the review moves MaxN frames, and count how many are checked."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from shoalwatch.analysis.lengths import propose_lengths
from shoalwatch.app.session import ReviewSession
from shoalwatch.core.listener import Listener
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.lengths import fish_lengths
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import Record

QUIET_S = 5
"""Naming moves MaxN frames with every answer, and proposals are slow to make. So they wait for a pause."""


@dataclass(frozen=True, kw_only=True)
class LengthCounts:
    calibrated: bool
    fish: int
    checked: int
    pending: int

    @classmethod
    def of(cls, record: Record, corrections: Corrections) -> Self:
        fish = fish_lengths(record, corrections)
        return cls(
            calibrated=bool(corrections.base.deployment.rig),
            fish=len(fish),
            checked=sum(each.by_person or each.state == "rejected" for each in fish),
            pending=sum(each.state == "pending" for each in fish),
        )


class Proposer(Listener):
    def __init__(self, session: ReviewSession, paused: Callable[[], bool]) -> None:
        self._session, self._paused, self._lock = session, paused, threading.Lock()
        self._counts: dict[str, LengthCounts | None] = {}
        self._uncounted: set[str] = set()
        self._unproposed: set[str] = set()
        self._shown = self._proposing = ""
        self._worker = session.start_worker("Proposing lengths", self._propose)
        session.subscribe(self._mark)
        self._mark(set(session.record.statuses()))
        self._worker.set_quiet(0)

    @property
    def busy(self) -> bool:
        return self._worker.busy and any(not each or each.pending for each in self.by_deployment().values())

    def by_deployment(self) -> dict[str, LengthCounts | None]:
        """Of the stereo deployments. None until one has been read."""
        session = self._session
        with session.lock:
            for name in self._uncounted.intersection(self._paired):
                if review := session.if_open(name):
                    self._keep(name, LengthCounts.of(session.record, review.corrections))
        return {name: self._counts.get(name) for name in self._paired}

    def hurry(self, name: str) -> None:
        """Someone is about to measure this deployment."""
        self._shown = name
        self._worker.set_quiet(0)
        if name in self._unproposed and name != self._proposing:
            self._worker.wake()

    def say(self, message: str) -> None:
        self._session.listener.say(message)

    def advance(self, task: str, done: float, total: float) -> None:
        if self._proposing == self._shown and not self._worker.closing.is_set():
            self._session.requests.wait()
        else:
            self._worker.give_way()

    def _mark(self, names: set[str]) -> None:
        with self._lock:
            self._paired = self._session.record.paired()
            self._uncounted |= names
            self._unproposed |= names
        self._worker.set_quiet(QUIET_S)
        self._worker.wake()

    def _keep(self, name: str, counts: LengthCounts | None) -> None:
        with self._lock:
            self._uncounted.discard(name)
            self._counts[name] = counts

    def _propose(self) -> None:
        """The deployment that is shown comes first, and then those that follow it."""
        names = list(self._session.record.statuses())
        first = names.index(self._shown) if self._shown in names else 0
        for name in names[first:] + names[:first]:
            if name in self._unproposed and (
                name == self._shown or not self._paused()
            ):  # a run makes its own
                self._proposing = name
                try:
                    self._bring_up_to_date(name)
                finally:
                    self._proposing = ""
                self._worker.give_way()

    def _bring_up_to_date(self, name: str) -> None:
        session, revision = self._session, self._session.revision
        saved, paired = propose_lengths(session.record, name, self), name in self._paired
        counts = LengthCounts.of(session.record, open_corrections(session.record, name)) if paired else None
        with session.lock:
            current = revision == session.revision
            if saved:
                session.notify([name])
            if current:
                self._keep(name, counts)
                self._unproposed.discard(name)
                self._worker.set_quiet(0)
