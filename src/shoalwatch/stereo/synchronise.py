"""Find how two cameras' clocks relate: by sound if both heard the same, and otherwise by light or motion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.stereo.correlation import best_peak, correlate
from shoalwatch.stereo.motion_sync import MotionSync
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.rig import Rig
from shoalwatch.stereo.signals import Loudness, RowProfile, Signal, sudden_changes
from shoalwatch.stereo.sync import ANCHOR_REACH_S, Anchor, Cue, Sync

TASK = "Synchronising the cameras"
SOUND_SEARCHES_S = (4, 40), (20, 120), (120, 600)
"""Ever longer stretches of the left camera's sound, and ever larger offsets at which to look for them."""
SOUND_EVERY_S = 300
PICTURES_S, PICTURES_APART_S = 4, 20
"""Pictures are dear to decode, so they are compared in short stretches, and not twice in one place."""
KEY_FRAME_SEARCHES_S = (30, 40), (60, 300)
MIN_SOUND_SCORE, MIN_PICTURE_SCORE = 0.2, 0.35
ROUGH_ERROR_S = 0.2
"""A fish that turns changes sooner in one view than in the other, so row profiles agree only so well."""
MAX_EXTRA_ANCHORS = 30


def synchronise(
    left: Recording,
    right: Recording,
    rig: Rig | None = None,
    times_s: Sequence[float] = (),
    listener: Listener = SILENT,
) -> Sync:
    """`times_s` are the moments on the left clock at which it matters. Motion needs the rig to be exact."""
    listener.advance(TASK, 0, 1)
    spread = np.linspace(0, left.duration_s, max(int(left.duration_s / SOUND_EVERY_S), 2) + 2).tolist()
    times_s = list(times_s) or [left.duration_s / 2]
    places = [*times_s[:2], 0.0, *spread[1:-1][:: len(spread) // 3]]
    sound, pictures = _SoundSearch(left, right), _PictureSearch(left, right, rig)
    sync = Sync(frame_s=1 / right.fps)
    if first := sound.first(places):
        sync = _followed(replace(sync, anchors=(first,), cue="sound"), [*times_s, *spread], sound.near)
        sync = _jumps_located(sync, sound.near)
    elif first := pictures.first(places):
        sync = replace(sync, anchors=(first,), cue=pictures.cue)
    else:
        note = "no sound, flash or moving fish was found in both. Check that they are of the same drop"
        sync = replace(sync, note=note)
    for done, time_s in enumerate(_outwards(times_s, sync)):
        listener.advance(TASK, done + 1, len(times_s) + 1)
        by_pictures = sync.cue != "sound" and _distance(sync, time_s) > PICTURES_APART_S
        if by_pictures or not sync.is_sure(time_s):
            sync = _followed(sync, [time_s], pictures.near)
    listener.advance(TASK, 1, 1)
    return sync


Search = Callable[[float, float], Anchor | None]
"""From a time on the left clock and the offset that is expected there, to what is found."""


def _distance(sync: Sync, time_s: float) -> float:
    return min(abs(anchor.left_s - time_s) for anchor in sync.anchors)


def _outwards(times_s: Sequence[float], sync: Sync) -> list[float]:
    return sorted(times_s, key=lambda time_s: _distance(sync, time_s)) if sync.anchors else []


def _followed(sync: Sync, times_s: Sequence[float], search: Search) -> Sync:
    """With an anchor at each of these times that has none, if one can be found."""
    for time_s in _outwards(times_s, sync):
        if _distance(sync, time_s) < ANCHOR_REACH_S / 2:
            continue
        found = search(time_s, sync.offset_at(time_s))
        if found and found.error_s / sync.frame_s <= max(sync.error_frames(found.left_s), 1):
            others = [anchor for anchor in sync.anchors if abs(anchor.left_s - found.left_s) > 1]
            sync = replace(sync, anchors=tuple(sorted([*others, found])))
    return sync


def _jumps_located(sync: Sync, search: Search) -> Sync:
    """A camera can lose frames between its files. Halving the span narrows down where."""
    tried: set[float] = set()
    while len(tried) < MAX_EXTRA_ANCHORS:
        middles = {(first.left_s + second.left_s) / 2 for first, second in pairwise(sync.anchors)}
        if not (unsure := [time_s for time_s in sorted(middles - tried) if not sync.is_sure(time_s)]):
            break
        tried.add(unsure[0])
        sync = _followed(sync, unsure[:1], search)
    return sync


class _Pair:
    """One signal from both cameras."""

    def __init__(self, left: Signal, right: Signal) -> None:
        self.left, self.right = left, right

    def window(self, time_s: float, length_s: float, offset_s: float = 0) -> tuple[float, float]:
        """The stretch nearest to this time that both cameras recorded, at this offset."""
        first_s = max(0, -offset_s)
        last_s = min(self.left.recording.duration_s, self.right.recording.duration_s - offset_s)
        start_s = max(min(time_s - length_s / 2, last_s - length_s), first_s)
        return start_s, min(start_s + length_s, last_s)

    def match(
        self,
        window: tuple[float, float],
        expected_s: float,
        radius_s: float,
        min_score: float,
        sudden: bool = False,
    ) -> Anchor | None:
        """Where a stretch of the left signal lies in the right, if one place stands out."""
        (start_s, end_s), rate = window, self.left.rate
        samples, radius = round((end_s - start_s) * rate), round(radius_s * rate)
        if samples < 10 or not (template := self.left.between(start_s, samples)).any():
            return None
        signal = self.right.between(start_s + expected_s - radius / rate, samples + 2 * radius)
        if sudden:
            template, signal = sudden_changes(template), sudden_changes(signal)
        if not (template.any() and signal.any()):
            return None
        scores = correlate(template, signal)
        peak = best_peak(scores, max(round(0.05 * rate), 2))
        shoulders = scores.take([round(peak.lag) - 2, round(peak.lag) + 2], mode="clip")
        if not peak.stands_out(min_score) or (sudden and shoulders.max() > peak.score / 3):
            return None
        energy = (template**2).sum(1)
        when_s = start_s + float(np.average(np.arange(samples), weights=energy)) / rate
        return Anchor(when_s, expected_s + (peak.lag - radius) / rate, 1 / rate)


class _SoundSearch:
    def __init__(self, left: Recording, right: Recording) -> None:
        self._pair = _Pair(Loudness(left), Loudness(right))

    def first(self, places: list[float]) -> Anchor | None:
        for length_s, radius_s in SOUND_SEARCHES_S:
            for time_s in places:
                if found := self._match(time_s, length_s, 0, radius_s):
                    return found
        return None

    def near(self, time_s: float, expected_s: float) -> Anchor | None:
        return self._match(time_s, 4, expected_s, 5) or self._match(time_s, 20, expected_s, 20)

    def _match(self, time_s: float, length_s: float, expected_s: float, radius_s: float) -> Anchor | None:
        window = self._pair.window(time_s, length_s, expected_s)
        return self._pair.match(window, expected_s, radius_s, MIN_SOUND_SCORE)


class _PictureSearch:
    def __init__(self, left: Recording, right: Recording, rig: Rig | None) -> None:
        def pair(rate: float, key_frames: bool) -> _Pair:
            return _Pair(
                RowProfile(left, rig, "left", rate, key_frames),
                RowProfile(right, rig, "right", rate, key_frames),
            )

        self._frames, self._key_frames = pair(min(left.fps, right.fps), False), pair(4, True)
        self._motion = rig and MotionSync(left, right, rig)
        self._frame_s = 1 / right.fps
        self.cue: Cue = "none"

    def first(self, places: list[float]) -> Anchor | None:
        for time_s, length_s, expected_s, radius_s in self._searches(places):
            if found := self._match(time_s, length_s, expected_s, radius_s):
                return found
        return None

    def near(self, time_s: float, expected_s: float) -> Anchor | None:
        return self._match(time_s, PICTURES_S, expected_s, 2)

    def _searches(self, places: list[float]) -> Iterator[tuple[float, float, float, float]]:
        """The cheapest first. Key frames are searched only for the rough offset."""
        yield places[0], PICTURES_S, 0, 2
        for length_s, radius_s in KEY_FRAME_SEARCHES_S:
            for time_s in places[:2]:
                window = self._key_frames.window(time_s, length_s)
                if rough := self._key_frames.match(window, 0, radius_s, MIN_PICTURE_SCORE):
                    yield time_s, PICTURES_S, rough.offset_s, 2
        for time_s in places[:2]:
            yield time_s, 2 * PICTURES_S, 0, 30
        yield 0, 60, 0, 60  # where a torch is flashed on deck

    def _match(self, time_s: float, length_s: float, expected_s: float, radius_s: float) -> Anchor | None:
        window = self._frames.window(time_s, length_s, expected_s)
        if flash := self._frames.match(window, expected_s, radius_s, 0.5, sudden=True):
            self.cue = "light"
            return flash._replace(error_s=0.6 * self._frame_s)
        if not (rough := self._frames.match(window, expected_s, radius_s, MIN_PICTURE_SCORE)):
            return None
        self.cue, best = "motion", rough._replace(error_s=ROUGH_ERROR_S)
        for length_s in (PICTURES_S, 3 * PICTURES_S) if self._motion else ():
            window = self._frames.window(time_s, length_s, best.offset_s)
            if self._motion and (fine := self._motion.refine(*window, best.offset_s)):
                best = min(best, fine, key=lambda anchor: anchor.error_s)
            if best.error_s < 0.75 * self._frame_s:
                break
        return best
