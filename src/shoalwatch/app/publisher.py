"""Keep the tables and the report in step with a review, without making the page wait."""

import threading
from pathlib import Path

from shoalwatch.app.background import Interrupted, Worker
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener
from shoalwatch.report.publishing import Results, publish
from shoalwatch.results.record import Record

QUIET_S = 0.7
"""Writing waits for a pause this long in the edits."""


class Publisher(Listener):
    """It also writes once at the start, in case the last review was killed before it could."""

    def __init__(self, record: Record, folder: Path, listener: Listener) -> None:
        self._record, self._folder, self._listener = record, folder, listener
        self._outdated, self._finishing = threading.Event(), threading.Event()
        self.results: Results | None = None
        self.worker = Worker("Your review is saved, but writing the tables", self._write, listener)
        self.wake()

    @property
    def up_to_date(self) -> bool:
        return not (self.worker.busy or self.worker.failure)

    def wake(self) -> None:
        """Call it after each change to the record."""
        self._outdated.set()
        self.worker.wake()

    def finish(self) -> Results | None:
        """Write what is still to be written, and end. There are no results if nothing was analysed."""
        self._finishing.set()
        self.worker.wake()
        self.worker.wait()
        self.worker.close()
        if self.worker.failure:
            raise ShoalwatchError(self.worker.failure)
        return self.results

    def say(self, message: str) -> None:
        self._listener.say(message)

    def advance(self, task: str, done: float, total: float) -> None:
        """Tables that an edit has overtaken are given up, which leaves the processor to the page."""
        if self._outdated.is_set():
            raise Interrupted

    def _write(self) -> None:
        if not (self._outdated.is_set() or self.worker.failure):
            return
        while self._outdated.is_set():
            self._outdated.clear()  # before the record is read, so that no edit falls between the two
            self._finishing.wait(QUIET_S)
        if self._record.statuses():
            self.results = publish(self._record, self._folder, self)
