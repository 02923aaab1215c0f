"""Write to disk in a thread, so that a slow or full disk never silences the alerts."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener


class BackgroundWriter:
    def __init__(self, folder: Path, listener: Listener) -> None:
        self._folder, self._listener = folder, listener
        self._pool, self._pending = ThreadPoolExecutor(1, "write"), list[Future[None]]()

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def submit(self, job: Callable[..., None], *arguments: object) -> None:
        def attempt() -> None:
            try:
                job(*arguments)
            except (ShoalwatchError, OSError) as error:
                self._listener.say(f"Could not write to {self._folder}: {error}")

        self._pending.append(self._pool.submit(attempt))

    def raise_failures(self) -> None:
        """Those that are no fault of the disk."""
        while self._pending and self._pending[0].done():
            self._pending.pop(0).result()

    def finish(self) -> None:
        self._pool.shutdown()
