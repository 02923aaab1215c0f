"""Tell a frozen picture from a still scene.

An encoder adds flicker to a frozen picture, and at a low bitrate it repeats a still scene exactly from one
key frame to the next. So repeats are a freeze at once only if the picture stopped abruptly. Otherwise they
must outlast the usual interval between key frames, at which a live camera shows fresh noise.
"""

from collections import deque
from statistics import median

import cv2
import numpy as np

from shoalwatch.imaging.visibility import CAPTION_ROWS, HEIGHT, WIDTH, downscale

FROZEN = "the picture is frozen"
ABRUPT_FREEZE_S, GRADUAL_FREEZE_S = 2.0, 12.0
FLICKER_LEVELS, QUIET_LEVELS = 10, 2
FRESH_NOISE_SHARE, ACTIVE_SHARE, QUIET_SHARE = 0.5, 0.3, 0.025
"""Shares of the picture's pixels that differ at all from the frame before."""
MAX_CLOCK_SHARE, CLOCK_LEVEL = 0.06, 140
EDGE = 4


class FreezeDetector:
    """Takes a stream's sampled RGB frames in order."""

    def __init__(self) -> None:
        self._last: np.ndarray | None = None
        self._reference: np.ndarray = np.empty(0, np.uint8)
        self._clock: np.ndarray = np.zeros((HEIGHT, WIDTH), np.uint8)
        self._changed_shares: deque[float] = deque(maxlen=5)
        self._repeats = self._quiet = self._exact = 0
        self._abrupt = self._frozen = False

    def is_repeat(self, image: np.ndarray) -> bool:
        """Whether it is the picture before, apart from an encoder's flicker and a burnt-in clock."""
        grey = cv2.cvtColor(downscale(image), cv2.COLOR_RGB2GRAY)
        last, self._last = self._last, grey
        if last is None:
            self._reference = grey
            return False
        step, moved = cv2.absdiff(grey, last), cv2.absdiff(grey, self._reference) > FLICKER_LEVELS
        clock = self._with_clock(step > FLICKER_LEVELS, np.maximum(grey, last))
        step[clock > 0], moved[clock > 0] = 0, False
        share = np.count_nonzero(step) / step.size
        quiet = share <= QUIET_SHARE and step.max() <= QUIET_LEVELS
        # An encoder takes a few frames to settle on a picture that has stopped.
        may_flicker = self._quiet >= self._repeats - self._quiet - 3
        fresh_noise = share > FRESH_NOISE_SHARE and not (self._abrupt and self._quiet > 2)
        if not moved.any() and (quiet or (may_flicker and not fresh_noise)):
            self._clock = clock
            self._repeats += 1
            self._quiet += int(quiet)
            self._exact += share == 0
            return True
        self._changed_shares.append(share)
        stopped_in_view = moved.any() and moved[EDGE:-EDGE, EDGE:-EDGE].sum() == moved.sum()
        self._abrupt = self._repeats == 0 and bool(
            stopped_in_view or (len(self._changed_shares) > 2 and median(self._changed_shares) > ACTIVE_SHARE)
        )
        self._reference, self._clock, self._frozen = grey, np.zeros_like(clock), False
        self._repeats = self._quiet = self._exact = 0
        return False

    def is_frozen(self, repeated_s: float) -> bool:
        """Whether the present run of repeats, which has lasted this long, is a freeze."""
        if self._abrupt and repeated_s > ABRUPT_FREEZE_S:
            self._frozen |= self._quiet >= 0.5 * self._repeats
        elif repeated_s > GRADUAL_FREEZE_S:
            self._frozen |= self._is_noiseless
        return self._frozen

    def stopped_abruptly(self, repeated_s: float) -> bool:
        """Whether the present run of repeats looks like a freeze, though it is too short to be sure."""
        return self._abrupt and repeated_s <= ABRUPT_FREEZE_S

    @property
    def never_changed(self) -> bool:
        """Whether the whole stream so far is one picture."""
        return not self._changed_shares and self._is_noiseless

    @property
    def _is_noiseless(self) -> bool:
        """Many repeats are exact, which a ticking clock would prevent by keeping the encoder busy."""
        mostly_quiet = self._quiet >= 0.6 * self._repeats
        return mostly_quiet and (self._exact >= 0.25 * self._repeats or bool(self._clock.any()))

    def _with_clock(self, changed: np.ndarray, levels: np.ndarray) -> np.ndarray:
        """The mask of the clock, widened by these changes if they may be its bright digits."""
        changed[CAPTION_ROWS:-CAPTION_ROWS] = False
        if not changed.any():
            return self._clock
        around = cv2.dilate(changed.astype(np.uint8), np.ones((7, 7), np.uint8))
        clock = self._clock | around
        is_clock = levels[around > 0].max() >= CLOCK_LEVEL and clock.mean() <= MAX_CLOCK_SHARE
        return clock if is_clock else self._clock
