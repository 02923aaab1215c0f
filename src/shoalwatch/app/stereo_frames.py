"""Exact frames of a stereo pair's two cameras, at full size."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from shoalwatch.core.frame import Size
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.stereo.recording import Recording

FRAMES_KEPT = 80
AROUND = 3
"""Frames to each side that are decoded with the one that is wanted, because reaching it costs most."""
QUALITY = 95


class Picture(NamedTuple):
    time_s: float
    size: Size
    jpeg: bytes


class StereoFrames:
    def __init__(self) -> None:
        self._pictures: OrderedDict[tuple[Recording, float], Picture] = OrderedDict()
        self._decoding = threading.Lock()

    def at(self, recording: Recording, time_s: float) -> Picture | None:
        """The frame that is nearest to a time on the camera's clock, if it was recording then."""
        frame_s = 1 / recording.fps
        with self._decoding:
            if not (known := self._nearest(recording, time_s, frame_s / 2)):
                for frame in recording.frames(time_s - AROUND * frame_s, time_s + AROUND * frame_s):
                    picture = Picture(frame.time_s, frame.size, to_jpeg(frame.image, QUALITY))
                    self._pictures[recording, frame.time_s] = picture
                while len(self._pictures) > FRAMES_KEPT:
                    self._pictures.popitem(last=False)
            return known or self._nearest(recording, time_s, frame_s)

    def _nearest(self, recording: Recording, time_s: float, within_s: float) -> Picture | None:
        near = [
            picture
            for (own, _), picture in self._pictures.items()
            if own is recording and abs(picture.time_s - time_s) <= within_s
        ]
        return min(near, key=lambda picture: abs(picture.time_s - time_s), default=None)
