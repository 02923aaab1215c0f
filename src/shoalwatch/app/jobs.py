"""A long job that the page starts, watches and may stop: analysis, training or an export."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from shoalwatch.app.background import Interrupted, explain
from shoalwatch.app.wording import for_page, needs_overwrite
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener

MESSAGES_KEPT = 200
ESTIMATE_AFTER_S = 5


@dataclass(frozen=True, kw_only=True)
class JobStatus:
    state: Literal["idle", "running", "stopping", "stopped", "done", "failed"] = "idle"
    task: str = ""
    share: float | None = None
    left_s: float | None = None
    outcome: str = ""
    """What it made, or why it failed."""
    needs_overwrite: bool = False


class Job(Listener):
    """It runs one thing at a time, and is the listener of what it runs."""

    def __init__(
        self, listener: Listener, title: str, on_finished: Callable[[str], object] = lambda _: None
    ) -> None:
        """`listener` hears of failures, and `on_finished` of each deployment that is done."""
        self._listener, self._title, self._on_finished = listener, title, on_finished
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._task_began = 0.0, 0.0
        """When the present task was first heard of, and its share then."""
        self.status = JobStatus()
        self.messages: deque[str] = deque(maxlen=MESSAGES_KEPT)

    @property
    def running(self) -> bool:
        return self.status.state in ("running", "stopping")

    def start(self, work: Callable[[], str]) -> None:
        """`work` returns a sentence on what it made."""
        with self._lock:
            if self.running:
                raise UsageError(f"{self._title} is already running.")
            self.status = JobStatus(state="running", task="Starting")
            self.messages.clear()
            self._thread = threading.Thread(target=self._run, args=[work], name=self._title, daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """It stops when it next reports progress."""
        with self._lock:
            if self.running:
                self.status = replace(self.status, state="stopping")

    def close(self) -> None:
        self.stop()
        if self._thread:
            self._thread.join()

    def say(self, message: str) -> None:
        self.messages.append(for_page(message))

    def advance(self, task: str, done: float, total: float) -> None:
        now, share = time.monotonic(), min(done / total, 1) if total else 0
        with self._lock:
            if self.status.state == "stopping":
                raise Interrupted
            if task != self.status.task:
                self._task_began = now, share
            spent_s, gained = now - self._task_began[0], share - self._task_began[1]
            left_s = spent_s * (1 - share) / gained if gained > 0 and spent_s > ESTIMATE_AFTER_S else None
            self.status = replace(self.status, task=task, share=share, left_s=left_s)

    def finished(self, name: str) -> None:
        self._on_finished(name)

    def _run(self, work: Callable[[], str]) -> None:
        try:
            status = JobStatus(state="done", outcome=work())
        except Interrupted:
            status = JobStatus(state="stopped")
        except Exception as error:
            cause = explain(error, self._listener)
            status = JobStatus(
                state="failed", outcome=for_page(cause), needs_overwrite=needs_overwrite(cause)
            )
            self._listener.say(f"{self._title} failed: {status.outcome}")
        with self._lock:
            self.status = status
