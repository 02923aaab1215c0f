"""Search two recordings for the offset at one place: in their sound, or in their pictures."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shoalwatch.stereo.correlation import Peak, best_peak, correlate
from shoalwatch.stereo.motion_sync import MotionSync
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.rig import Rig
from shoalwatch.stereo.signals import Loudness, RowProfile, Signal, sudden_changes
from shoalwatch.stereo.sync import Anchor, Cue

SOUND_SEARCHES_S = (4, 40), (20, 120), (120, 600)
"""Ever longer stretches of the left camera's sound, and ever larger offsets at which to look for them."""
KEY_FRAME_SEARCHES_S = (30, 40), (60, 300)
PICTURES_S = 4
MIN_LEAD = 1.5
"""A peak must be this many times as high as any other."""
MIN_SOUND_SIGMAS, MIN_FLASH_SCORE, MIN_PROFILE_SCORE = 6, 0.4, 0.35
EVENT_S = 0.15
ROUGH_ERROR_S = 0.2
"""A fish that turns changes sooner in one view than in the other, so row profiles agree only so well."""


def shared_window(
    left: Recording, right: Recording, time_s: float, length_s: float, offset_s: float
) -> tuple[float, float]:
    """The stretch nearest to this time that both cameras recorded, at this offset."""
    last_s = min(left.duration_s, right.duration_s - offset_s)
    start_s = max(min(time_s - length_s / 2, last_s - length_s), -offset_s, 0)
    return start_s, min(start_s + length_s, last_s)


class _Stretch(NamedTuple):
    """A template from the left camera's signal, and the part of the right's in which it is looked for."""

    template: np.ndarray
    signal: np.ndarray
    start_s: float
    first_offset_s: float
    rate: float

    @classmethod
    def of(
        cls, left: Signal, right: Signal, time_s: float, length_s: float, expected_s: float, radius_s: float
    ) -> "_Stretch | None":
        start_s, end_s = shared_window(left.recording, right.recording, time_s, length_s, expected_s)
        samples, radius = round((end_s - start_s) * left.rate), round(radius_s * left.rate)
        if samples < 10 or not (template := left.between(start_s, samples)).any():
            return None
        first_offset_s = expected_s - radius / left.rate
        signal = right.between(start_s + first_offset_s, samples + 2 * radius)
        return cls(template, signal, start_s, first_offset_s, left.rate) if signal.any() else None

    def peak(self) -> Peak:
        return best_peak(correlate(self.template, self.signal), max(round(0.05 * self.rate), 2))

    def agreement(self, peak: Peak) -> np.ndarray:
        """What each of the template's samples adds to the peak."""
        return (self.template * self.signal[round(peak.lag) :][: len(self.template)]).sum(1)

    def anchor(self, peak: Peak, error_s: float) -> Anchor:
        """It is placed where the evidence is."""
        sample = np.average(np.arange(len(self.template)), weights=self.agreement(peak).clip(1e-9) ** 2)
        return Anchor(
            float(self.start_s + sample / self.rate), self.first_offset_s + peak.lag / self.rate, error_s
        )


class SoundSearch:
    def __init__(self, left: Recording, right: Recording) -> None:
        self._signals = Loudness(left), Loudness(right)

    def first(self, places: list[float]) -> Anchor | None:
        """Any knock is like any other, so one alone is trusted only if the widest search finds no rival."""
        searches = [(time_s, *search, False) for search in SOUND_SEARCHES_S for time_s in places]
        searches += [(time_s, *SOUND_SEARCHES_S[-1], True) for time_s in places]
        found = (
            self._match(time_s, length_s, 0, radius_s, single)
            for time_s, length_s, radius_s, single in searches
        )
        return next(filter(None, found), None)

    def near(self, time_s: float, expected_s: float) -> Anchor | None:
        return self._match(time_s, 4, expected_s, 5) or self._match(time_s, 20, expected_s, 20)

    def _match(
        self, time_s: float, length_s: float, expected_s: float, radius_s: float, single: bool = False
    ) -> Anchor | None:
        if not (stretch := _Stretch.of(*self._signals, time_s, length_s, expected_s, radius_s)):
            return None
        peak = stretch.peak()
        if peak.score < max(MIN_SOUND_SIGMAS / np.sqrt(len(stretch.template)), MIN_LEAD * peak.rival):
            return None
        from_loudest = np.abs(np.arange(len(stretch.template)) - stretch.agreement(peak).argmax())
        rest = stretch._replace(template=stretch.template * (from_loudest > EVENT_S * stretch.rate)[:, None])
        return (
            stretch.anchor(peak, 1 / stretch.rate) if single or abs(rest.peak().lag - peak.lag) < 3 else None
        )


