"""Run tasks on the workers of a Dask scheduler. It needs the `cluster` extra."""

import logging
import os
import pickle
import time
import uuid
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from itertools import islice

import dask
from distributed import Client, Future, KilledWorker, Queue, get_worker
from distributed.utils import silence_logging_cmgr

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.threads import CORES_VARIABLE
from shoalwatch.executors.base import TOO_MANY_DEATHS, Executor, R, T

MAX_SUBMITTED = 1000
POLL_S = 0.05
CONNECT_TIMEOUT_S = 10
STARTED = -1
"""The position of the message with which a worker starts a task, ahead of its items."""


class DaskExecutor(Executor):
    def __init__(self, address: str) -> None:
        self._address, self._listener = address, SILENT
        self._client: Client | None = None
        self._sent: dict[object, Future] = {}

    @property
    def size(self) -> int:
        return max(sum(self._client.nthreads().values()), 1) if self._client else 1

    @contextmanager
    def start(self, listener: Listener) -> Iterator[None]:
        with (
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}),
            silence_logging_cmgr(logging.CRITICAL),  # it logs the faults that we report
            self._connect() as client,
        ):
            if not client.nthreads():
                listener.say("Waiting for the cluster's first worker.")
                client.wait_for_workers(1)
            self._client, self._listener = client, listener
            try:
                listener.say(f"Sharing the work among {self.size} worker(s).")
                yield
            finally:
                self._client, self._sent = None, {}

    def run(self, work: Callable[[list[T]], Iterable[R]], tasks: list[T]) -> Generator[R, None, None]:
        assert self._client, "run() belongs inside start()"
        try:
            yield from self._stream(self._client, work, tasks)
        except KilledWorker as error:
            raise ShoalwatchError(TOO_MANY_DEATHS) from error
        except (CancelledError, OSError) as error:
            raise ShoalwatchError(
                f"The workers were lost ({error}). Run the same command again: what is finished is kept."
            ) from error

    def _connect(self) -> Client:
        try:
            return Client(self._address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise ShoalwatchError(
                f"No Dask scheduler answers at {self._address} ({error}). Give the address that the "
                "scheduler printed when it started."
            ) from error

    def _stream(self, client: Client, work: Callable[[list[T]], Iterable[R]], tasks: list[T]) -> Iterator[R]:
        if work not in self._sent:
            self._sent[work] = client.submit(bytes, pickle.dumps(work), pure=False)
        queue = Queue(name := f"shoalwatch-{uuid.uuid4()}", client)
        unsent, running, started, delivered = enumerate(tasks), set[Future](), set[int](), Counter[int]()
        while True:
            for number, task in islice(unsent, MAX_SUBMITTED - len(running)):
                arguments = self._sent[work], pickle.dumps(task), number, name
                running.add(client.submit(_run_task, *arguments, pure=False, priority=-number))
            if not running:
                return queue.close()
            finished = {future for future in running if future.done()}
            for number, position, item in queue.get(batch=True):
                if position == STARTED:
                    if number in started:
                        self._listener.say("A worker was lost. Another repeats its task.")
                    started.add(number)
                elif position == delivered[number]:
                    delivered[number] += 1
                    yield pickle.loads(item)
            for future in finished:
                future.result()
            running -= finished
            time.sleep(POLL_S)


def _run_task(work: bytes, task: bytes, number: int, queue_name: str) -> None:
    """Runs on a worker. Everything travels as bytes, so that the scheduler never loads a model."""
    os.environ.setdefault(CORES_VARIABLE, "1")  # Dask gives each task one thread
    worker = get_worker()
    task_state = worker.state.tasks[worker.get_current_task()]
    with closing(Queue(queue_name)) as queue:
        queue.put((number, STARTED, b""))
        for position, item in enumerate(pickle.loads(work)([pickle.loads(task)])):
            if task_state.state == "cancelled":  # the command has ended, and Dask cannot stop a thread
                return
            queue.put((number, position, pickle.dumps(item)))
