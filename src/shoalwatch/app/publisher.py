"""Keep the tables and the report in step with a review, without making the page wait."""

import sqlite3
import threading
from pathlib import Path
from typing import Self

from shoalwatch.app.session import Json, ReviewSession
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener
from shoalwatch.report.publishing import Results, publish

QUIET_S = 0.7
"""It waits for a pause this long in the edits."""


class Publisher:
    """It also writes once at the start, in case the last review was killed before it could."""

    def __init__(self, session: ReviewSession, folder: Path, listener: Listener) -> None:
        self._session, self._folder, self._listener = session, folder, listener
        self._closing, self._busy, self._trouble = threading.Event(), True, ""
        self._thread = threading.Thread(target=self._run, name="publish")
        self.results: Results | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()

    def progress(self) -> Json:
        waiting = (
            {row.deployment for row in self.results.summary if row.max_n and not row.confirmed}
            if self.results
            else None
        )
        return {
            "written": not (self._busy or self._session.changed.is_set() or self._trouble),
            "trouble": self._trouble,
            "unconfirmed": None if waiting is None else [name in waiting for name in self._session.names],
        }

    def _run(self) -> None:
        _ = self._session.deployment_review(0).places  # the gallery's order is wanted before the tables are
        changed, stale = self._session.changed, True
        while True:
            closing = self._closing.wait(QUIET_S)
            fresh_edits = changed.is_set()
            stale = self._busy = stale or fresh_edits
            changed.clear()
            if stale and (closing or not fresh_edits):
                self._write()
                stale = self._busy = False
            if closing:
                return

    def _write(self) -> None:
        try:
            self.results, self._trouble = publish(self._session.record, self._folder, self._listener), ""
        except (ShoalwatchError, OSError, sqlite3.Error) as error:
            self._trouble = f"The review is saved, but the tables could not be written: {error}"
            self._listener.say(self._trouble)
