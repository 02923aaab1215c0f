"""Threads that work behind the page. None can miss a request or fail unseen."""

import sqlite3
import threading
import traceback
from collections.abc import Callable

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener


class Interrupted(BaseException):
    """Raised inside a job to stop it. Like Ctrl-C, it passes through the job's own error handling."""


def explain(error: Exception, listener: Listener) -> str:
    """A message for the page. An error that was not foreseen also leaves its traceback on the terminal."""
    if isinstance(error, ShoalwatchError | OSError | sqlite3.Error):
        return str(error)
    listener.say("".join(traceback.format_exception(error)))
    return f"This is a fault in shoalwatch ({type(error).__name__}: {error}). The terminal has the details."


class Worker:
    """A thread that calls `work` after each `wake`. Wakes that come during a call lead to one more."""

    def __init__(self, title: str, work: Callable[[], object], listener: Listener) -> None:
        self.title, self._work, self._listener = title, work, listener
        self.failure = ""
        """Why the latest call failed. The page shows it until a call succeeds."""
        self.closing = threading.Event()
        self._state, self._woken, self._working = threading.Condition(), False, False
        self._thread = threading.Thread(target=self._run, name=title, daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        with self._state:
            return self._woken or self._working

    def wake(self) -> None:
        with self._state:
            self._woken = True
            self._state.notify_all()

    def wait(self) -> None:
        """Until all that was asked for has been done."""
        with self._state:
            self._state.wait_for(lambda: not self.busy or self.closing.is_set())

    def close(self) -> None:
        """It waits for the call in progress, which may watch `closing`, and makes no other."""
        with self._state:
            self.closing.set()
            self._state.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while self._take_wake():
            try:
                self._work()
                self.failure = ""
            except Interrupted:
                pass
            except Exception as error:
                failure = f"{self.title} failed. {explain(error, self._listener)}"
                if failure != self.failure:
                    self._listener.say(failure)
                self.failure = failure

    def _take_wake(self) -> bool:
        with self._state:
            self._working = False
            self._state.notify_all()
            self._state.wait_for(lambda: self._woken or self.closing.is_set())
            self._woken, self._working = False, not self.closing.is_set()
            return self._working
