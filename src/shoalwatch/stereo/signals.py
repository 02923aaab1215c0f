"""What both cameras record alike, as signals that can be correlated: sound, light and motion."""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from shoalwatch.core.frame import max_area
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.rectification import RectifiedView
from shoalwatch.stereo.rig import Rig, Side
from shoalwatch.video.sound import read_sound

SOUND_RATE, LOUDNESS_RATE = 16_000, 200
SETTLING_S = 1.0
"""Each camera beeps and sets its exposure as it starts, which would match at no offset."""
SMALL = max_area(256 * 144)
BANDS = 48
MIN_FLASH = 1.0
"""In grey levels from one frame to the next. Compression alone changes a band by less."""


class Signal:
    """Samples x channels at a steady rate on one camera's clock. No footage is decoded twice."""

    def __init__(self, recording: Recording, rate: float, slow_s: float) -> None:
        """Changes that are slower than `slow_s` are taken out."""
        self.recording, self.rate, self.slow_s = recording, rate, slow_s
        self._seconds: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def between(self, start_s: float, samples: int) -> np.ndarray:
        """The changes from `start_s` on. They are zero where nothing was recorded."""
        grid = start_s + np.arange(samples) / self.rate
        times, values = self._known(math.floor(grid[0]), math.floor(grid[-1]) + 1)
        if len(times) < 2:
            return np.zeros((samples, 1), np.float32)
        even = np.column_stack([np.interp(grid, times, channel) for channel in values.T])
        even -= gaussian_filter1d(even, self.slow_s * self.rate, axis=0, mode="nearest")
        even[(grid < times[0]) | (grid > times[-1])] = 0
        return even.astype(np.float32)

    def _known(self, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
        seconds = range(max(first, 0), min(last, math.ceil(self.recording.duration_s)))
        settled_s = min(SETTLING_S, self.recording.duration_s / 20)
        missing = np.array([second for second in seconds if second not in self._seconds])
        for run in np.split(missing, np.flatnonzero(np.diff(missing) > 1) + 1) if len(missing) else ():
            times, values = self._read(run[0], run[-1] + 1)
            for second in run:
                within = slice(*np.searchsorted(times, (max(second, settled_s), second + 1)))
                self._seconds[second] = times[within], values[within]
        parts = [self._seconds[second] for second in seconds if len(self._seconds[second][0])]
        if not parts:
            return np.empty(0), np.empty((0, 1))
        return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])

    def _read(self, start_s: float, end_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Rising times, and the values at them."""
        raise NotImplementedError


class Loudness(Signal):
    """Of the higher tones, in which claps, knocks and snapping shrimp are sharpest."""

    def __init__(self, recording: Recording) -> None:
        super().__init__(recording, LOUDNESS_RATE, slow_s=0.03)

    def _read(self, start_s: float, end_s: float) -> tuple[np.ndarray, np.ndarray]:
        sound = np.zeros(round((end_s - start_s) * SOUND_RATE), np.float32)
        for path, first_s in self.recording.files_between(start_s, end_s):
            sound += read_sound(path, start_s - first_s, end_s - first_s, SOUND_RATE)
        power = (np.diff(sound, prepend=sound[0]) ** 2).reshape(-1, SOUND_RATE // LOUDNESS_RATE).mean(1)
        times = start_s + (np.arange(len(power)) + 0.5) / LOUDNESS_RATE
        floor = 0.1 * np.median(power) + 1e-10
        return times, np.log(power[:, None] + floor)


class RowProfile(Signal):
    """The brightness and the texture of each band of rectified rows.

    A fish lies on the same rows in both views, whatever its range, so these change alike. So does a flash.
    """

    def __init__(
        self, recording: Recording, rig: Rig | None, side: Side, rate: float, key_frames: bool
    ) -> None:
        super().__init__(recording, rate, slow_s=3 if key_frames else 0.4)
        self._view, self._key_frames = rig and RectifiedView(rig, side, 256), key_frames

    def _read(self, start_s: float, end_s: float) -> tuple[np.ndarray, np.ndarray]:
        times, profiles = [], []
        rate = self.rate if self._key_frames else None
        for frame in self.recording.frames(start_s, end_s, SMALL, rate, self._key_frames):
            grey = cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY).astype(np.float32)
            planes = np.dstack([grey, np.abs(cv2.Sobel(grey, -1, 0, 1, scale=0.25))])
            planes = self._view.of(planes) if self._view else planes
            times.append(frame.time_s)
            profiles.append(cv2.resize(planes, (1, BANDS), interpolation=cv2.INTER_AREA).ravel())
        return np.array(times), np.reshape(profiles, (-1, 2 * BANDS))


def sudden_changes(profile: np.ndarray) -> np.ndarray:
    """What is left of a `RowProfile` when only flashes and flicker are kept."""
    steps = np.diff(profile[:, ::2], axis=0, prepend=profile[:1, ::2])
    return steps - steps.clip(-MIN_FLASH, MIN_FLASH)
