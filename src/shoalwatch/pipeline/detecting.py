"""Decode in one thread while the detector runs on every core."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from shoalwatch.core.detections import Detections
from shoalwatch.core.threads import ahead, in_parallel
from shoalwatch.imaging.motion import Scene
from shoalwatch.models.detector import Detector

FRAMES_AHEAD = 32

T = TypeVar("T")


@contextmanager
def detecting(
    work: Iterable[tuple[T, Scene | None]], detector: Detector, floor: float
) -> Iterator[Iterator[tuple[T, Detections]]]:
    """For each tagged scene in turn, its tag and its boxes in displayed pixels. Leaving stops the threads."""

    def detect(item: tuple[T, Scene | None]) -> Detections:
        if (scene := item[1]) is None:
            return Detections()
        return detector.detect(scene.views, floor).rescaled(scene.frame.scaled_size, scene.frame.size)

    with (
        closing(ahead(work, FRAMES_AHEAD)) as decoded,
        closing(in_parallel(detect, decoded, detector.network.lanes)) as detected,
    ):
        yield ((tag, found) for (tag, _), found in detected)
