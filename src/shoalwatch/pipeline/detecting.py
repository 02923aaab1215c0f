"""Decode in one thread while the detector runs on every core."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from shoalwatch.core.detections import Detections
from shoalwatch.core.threads import ahead, in_parallel

FRAMES_AHEAD = 32

T = TypeVar("T")


@contextmanager
def detecting(
    frames: Iterable[T], find: Callable[[T], Detections], lanes: int
) -> Iterator[Iterator[tuple[T, Detections]]]:
    """Each frame in turn, with its boxes. Leaving stops the threads."""
    with (
        closing(ahead(frames, FRAMES_AHEAD)) as decoded,
        closing(in_parallel(find, decoded, lanes)) as detected,
    ):
        yield detected
