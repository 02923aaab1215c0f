"""Find how two cameras' clocks relate: by sound if both heard the same, and otherwise by light or motion."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.stereo.offset_search import PictureSearch, SoundSearch
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.rig import Rig
from shoalwatch.stereo.sync import ANCHOR_REACH_S, Anchor, Sync

TASK = "Synchronising the cameras"
SOUND_EVERY_S = 300
PICTURES_APART_S = 20
"""Pictures are slow to decode, so they are not compared again this near to an anchor."""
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
    sound, pictures = SoundSearch(left, right), PictureSearch(left, right, rig)
    sync = Sync(frame_s=1 / right.fps)
    if first := sound.first(places):
        sync = _followed(replace(sync, anchors=(first,), cue="sound"), [*times_s, *spread], sound.near)
        sync = _jumps_located(sync, sound.near)
    elif seen := pictures.first(places):
        sync = replace(sync, anchors=(seen[0],), cue=seen[1])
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
