"""A live camera as a source of sampled frames. Its times are by `time.monotonic`."""

import math
import time
from collections.abc import Callable, Iterator

from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.analysis.sources.gaps import GapDetector
from shoalwatch.core.frame import Frame, Size
from shoalwatch.imaging.freeze import FROZEN
from shoalwatch.models.detector import Detector
from shoalwatch.video.camera import Camera
from shoalwatch.video.reader import Gap

SILENCE_S = 2.0
"""With no usable frame for this long, or for three frames' time at a low rate, there is a gap."""
POLL_S = 0.25


class CameraSource:
    def __init__(self, camera: Camera, rate: float | None) -> None:
        self._camera, self._gap_detector = camera, GapDetector()
        self._silence_s = max(SILENCE_S, 3 / (rate or math.inf))
        self._last_s = self._arrived_s = time.monotonic()
        self._size: Size | None = None
        """Of the last frame, or None during a gap."""
        self._unusable_cause: str | None = None
        """What was wrong with the frame that arrived last."""

    @property
    def problem(self) -> str | None:
        """Why there is no picture, if there is none."""
        if self._size:
            return None
        arriving = time.monotonic() - self._arrived_s <= self._silence_s
        return self._unusable_cause if arriving and self._unusable_cause else self._camera.problem

    def frames(
        self, detector: Detector, running: Callable[[], bool], on_poll: Callable[[], None]
    ) -> Iterator[SampledFrame | Gap]:
        """The frames, ready for this detector, and the gaps. A gap is repeated, longer, while it lasts.

        `on_poll` is called several times a second, however few frames come.
        """
        while running() and not self._camera.ended:
            for frame in detector.prepare(self._until_silence(detector, running, on_poll), live=True):
                silence = self.silence(frame.time_s)
                yield from [silence] if silence else self._gap_detector.gaps
                self._gap_detector.gaps.clear()
                continuous = not silence and frame.size == self._size
                self._last_s, self._size = frame.time_s, frame.size
                yield SampledFrame(frame, part=0, time_s=frame.time_s, continuous=continuous)
            self._size = None
            if silence := self.silence(time.monotonic()):
                yield silence
            if running() and not self._camera.ended:
                on_poll()

    def silence(self, now_s: float) -> Gap | None:
        """The time since the last frame, if that is long enough to be a gap."""
        if now_s - self._last_s <= self._silence_s:
            return None
        return Gap(self._last_s, now_s, self.problem or "frames were dropped")

    def _until_silence(
        self, detector: Detector, running: Callable[[], bool], on_poll: Callable[[], None]
    ) -> Iterator[Frame]:
        usable_s = -math.inf
        while running() and not self._camera.ended:
            if frame := self._take():
                usable_s = frame.time_s
                yield frame.with_input_size(detector.input_size)
            elif time.monotonic() - usable_s > self._silence_s:
                return
            if self._size:
                on_poll()

    def _take(self) -> Frame | None:
        """The newest frame, if it shows the scene."""
        if not (frame := self._camera.take(POLL_S)):
            return None
        self._arrived_s = frame.time_s
        if frame in self._gap_detector.add(frame) or self._gap_detector.may_be_still_scene(frame.time_s):
            self._unusable_cause = None
            return frame
        gap = self._gap_detector.open_gap
        self._unusable_cause = gap.cause if gap else FROZEN
        return None
