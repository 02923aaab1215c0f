"""Read sampled frames again."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from shoalwatch.core.analysis import Part
from shoalwatch.core.errors import InputError
from shoalwatch.core.files import fingerprint
from shoalwatch.core.frame import Frame, SizeRule, max_area
from shoalwatch.video.reader import MIN_SEEK_S, VideoReader
from shoalwatch.video.stills import is_still, read_still

FOR_VIEWING = max_area(1280 * 720)


def reread_frames(
    parts: list[Part], samples: np.ndarray, rows: list[int], input_size: SizeRule = FOR_VIEWING
) -> Iterator[tuple[int, Frame]]:
    """The frames of these rows of `samples`, which must be in rising order. None is left out."""
    for part, group in groupby(rows, lambda row: samples["part"][row]):
        path, by_time = checked_path(parts[part]), {float(samples["file_time_s"][row]): row for row in group}
        for frame in (
            [read_still(path, input_size)]
            if is_still(path)
            else _frames_at_times(parts[part], np.array([*by_time]), input_size)
        ):
            yield by_time.pop(frame.time_s), frame
        if by_time:
            raise InputError(f"the frame {min(by_time):.1f} s into {parts[part].name} cannot be read again")


def checked_path(part: Part) -> Path:
    """Where a file is, provided that it is still the one that was analysed."""
    if not part.fingerprint:
        raise InputError(f"the frames of {part.name} were not kept")
    if fingerprint(part.path) != part.fingerprint:
        raise InputError(f"{part.name} is no longer at {part.path.parent}, or has changed")
    return part.path


def _frames_at_times(part: Part, times: np.ndarray, input_size: SizeRule) -> Iterator[Frame]:
    wanted, seeks = set(times.tolist()), np.flatnonzero(np.diff(times) > MIN_SEEK_S) + 1
    if len(seeks):
        with VideoReader(part.path, frame_interval_s=part.frame_interval_s) as video:
            seeks = seeks if video.stream.indexed else seeks[:0]
    for segment in np.split(times, seeks):
        with VideoReader(part.path, frame_interval_s=part.frame_interval_s) as video:
            video.decode_only(partial(_is_near, segment, 1 / video.fps))
            yield from video.frames(
                input_size,
                lambda _, time_s: time_s in wanted,
                segment[0],
                segment[-1] + 1e-3,
                numbered=False,
            )


def _is_near(times: np.ndarray, frame_s: float, _index: int, time_s: float) -> bool:
    """A frame whose packet has the time of the one before is put a frame later."""
    return bool(np.searchsorted(times, time_s - 1e-6) < np.searchsorted(times, time_s + frame_s + 1e-6))
