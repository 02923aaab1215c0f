"""Run tasks in the calling process."""

from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, nullcontext

from shoalwatch.core.listener import Listener
from shoalwatch.executors.base import Executor, R, T


class InProcessExecutor(Executor):
    @property
    def size(self) -> int:
        return 1

    def start(self, listener: Listener) -> AbstractContextManager[None]:
        return nullcontext()

    def run(self, work: Callable[[list[T]], Iterable[R]], tasks: list[T]) -> Generator[R, None, None]:
        yield from work(tasks)
