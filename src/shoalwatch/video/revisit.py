"""Read sampled frames again, at a size fit for people."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from shoalwatch.core.analysis import Part
from shoalwatch.core.frame import Frame, at_most
from shoalwatch.video.reader import Video
from shoalwatch.video.stills import is_still, read_still

FOR_VIEWING = at_most(1280 * 720)


def revisit(parts: list[Part], samples: np.ndarray, rows: list[int]) -> Iterator[tuple[int, Frame]]:
    """The frames of these rows of `samples`, which must be in rising order."""
    for part, group in groupby(rows, lambda row: samples["part"][row]):
        path, by_time = parts[part].path, {float(samples["file_time_s"][row]): row for row in group}
        frames = [read_still(path, FOR_VIEWING)] if is_still(path) else _at_times(path, set(by_time))
        yield from ((by_time[frame.time_s], frame) for frame in frames)


def _at_times(path: Path, times: set[float]) -> Iterator[Frame]:
    with Video(path) as video:
        yield from video.frames(
            FOR_VIEWING, lambda _, time_s: time_s in times, min(times), max(times) + 1e-3, numbered=False
        )
