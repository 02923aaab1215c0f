"""The detector's input: a frame beside its background and its neighbours in time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from shoalwatch.core.frame import Frame, MotionViews

NEIGHBOUR_S = 0.19
"""Just under the step of 5 Hz sampling, so that the input is alike at any higher rate."""
MIN_STEP_S = 0.15
"""The shortest step of 5 Hz sampling, where the camera's own rate is no multiple of 5."""
BLOCK_S = 6.0
BLOCK_FRAMES = 12, 90
"""The fewest and most frames that share a background. The second bounds memory."""
BACKGROUND_FRAMES = 15


def median(images: list[np.ndarray]) -> np.ndarray:
    """The per-pixel median (the upper one of an even number), far faster than `np.median` on uint8."""
    planes = list(images)
    for _ in range((len(planes) + 1) // 2):  # each pass carries the largest that is left to the end
        largest = planes.pop()
        for row, plane in enumerate(planes):
            planes[row], largest = np.minimum(plane, largest), np.maximum(plane, largest)
    return largest


def with_motion(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Give each frame of one video its views.

    Frames are held back for a block of a few seconds. The block's background is the median of frames
    spread over it and the block before, so it is as good in the first second as later.
    """
    min_frames, max_frames = BLOCK_FRAMES
    past: list[Frame] = []
    block: list[Frame] = []
    for frame in frames:
        if block and (frame.size != block[-1].size or frame.time_s <= block[-1].time_s):
            yield from _with_views(block, past + block)
            past, block = [], []
        block.append(frame)
        if len(block) >= max_frames or (
            len(block) >= min_frames and frame.time_s - block[0].time_s >= BLOCK_S
        ):
            # The last frames wait for the next block, which holds their later neighbour.
            ready = max(len(block) // 2, sum(f.time_s <= frame.time_s - NEIGHBOUR_S for f in block))
            yield from _with_views(block[:ready], past + block)
            past, block = block[:ready], block[ready:]
    if block:
        yield from _with_views(block, past + block)


def with_live_motion(frames: Iterable[Frame]) -> Iterator[Frame]:
    """The same without delay: a frame waits only for its later neighbour, and its background is earlier."""
    context: list[Frame] = []
    waiting: list[Frame] = []
    background, updated_s = np.empty(0), -np.inf
    for frame in frames:
        if context and frame.size != context[-1].size:
            yield from _with_views(waiting, context, background)
            context, waiting, updated_s = [], [], -np.inf
        context = [
            each for each in context[-BLOCK_FRAMES[1] :] if frame.time_s - each.time_s < 2 * BLOCK_S
        ] + [frame]
        if frame.time_s - updated_s >= BLOCK_S / 3 or len(context) <= BACKGROUND_FRAMES:
            background, updated_s = _background(context), frame.time_s
        ready = sum(each.time_s <= frame.time_s - MIN_STEP_S for each in waiting)
        yield from _with_views(waiting[:ready], context, background)
        waiting = [*waiting[ready:], frame]
    yield from _with_views(waiting, context, background)


def _background(context: list[Frame]) -> np.ndarray:
    spread = np.unique(np.linspace(0, len(context) - 1, BACKGROUND_FRAMES).round().astype(int))
    return median([context[row].image for row in spread])


def _with_views(
    block: list[Frame], context: list[Frame], background: np.ndarray | None = None
) -> Iterator[Frame]:
    background = _background(context) if background is None else background
    times = [frame.time_s for frame in context]
    for frame in block:
        before = context[max(bisect_right(times, frame.time_s - NEIGHBOUR_S) - 1, 0)]
        after = context[min(bisect_left(times, frame.time_s + NEIGHBOUR_S), len(context) - 1)]
        yield replace(frame, motion=MotionViews(frame.image, background, before.image, after.image))
