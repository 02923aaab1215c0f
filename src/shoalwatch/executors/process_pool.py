"""Run tasks in worker processes on this computer. They talk through pipes, so no port is opened.

`concurrent.futures.ProcessPoolExecutor` cannot stream a task's items, and breaks when one worker dies.
"""

import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from multiprocessing.connection import Connection, wait
from typing import Any

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.threads import CORES_VARIABLE, cores
from shoalwatch.executors.base import TOO_MANY_DEATHS, Executor, R, T

MAX_ATTEMPTS = 3
THREAD_VARIABLES = CORES_VARIABLE, "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"


class _Message(Enum):
    ITEM = auto()
    DONE = auto()
    ERROR = auto()


@dataclass
class _PendingTask:
    task: Any
    delivered: int = 0
    """Items that the caller already has. A repeat of the task skips them."""
    attempts: int = 0


class _Worker:
    def __init__(self, threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        their_requests, self._requests = context.Pipe(duplex=False)
        self.replies, their_replies = context.Pipe(duplex=False)
        self._process = context.Process(target=_serve, args=(their_requests, their_replies))
        self._work: object = None
        # The numerical libraries read their thread limits on import, before any of our code runs there.
        with _environment(dict.fromkeys(THREAD_VARIABLES, str(threads))), their_requests, their_replies:
            self._process.start()

    def submit(self, work: Callable, pending: _PendingTask) -> None:
        """`work` can be large, so it is sent only when it changes."""
        pending.attempts += 1
        request = None if work is self._work else work, pending.task, pending.delivered
        with suppress(BrokenPipeError):  # the death shows when its replies are read
            self._requests.send_bytes(pickle.dumps(request))
        self._work = work

    def stop(self, grace_s: float = 0) -> int | None:
        """Returns its exit code."""
        self._process.join(grace_s)
        self._process.kill()
        self._process.join()
        self._requests.close()
        self.replies.close()
        return self._process.exitcode


class ProcessPoolExecutor(Executor):
    def __init__(self, workers: int) -> None:
        self._size, self._listener = workers, SILENT
        self._workers: list[_Worker] = []

    @property
    def size(self) -> int:
        return self._size

    @contextmanager
    def start(self, listener: Listener) -> Iterator[None]:
        self._listener = listener
        listener.say(f"Sharing the work among {self.size} worker(s).")
        try:
            yield
        finally:
            while self._workers:
                self._workers.pop().stop()

    def run(self, work: Callable[[list[T]], Iterable[R]], tasks: list[T]) -> Generator[R, None, None]:
        queued = deque(map(_PendingTask, tasks))
        running: dict[_Worker, _PendingTask] = {}
        try:
            while queued or running:
                while len(self._workers) < min(self.size, len(queued) + len(running)):
                    self._workers.append(_Worker(threads=max(cores() // self.size, 1)))
                for worker in self._workers:
                    if queued and worker not in running:
                        running[worker] = queued.popleft()
                        worker.submit(work, running[worker])
                ready = wait([worker.replies for worker in running])
                for worker in [worker for worker in running if worker.replies in ready]:
                    try:
                        message, value = worker.replies.recv()
                    except (EOFError, OSError):
                        queued.appendleft(running.pop(worker))
                        self._report_death(worker, queued[0].attempts)
                        continue
                    if message is _Message.ERROR:
                        raise value
                    if message is _Message.DONE:
                        del running[worker]
                    else:
                        running[worker].delivered += 1
                        yield value
        finally:
            for worker in running.keys() & set(self._workers):
                self._workers.remove(worker)
                worker.stop()

    def _report_death(self, worker: _Worker, attempts: int) -> None:
        self._workers.remove(worker)
        code = worker.stop(grace_s=5)
        if attempts < MAX_ATTEMPTS:
            self._listener.say(f"A worker died (exit code {code}). Another repeats its task.")
        elif code == 1:
            raise ShoalwatchError(
                "The workers could not start. A Python script that asks for workers must start its work "
                'under `if __name__ == "__main__":`.'
            )
        else:
            raise ShoalwatchError(TOO_MANY_DEATHS)


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    earlier = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(earlier)


def _serve(requests: Connection, replies: Connection) -> None:
    """A worker's main loop."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command, which then stops its workers
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    work: Any = None
    with suppress(EOFError, BrokenPipeError):  # the command has gone
        while True:
            request = requests.recv_bytes()
            try:
                new_work, task, delivered = pickle.loads(request)
                work = work if new_work is None else new_work
                for position, item in enumerate(work([task])):
                    if position >= delivered:
                        replies.send((_Message.ITEM, item))
            except Exception as error:  # the caller raises it
                replies.send((_Message.ERROR, _picklable(error)))
            else:
                replies.send((_Message.DONE, None))


def _exit_with_parent() -> None:
    """A command that is killed has no chance to stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _picklable(error: Exception) -> Exception:
    """The error with its traceback as a note, or a stand-in if it would not survive pickling."""
    try:
        copy = pickle.loads(pickle.dumps(error))
    except Exception:  # pickling runs the error's own code, which may raise anything
        copy = ShoalwatchError(f"A worker failed: {error!r}")
    copy.add_note("On a worker:\n" + "".join(traceback.format_exception(error)))
    return copy
