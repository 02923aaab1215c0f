"""Write H.264 video that any player opens."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np

from shoalwatch.core.files import atomic_write

TIME_BASE = Fraction(1, 90_000)
SOUND_RATE = 48_000


def write_video(
    path: Path, frames: Iterable[tuple[float, np.ndarray]], fps: float, sound: np.ndarray | None = None
) -> None:
    """Each RGB frame is shown from its own time, at the size of the first. `fps` is the usual rate.

    `sound` is one channel of samples from -1 to 1, at `SOUND_RATE`.
    """
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    rate = Fraction(fps).limit_denominator(1001)
    with atomic_write(path) as unfinished, av.open(f"file:{unfinished}", "w", "mp4") as container:
        stream = container.add_stream("h264", rate, {"preset": "veryfast", "crf": "21", "bf": "0"})
        stream.cctx.height, stream.cctx.width = (max(side - side % 2, 2) for side in first[1].shape[:2])
        stream.cctx.pix_fmt, stream.cctx.time_base = "yuv420p", TIME_BASE
        if sound is not None:
            _write_sound(container, sound)
        pts = -1
        for time_s, image in chain([first], frames):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts = pts = max(round((time_s - first[0]) / TIME_BASE), pts + 1)
            frame.time_base = TIME_BASE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _write_sound(container: av.container.OutputContainer, sound: np.ndarray) -> None:
    stream = container.add_stream("aac", SOUND_RATE, {"aac_coder": "fast"}, layout="mono")
    frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = SOUND_RATE, 0
    container.mux([*stream.encode(frame), *stream.encode()])
