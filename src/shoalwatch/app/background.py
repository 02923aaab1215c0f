"""Threads that work behind the page. None can miss a request or fail unseen."""

import sqlite3
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener

BETWEEN_REQUESTS_S = 0.03
"""An action is a few requests, one soon after another."""
MAX_PAUSE_S = 1


class Interrupted(BaseException):
    """Raised inside a job to stop it. Like Ctrl-C, it passes through the job's own error handling."""


def explain(error: Exception, listener: Listener) -> str:
    """A message for the page. An error that was not foreseen also leaves its traceback on the terminal."""
    if isinstance(error, ShoalwatchError | OSError | sqlite3.Error):
        return str(error)
    listener.say("".join(traceback.format_exception(error)))
    return f"this is a fault in shoalwatch ({type(error).__name__}: {error}). The terminal has the details."


class Requests:
    """Those that are being answered. Background work pauses for them, as Python runs one thread at a time."""

    def __init__(self) -> None:
        self._open, self._ended_at = 0, 0.0

    @contextmanager
    def answering(self) -> Iterator[None]:
        """For the server's own thread alone."""
        self._open += 1
        try:
            yield
        finally:
            self._open, self._ended_at = self._open - 1, time.monotonic()

    def expect(self) -> None:
        """Pause as if one were open, for a page that is about to load."""
        self._ended_at = time.monotonic() + MAX_PAUSE_S

    def wait(self) -> None:
        until = time.monotonic() + MAX_PAUSE_S
        while (now := time.monotonic()) < until and (self._open or now < self._ended_at + BETWEEN_REQUESTS_S):
            time.sleep(BETWEEN_REQUESTS_S)


class Worker:
    """A thread that calls `work` after each `wake`. Wakes that come during a call lead to one more.

    It waits until `quiet_s` have passed without a wake, so that a run of edits costs one call.
    """

    def __init__(
        self,
        title: str,
        work: Callable[[], object],
        listener: Listener,
        quiet_s: float = 0,
        requests: Requests | None = None,
    ) -> None:
        self.title, self._quiet_s, self._work, self._listener = title, quiet_s, work, listener
        self._requests, self._awaited = requests or Requests(), False
        self.failure = ""
        """Why the latest call failed. The page shows it until a call succeeds."""
        self.closing = threading.Event()
        self._state, self._working = threading.Condition(), False
        self._woken_at: float | None = None
        self._thread = threading.Thread(target=self._run, name=title, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        with self._state:
            return self._woken_at is not None or self._working

    def wake(self) -> None:
        with self._state:
            self._woken_at = time.monotonic()
            self._state.notify_all()

    def set_quiet(self, quiet_s: float) -> None:
        with self._state:
            self._quiet_s = 0 if self._awaited else quiet_s
            self._state.notify_all()

    def give_way(self) -> None:
        """For long work to call between its parts, with no lock held.

        It pauses while the page is being answered, and ends the call if another is due or none is wanted.
        """
        self._requests.wait()
        if self._woken_at is not None or self.closing.is_set():
            raise Interrupted

    def wait(self) -> None:
        """Until all that was asked for has been done. Whoever waits wants no more pauses."""
        with self._state:
            self._awaited = True
            self.set_quiet(0)
            self._state.wait_for(lambda: not self.busy or self.closing.is_set())

    def close(self) -> None:
        """It waits for the call in progress, and makes no other."""
        with self._state:
            self.closing.set()
            self._state.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while self._await_turn():
            try:
                self._requests.wait()
                self._work()
                self.failure = ""
            except Interrupted:
                pass
            except Exception as error:
                failure = f"{self.title} failed: {explain(error, self._listener)}"
                if failure != self.failure:
                    self._listener.say(failure)
                self.failure = failure

    def _await_turn(self) -> bool:
        """The wake is taken before the work reads anything, so no change can fall between the two."""
        with self._state:
            self._working = False
            self._state.notify_all()
            while not self.closing.is_set():
                left_s = None if self._woken_at is None else self._woken_at + self._quiet_s - time.monotonic()
                if left_s is not None and left_s <= 0:
                    self._woken_at, self._working = None, True
                    break
                self._state.wait(left_s)
            return self._working
