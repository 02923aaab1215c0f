"""Share out tasks: in this process, among local workers, or over a Dask cluster."""

import logging
import os
import re
import time
import uuid
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import CORES_VARIABLE, cores

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")
R = TypeVar("R")

MOST_WORKERS = 256
MOST_SUBMITTED = 1000
POLL_S = 0.05
CONNECTING_S = 10
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[\w:]+\]):(?P<port>\d{1,5})", re.ASCII)
_WHICH_ADDRESS = "Give the address that the scheduler printed when it started, such as tcp://10.0.0.5:8786."
_QUIET = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.large-graph-warning-threshold": "1TB",
}


class Executor:
    """With neither option, the work is done here, and Dask is never loaded."""

    def __init__(self, workers: int = 1, cluster: str | None = None) -> None:
        if not 1 <= workers <= MOST_WORKERS:
            raise UsageError(f"--workers is {workers}; give a number from 1 to {MOST_WORKERS}.")
        if cluster and workers > 1:
            raise UsageError("Give --workers or --cluster, not both: a cluster brings its own workers.")
        if cluster and not ((address := _ADDRESS.fullmatch(cluster)) and int(address["port"]) < 1 << 16):
            raise UsageError(f"--cluster is {cluster}. {_WHICH_ADDRESS}")
        self._workers, self._cluster, self.alone = workers, cluster, workers == 1 and not cluster
        self._client: Client | None = None
        self._sent: dict[object, Future] = {}

    @property
    def size(self) -> int:
        """How many tasks run at once."""
        return max(sum(self._client.nthreads().values()), 1) if self._client else 1

    @contextmanager
    def gathered(self, listener: Listener) -> Iterator[None]:
        if self.alone:
            yield
            return
        with ExitStack() as stack:
            self._client = self._connect(stack)
            if not self._client.nthreads():
                listener.say("Waiting for the cluster's first worker.")
                self._client.wait_for_workers(1)
            listener.say(f"Sharing the work among {self.size} worker(s).")
            try:
                yield
            finally:
                self._client, self._sent = None, {}

    def run(self, work: Callable[[list[T]], Iterable[R]], tasks: list[T]) -> Generator[R, None, None]:
        """All that `work` yields for the tasks, once each. Only a task's own items keep their order.

        A worker is given one task at a time. If it dies, another repeats that task, and must yield the same.
        """
        yield from self._run_remotely(self._client, work, tasks) if self._client else work(tasks)

    def _connect(self, stack: ExitStack) -> "Client":
        import dask
        from distributed import Client, LocalCluster
        from distributed.utils import silence_logging_cmgr

        stack.enter_context(dask.config.set(_QUIET))
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # it logs the faults that we report
        where: Any = self._cluster
        if not where:
            where = LocalCluster(
                n_workers=self._workers,
                threads_per_worker=1,
                host="127.0.0.1",
                security=True,  # fresh keys, so that the computer's other users cannot send it code
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                memory_limit=None,
                silence_logs=logging.CRITICAL,
                env=dict.fromkeys([CORES_VARIABLE, "OMP_NUM_THREADS"], str(max(cores() // self._workers, 1))),
            )
            stack.enter_context(where)
        try:
            return stack.enter_context(Client(where, timeout=CONNECTING_S, set_as_default=False))
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise ShoalwatchError(
                f"No Dask scheduler answers at {self._cluster} ({error}). {_WHICH_ADDRESS}"
            ) from error

    def _run_remotely(
        self, client: "Client", work: Callable[[list[T]], Iterable[R]], tasks: list[T]
    ) -> Iterator[R]:
        import cloudpickle
        from distributed import KilledWorker, Queue

        waiting, passed, running = enumerate(tasks), Counter[int](), set["Future"]()
        try:
            if work not in self._sent:
                self._sent[work] = client.submit(bytes, cloudpickle.dumps(work), pure=False)
            queue = Queue(name := f"shoalwatch-{uuid.uuid4()}", client)
            while True:
                running |= {
                    client.submit(
                        _relay,
                        self._sent[work],
                        cloudpickle.dumps(task),
                        number,
                        name,
                        pure=False,
                        priority=-number,
                    )
                    for number, task in islice(waiting, MOST_SUBMITTED - len(running))
                }
                if not running:
                    return queue.close()
                ended = {future for future in running if future.done()}
                for number, place, item in queue.get(batch=True):
                    if place == passed[number]:
                        passed[number] += 1
                        yield cloudpickle.loads(item)
                for future in ended:
                    future.result()
                running -= ended
                time.sleep(POLL_S)
        except KilledWorker as error:
            raise ShoalwatchError(
                "Several workers died on one task, perhaps for want of memory. Run the same command with "
                "fewer workers: what is finished is kept."
            ) from error
        except (CancelledError, OSError) as error:
            raise ShoalwatchError(
                f"The workers were lost ({error}). Run the same command again: what is finished is kept."
            ) from error


def _relay(work: bytes, task: bytes, number: int, queue_name: str) -> None:
    """On a worker. Everything travels as bytes, so that the scheduler never loads a model."""
    import cloudpickle
    from distributed import Queue, get_worker

    os.environ.setdefault(CORES_VARIABLE, "1")  # Dask gives each task one thread
    worker = get_worker()
    own = worker.state.tasks[worker.get_current_task()]
    with closing(Queue(queue_name)) as queue:
        for place, item in enumerate(cloudpickle.loads(work)([cloudpickle.loads(task)])):
            if own.state == "cancelled":  # the command has ended, and Dask cannot stop a thread
                return
            queue.put((number, place, cloudpickle.dumps(item)))
