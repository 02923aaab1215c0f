"""Read the frames that have labels, with enough of the video around them for the motion input."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from shoalwatch.core.errors import InputError, prefix_errors
from shoalwatch.core.frame import Frame, SizeRule
from shoalwatch.core.labels import LabelledFrame
from shoalwatch.video.reader import MIN_SEEK_S, FrameSampler, VideoReader
from shoalwatch.video.stills import is_still, read_still

CONTEXT_S = 4.0
CONTEXT_RATE = 5.0


def frames_around(
    labelled: list[LabelledFrame], input_size: SizeRule, context_s: float = CONTEXT_S
) -> Iterator[Frame]:
    return frames_at(labelled[0].path, [frame.index for frame in labelled], input_size, context_s)


def frames_at(path: Path, indices: list[int], input_size: SizeRule, context_s: float) -> Iterator[Frame]:
    """These frames of one file, and those near one at the usual sampling rate."""
    with prefix_errors(path):
        if is_still(path):
            yield read_still(path, input_size)
            return
        wanted = np.unique(indices)
        with VideoReader(path) as video:
            seek_over_s = MIN_SEEK_S + 2 * context_s
            sparse = video.stream.indexed and np.diff(wanted, prepend=0).max() > seek_over_s * video.fps
            times = video.stream.frame_times() if sparse else np.empty(0)
        if wanted[-1] >= len(times):
            yield from _video_frames(path, wanted, input_size, context_s, None)
            return
        for segment in np.split(wanted, np.flatnonzero(np.diff(times[wanted]) > seek_over_s) + 1):
            yield from _video_frames(path, segment, input_size, context_s, times)


def _video_frames(
    path: Path, indices: np.ndarray, input_size: SizeRule, context_s: float, times: np.ndarray | None
) -> Iterator[Frame]:
    """Given the `times` of all frames, it seeks to the first that is wanted, and numbers frames by them."""
    sampler, missing = FrameSampler(CONTEXT_RATE), set(indices.tolist())

    def frame_index(index: int, time_s: float) -> int:
        return index if times is None else int(np.searchsorted(times, time_s - 1e-4))

    def wanted(index: int, time_s: float) -> bool:
        sampled, index = sampler(index, time_s), frame_index(index, time_s)
        return index in missing or (sampled and np.abs(indices - index).min() <= context_frames)

    with VideoReader(path) as video:
        context_frames, start_s = (
            context_s * video.fps,
            0 if times is None else max(times[indices[0]] - context_s, 0),
        )
        for frame in video.frames(input_size, wanted, start_s, numbered=times is None):
            missing.discard(index := frame_index(frame.index, frame.time_s))
            yield replace(frame, index=index)
            if index >= indices[-1] + context_frames / 2:
                break
    if missing:
        raise InputError(f"frame {min(missing)} has labels, but {video.damage or 'the video ends before it'}")


def near_labels(frames: Iterable[Frame], labelled: set[int], within_s: float) -> Iterator[Frame]:
    """The labelled frames, and those within this time of one."""
    recent: deque[Frame] = deque()
    until_s = -np.inf
    for frame in frames:
        time_s = frame.time_s
        recent.append(frame)
        while time_s - recent[0].time_s > within_s:
            recent.popleft()
        if frame.index in labelled:
            until_s = time_s + within_s
        while recent and time_s <= until_s:
            yield recent.popleft()
