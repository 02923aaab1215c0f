"""How two cameras' clocks relate."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

Cue = Literal["sound", "light", "motion", "a person", "none"]
MAX_DRIFT = 1e-4
"""Seconds a second. Cameras' crystals differ by less, and so drift apart by under 0.4 s an hour."""
ANCHOR_REACH_S = 5.0
"""An anchor is found from the seconds around it, so the clocks cannot have jumped within them."""


class Anchor(NamedTuple):
    """A moment that was found in both recordings."""

    left_s: float
    offset_s: float
    """The right camera's clock less the left's. It is negative if the right was started later."""
    error_s: float


@dataclass(frozen=True)
class Sync:
    """The offset changes evenly between anchors. With none, it is zero."""

    anchors: tuple[Anchor, ...] = ()
    cue: Cue = "none"
    frame_s: float = 0.04
    """The time between the right camera's frames."""
    note: str = ""
    """Why there are no anchors, if there are none."""

    def offset_at(self, left_s: float) -> float:
        if not self.anchors:
            return 0.0
        times, offsets, _ = np.transpose(self.anchors)
        return float(np.interp(left_s, times, offsets))

    def right_time(self, left_s: float) -> float:
        """The right camera's clock when the left's shows `left_s`."""
        return left_s + self.offset_at(left_s)

    def error_frames(self, left_s: float) -> float:
        """How far out `right_time` may be at this moment. It is infinite if nothing was found."""
        if not self.anchors:
            return np.inf
        times, offsets, errors = np.transpose(self.anchors)
        spans_s, changes_s = np.diff(times), np.diff(offsets)
        drift = np.median(changes_s / spans_s) if len(spans_s) else 0
        nearest_s = np.abs(times - left_s).min()
        if not times[0] < left_s < times[-1]:
            doubt_s = max(abs(drift), MAX_DRIFT) * nearest_s
        else:  # a change that the usual drift does not explain is a jump, and may lie anywhere between
            span = np.searchsorted(times, left_s) - 1
            usual = drift if len(spans_s) > 1 else np.clip(drift, -MAX_DRIFT, MAX_DRIFT)
            doubt_s = abs(changes_s[span] - usual * spans_s[span])
            doubt_s *= nearest_s / spans_s[span] if nearest_s <= ANCHOR_REACH_S else 1
        return float(np.interp(left_s, times, errors) + doubt_s) / self.frame_s

    def is_sure(self, left_s: float) -> bool:
        """Whether it is within a frame at this moment."""
        return self.error_frames(left_s) <= 1

    def summary(self, left_s: float) -> str:
        if not self.anchors:
            return f"The cameras could not be synchronised: {self.note or 'nothing was found in both'}."
        offset_s, error = self.offset_at(left_s), self.error_frames(left_s)
        within = "a frame" if error <= 1 else f"{np.ceil(error):.0f} frames"
        return (
            f"Synchronised by {self.cue}, to within {within}: the right camera is "
            f"{abs(offset_s):.3f} s {'behind' if offset_s < 0 else 'ahead'}."
        )
