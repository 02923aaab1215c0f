"""Lay a person's corrections over the synchronisation that was found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shoalwatch.stereo.sync import Anchor, Sync

SAME_PLACE_S = 5.0
"""A later correction replaces an earlier one that is as near as this."""
MAX_ADJUSTMENT_S = 0.5
"""A correction that is larger shows that what was found is wrong, drift and all."""


def corrected_sync(found: Sync, moments: Sequence[tuple[float, float]]) -> Sync:
    """`moments` are times on the left and the right clock that a person matched, the latest last."""
    offsets: dict[float, float] = {}
    for left_s, right_s in moments:
        offsets = {time_s: each for time_s, each in offsets.items() if abs(time_s - left_s) > SAME_PLACE_S}
        offsets[left_s] = right_s - left_s
    if not offsets:
        return found
    times_s = sorted(offsets)
    changes_s = np.array([offsets[time_s] - found.offset_at(time_s) for time_s in times_s])
    if found.anchors:  # a person picks whole frames, and what was found may be finer
        changes_s[np.abs(changes_s) <= found.frame_s / 2] = 0
    anchors = [
        Anchor(time_s, found.offset_at(time_s) + float(change_s), found.frame_s / 2)
        for time_s, change_s in zip(times_s, changes_s, strict=True)
    ]
    if np.abs(changes_s).max() <= MAX_ADJUSTMENT_S:
        anchors += [
            each._replace(offset_s=each.offset_s + float(np.interp(each.left_s, times_s, changes_s)))
            for each in found.anchors
            if np.abs(np.subtract(times_s, each.left_s)).min() > SAME_PLACE_S
        ]
    return replace(found, anchors=tuple(sorted(anchors)), cue="a person", note="")
