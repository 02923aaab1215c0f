"""Keep the tables and the report in step with a review, without making the page wait."""

from shoalwatch.app.session import ReviewSession
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener
from shoalwatch.report.publishing import Results, publish

QUIET_S = 0.7
QUIET_EACH_S = 0.02
"""More for each deployment, since a large campaign's tables cannot be written between two actions."""


class Publisher(Listener):
    """It also writes once at the start, in case the last review was killed before it could."""

    def __init__(self, session: ReviewSession) -> None:
        self._session = session
        self.latest: tuple[int, Results | None] = -1, None
        """The session's revision when the latest tables were begun, and those tables."""
        self.worker = session.start_worker("Writing the tables", self._write, QUIET_S)
        session.subscribe(lambda _: self._wake())
        self._wake()

    @property
    def results(self) -> Results | None:
        return self.latest[1]

    @property
    def up_to_date(self) -> bool:
        return not (self.worker.busy or self.worker.failure)

    def hurry(self) -> None:
        """Someone is waiting to see the tables."""
        self.worker.set_quiet(QUIET_S)

    def finish(self) -> Results | None:
        """Write what is still to be written. There are no results if nothing has been analysed."""
        if self.worker.failure:
            self.worker.wake()
        self.worker.wait()
        if self.worker.failure:
            raise ShoalwatchError(f"The review is saved. {self.worker.failure}")
        return self.results

    def say(self, message: str) -> None:
        self._session.listener.say(message)

    def _wake(self) -> None:
        self.worker.set_quiet(QUIET_S + QUIET_EACH_S * len(self._session.record.statuses()))
        self.worker.wake()

    def _write(self) -> None:
        """Tables that an edit has overtaken are given up, which leaves the processor to the page."""
        record, revision = self._session.record, self._session.revision
        if record.statuses():
            self.latest = revision, publish(record, self._session.folder, self, self.worker.give_way)
