"""The interface that the three executors share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager
from typing import TypeVar

from shoalwatch.core.listener import Listener

T = TypeVar("T")
R = TypeVar("R")

TOO_MANY_DEATHS = (
    "Several workers died on one task, perhaps for want of memory. Run the same command with fewer "
    "workers: what is finished is kept."
)


class Executor(ABC):
    @property
    @abstractmethod
    def size(self) -> int:
        """How many tasks run at once. A cluster knows this only after it has started."""

    @abstractmethod
    def start(self, listener: Listener) -> AbstractContextManager[None]:
        """Make the workers available for the length of a `with` block."""

    @abstractmethod
    def run(self, work: Callable[[list[T]], Iterable[R]], tasks: list[T]) -> Generator[R, None, None]:
        """Yield everything that `work` yields for the tasks, once each, and raise whatever it raises.

        Only the items of one task keep their order. A worker is given one task at a time. If it dies,
        another repeats the task, which must then yield the same items. `work`, the tasks and the items
        must be picklable, so `work` cannot be a lambda or a nested function.
        """
