"""Keep the tables and the report in step with a review, without making the page wait."""

from shoalwatch.app.session import ReviewSession
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener
from shoalwatch.report.publishing import Results, publish

QUIET_S = 0.7


class Publisher(Listener):
    """It also writes once at the start, in case the last review was killed before it could."""

    def __init__(self, session: ReviewSession) -> None:
        self._session = session
        self.results: Results | None = None
        self.worker = session.start_worker("Writing the tables", self._write, QUIET_S)
        session.subscribe(lambda _: self.worker.wake())
        self.worker.wake()

    @property
    def up_to_date(self) -> bool:
        return not (self.worker.busy or self.worker.failure)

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

    def advance(self, task: str, done: float, total: float) -> None:
        """Tables that an edit has overtaken are given up, which leaves the processor to the page."""
        self.worker.give_way()

    def _write(self) -> None:
        record = self._session.record
        if record.statuses():
            self.results = publish(record, self._session.folder, self)
