"""Read the frames that have labels, with enough of the video around them for the motion input."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from shoalwatch.core.errors import InputError, naming
from shoalwatch.core.frame import Fit, Frame
from shoalwatch.core.labels import LabelledFrame
from shoalwatch.imaging.motion import Scene
from shoalwatch.video.reader import Sampler, Video
from shoalwatch.video.stills import is_still, read_still

CONTEXT_S = 4.0
CONTEXT_RATE = 5.0


def frames_around(labelled: list[LabelledFrame], fit: Fit, context_s: float = CONTEXT_S) -> Iterator[Frame]:
    """Of one file: every labelled frame, and those near one at the usual sampling rate."""
    path = labelled[0].path
    with naming(path):
        if is_still(path):
            yield read_still(path, fit)
        else:
            with Video(path) as video:
                yield from _video_frames(
                    video, np.unique([frame.index for frame in labelled]), fit, context_s
                )


def _video_frames(video: Video, indices: np.ndarray, fit: Fit, context_s: float) -> Iterator[Frame]:
    sampler, reach, missing = Sampler(CONTEXT_RATE), context_s * video.fps, set(indices.tolist())

    def wanted(index: int, time_s: float) -> bool:
        sampled = sampler(index, time_s)
        return index in missing or (sampled and np.abs(indices - index).min() <= reach)

    for frame in video.frames(fit, wanted):
        missing.discard(frame.index)
        yield frame
        if frame.index >= indices[-1] + reach / 2:
            break
    if missing:
        raise InputError(f"frame {min(missing)} has labels, but {video.damage or 'the video ends before it'}")


def near_labels(scenes: Iterable[Scene], labelled: set[int], within_s: float) -> Iterator[Scene]:
    """The scenes of labelled frames, and those within this time of one."""
    recent: deque[Scene] = deque()
    until_s = -np.inf
    for scene in scenes:
        time_s = scene.frame.time_s
        recent.append(scene)
        while time_s - recent[0].frame.time_s > within_s:
            recent.popleft()
        if scene.frame.index in labelled:
            until_s = time_s + within_s
        while recent and time_s <= until_s:
            yield recent.popleft()
