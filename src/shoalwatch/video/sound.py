"""A video's sound, on the clock of its pictures."""

from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from shoalwatch.core.errors import InputError
from shoalwatch.video.file_types import video_tracks
from shoalwatch.video.stream import open_container

SEEK_MARGIN_S = 0.5


def read_sound(path: Path, start_s: float, end_s: float, rate: int) -> np.ndarray:
    """One channel, at this rate. It is silent wherever the file has no sound that can be decoded."""
    sound = np.zeros(round((end_s - start_s) * rate), np.float32)
    with suppress(InputError, av.FFmpegError, ValueError, IndexError), open_container(path) as container:
        stream, video = container.streams.audio[0], video_tracks(container)[0]
        origin_s = float((video.start_time or 0) * (video.time_base or 0)) + start_s
        if start_s > SEEK_MARGIN_S:
            container.seek(round((origin_s - SEEK_MARGIN_S) / (stream.time_base or 1)), stream=stream)
        video.discard = av.stream.Discard.all  # its packets are most of the file
        resampler, position = av.AudioResampler("flt", "mono", rate, frame_size=rate // 4), None
        for frame in container.decode(stream):
            if position is None:
                position = round(((frame.time or 0) - origin_s) * rate)
            is_last = (frame.time or 0) - origin_s > end_s - start_s
            position = _place(resampler.resample(frame), sound, position)
            if is_last:
                break
        _place(resampler.resample(None), sound, position or 0)
    return sound


def _place(frames: list[av.AudioFrame], sound: np.ndarray, position: int) -> int:
    for frame in frames:
        samples = frame.to_ndarray()[0, max(-position, 0) :]
        room = sound[max(position, 0) :][: len(samples)]
        room[:] = samples[: len(room)]
        position += frame.samples
    return position
