"""Run the stages of a job side by side, in bounded memory."""

import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

CORES_VARIABLE = "SHOALWATCH_CORES"


def cores() -> int:
    """The processor cores that this process may use."""
    if (allowed := os.environ.get(CORES_VARIABLE, "")).isdecimal() and int(allowed):
        return int(allowed)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def prefetch(items: Iterable[T], max_ahead: int) -> Generator[T, None, None]:
    """Produce up to `max_ahead` items early, in a thread. Its errors are raised here; closing joins it."""
    waiting: queue.Queue[tuple[T] | None] = queue.Queue(max_ahead)
    stop = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                waiting.put((item,))
                if stop.is_set():
                    break
        finally:
            waiting.put(None)

    with ThreadPoolExecutor(1, "decode") as pool:
        producer = pool.submit(produce)
        try:
            while (wrapped := waiting.get()) is not None:
                yield wrapped[0]
            producer.result()
        finally:
            stop.set()
            while not producer.done():
                with suppress(queue.Empty):
                    waiting.get(timeout=0.01)


def parallel_map(
    work: Callable[[T], R], items: Iterable[T], threads: int
) -> Generator[tuple[T, R], None, None]:
    """Each item with its result, in order. Unlike `Executor.map`, it reads only a little ahead."""
    running: deque[tuple[T, Future[R]]] = deque()
    with ThreadPoolExecutor(threads, "work") as pool:
        for item in items:
            running.append((item, pool.submit(work, item)))
            if len(running) > 2 * threads:
                oldest, result = running.popleft()
                yield oldest, result.result()
        for oldest, result in running:
            yield oldest, result.result()
