"""Find the stretches of a stream in which no fish could be seen. Files and live cameras share this."""

from dataclasses import replace

from shoalwatch.core.frame import Frame
from shoalwatch.imaging.freeze import ABRUPT_FREEZE_S, FROZEN, FreezeDetector
from shoalwatch.imaging.visibility import unreadable_cause
from shoalwatch.video.reader import Gap

MAX_WAITING = 90
"""Repeats that may wait for a decision. It bounds memory when every frame is sampled."""


class GapDetector:
    """Takes a stream's sampled frames in order, and passes on those that show the scene."""

    def __init__(self) -> None:
        self.gaps: list[Gap] = []
        """Those that have ended."""
        self.open_gap: Gap | None = None
        """The one that has not, up to the latest frame."""
        self._freeze_detector = FreezeDetector()
        self._repeats: list[Frame] = []
        self.changed_s = 0.0
        """The time of the last usable frame that was not a repeat."""

    def add(self, frame: Frame) -> list[Frame]:
        """The frames that are now known to be usable. Repeats wait until the picture changes again."""
        if cause := unreadable_cause(frame.image):
            usable = self._take_repeats()
            self._extend_gap(frame.time_s, frame.time_s, cause)
            self._freeze_detector = FreezeDetector()
            return usable
        if not self._freeze_detector.is_repeat(frame.image):
            self.changed_s = frame.time_s
            return [*self._close_gap(frame.time_s), frame]
        self._repeats.append(frame)
        if self._freeze_detector.is_frozen(frame.time_s - self.changed_s):
            self._extend_gap(self._take_repeats()[0].time_s, frame.time_s, FROZEN)
        return [self._repeats.pop(0)] if len(self._repeats) > MAX_WAITING else []

    def may_be_still_scene(self, time_s: float) -> bool:
        """Of a repeat that is waiting, for a live camera, which cannot wait for the decision."""
        return not self.open_gap and not self._freeze_detector.stopped_abruptly(time_s - self.changed_s)

    def restart_from(self, frame: Frame) -> None:
        """Forget all before this frame, so that a run which resumes here decides as this one will."""
        self._freeze_detector = FreezeDetector()
        self._freeze_detector.is_repeat(frame.image)

    def finish(self, end_s: float) -> list[Frame]:
        """End any open gap at this time. Returns the repeats that were still waiting."""
        if self._repeats and self._freeze_detector.never_changed and end_s - self.changed_s > ABRUPT_FREEZE_S:
            self._extend_gap(self._take_repeats()[0].time_s, end_s, FROZEN)
        return self._close_gap(end_s)

    def _close_gap(self, end_s: float) -> list[Frame]:
        if self.open_gap:
            self.gaps.append(replace(self.open_gap, end_s=end_s))
            self.open_gap = None
        return self._take_repeats()

    def _extend_gap(self, start_s: float, end_s: float, cause: str) -> None:
        self.open_gap = replace(self.open_gap or Gap(start_s, end_s, cause), end_s=end_s)

    def _take_repeats(self) -> list[Frame]:
        repeats, self._repeats = self._repeats, []
        return repeats