class PictureSearch:
    def __init__(self, left: Recording, right: Recording, rig: Rig | None) -> None:
        def profiles(rate: float, key_frames: bool) -> tuple[Signal, Signal]:
            return RowProfile(left, rig, "left", rate, key_frames), RowProfile(
                right, rig, "right", rate, key_frames
            )

        self._frames, self._key_frames = profiles(min(left.fps, right.fps), False), profiles(4, True)
        self._recordings, self._frame_s = (left, right), 1 / right.fps
        self._motion = rig and MotionSync(left, right, rig)

    def first(self, places: list[float]) -> tuple[Anchor, Cue] | None:
        """The first match that is good to about a frame, or else the best."""
        matches = []
        for search in self._searches(places):
            if match := self._match(*search):
                matches.append(match)
                if match[0].error_s <= 2 * self._frame_s or not self._motion:
                    break
        return min(matches, key=lambda match: match[0].error_s, default=None)

    def near(self, time_s: float, expected_s: float) -> Anchor | None:
        match = self._match(time_s, PICTURES_S, expected_s, 2)
        return match[0] if match else None

    def _searches(self, places: list[float]) -> Iterator[tuple[float, float, float, float]]:
        """The cheapest first. Key frames only suggest where to look."""
        yield places[0], PICTURES_S, 0, 2
        for length_s, radius_s in KEY_FRAME_SEARCHES_S:
            for time_s in places[:2]:
                stretch = _Stretch.of(*self._key_frames, time_s, length_s, 0, radius_s)
                if stretch and (peak := stretch.peak()).score > MIN_PROFILE_SCORE / 2:
                    yield time_s, PICTURES_S, stretch.anchor(peak, 1).offset_s, 2
        for time_s in places[:2]:
            yield time_s, 2 * PICTURES_S, 0, 30
        yield 0, 60, 0, 60  # where a torch is flashed on deck

    def _match(
        self, time_s: float, length_s: float, expected_s: float, radius_s: float
    ) -> tuple[Anchor, Cue] | None:
        if not (stretch := _Stretch.of(*self._frames, time_s, length_s, expected_s, radius_s)):
            return None
        flashes = stretch._replace(
            template=sudden_changes(stretch.template), signal=sudden_changes(stretch.signal)
        )
        peak = flashes.peak()
        gain = flashes.agreement(peak).sum() / (
            (flashes.template**2).sum() + 1e-9
        )  # both are about as bright
        if peak.score > max(MIN_FLASH_SCORE, MIN_LEAD * peak.rival, 3 * peak.shoulder) and 0.2 < gain < 5:
            return flashes.anchor(peak, 0.6 * self._frame_s), "light"
        peak = stretch.peak()
        if peak.score > max(MIN_PROFILE_SCORE, MIN_LEAD * peak.rival):
            return self._refined(stretch.anchor(peak, ROUGH_ERROR_S), time_s), "motion"
        return None

    def _refined(self, anchor: Anchor, time_s: float) -> Anchor:
        for length_s in PICTURES_S, 3 * PICTURES_S:
            if self._motion and anchor.error_s > 0.75 * self._frame_s:
                window = shared_window(*self._recordings, time_s, length_s, anchor.offset_s)
                if (fine := self._motion.refine(*window, anchor.offset_s)) and fine.error_s < anchor.error_s:
                    anchor = fine
        return anchor
