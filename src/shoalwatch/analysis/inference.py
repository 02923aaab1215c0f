"""Decode in one thread while the detector runs on every core."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from shoalwatch.core.detections import Detections
from shoalwatch.core.threads import parallel_map, prefetch

FRAMES_AHEAD = 32

T = TypeVar("T")


@contextmanager
def detect_in_threads(
    frames: Iterable[T], detect: Callable[[T], Detections], concurrency: int
) -> Iterator[Iterator[tuple[T, Detections]]]:
    """Each frame in turn, with its boxes. Leaving stops the threads."""
    with (
        closing(prefetch(frames, FRAMES_AHEAD)) as decoded,
        closing(parallel_map(detect, decoded, concurrency)) as detected,
    ):
        yield detected
