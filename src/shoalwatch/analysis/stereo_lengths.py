"""Propose a snout and a tail for fish of a MaxN frame, from the nearby frames that show each best.

Both cameras are decoded only around those frames.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shoalwatch.analysis.length_frames import clearest_rows
from shoalwatch.analysis.stereo_pair import StereoPair
from shoalwatch.core.detections import centres
from shoalwatch.core.lengths import Proposal
from shoalwatch.measures.lengths import measurement_doubts
from shoalwatch.models.outliner import shipped_outliner
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.lengths import NEARBY_S
from shoalwatch.stereo.fish import FishEnds, UnmeasurableError, find_ends
from shoalwatch.stereo.recording import full_size
from shoalwatch.stereo.sync import Sync
from shoalwatch.video.reread import reread_frames

FRAMES_TRIED, FRAMES_COMPARED = 6, 3
MAX_ANGLE_DEG, MAX_BEND = 45, 0.1
AGREEMENT = 0.08
"""Two frames agree if their lengths differ by less than this share."""
NO_FRAME = "the right camera has no picture of that moment"


class _Attempt(NamedTuple):
    row: int
    right_time_s: float
    ends: FishEnds

    @property
    def length_mm(self) -> float:
        return self.ends.measurement.length_mm

    @property
    def cost(self) -> float:
        """Low for a fish that is straight and side-on, and whose ends the two views agree on."""
        measurement = self.ends.measurement
        gap = measurement.rms_mm / (measurement.length_mm or 1)
        return (measurement.angle_deg / MAX_ANGLE_DEG) ** 2 + (self.ends.bend / MAX_BEND) ** 2 + gap / 0.025


def propose_stereo(
    corrections: Corrections,
    rows: np.ndarray,
    pair: StereoPair,
    sync: Sync,
    report: Callable[[int, int], None],
) -> list[Proposal]:
    """One for the fish of each row. `report` hears how many frames are done, and of how many."""
    assert pair.rig
    analysis, tried = corrections.base, defaultdict[int, list[tuple[int, int]]](list)
    for fish in rows.tolist():
        for row in clearest_rows(corrections, _nearby_rows(corrections, fish), FRAMES_TRIED).tolist():
            tried[int(corrections["sample"][row])].append((fish, row))
    samples = sorted(tried)
    left_frames = reread_frames(analysis.deployment.parts, analysis.samples, samples, full_size)
    right_times_s = [sync.right_time(corrections.times[sample]) for sample in samples]
    attempts, failures = defaultdict[int, list[_Attempt]](list), defaultdict[int, Counter[str]](Counter)
    moments = zip(left_frames, pair.right.frames_at(right_times_s), right_times_s, strict=True)
    for done, ((sample, left), right, right_time_s) in enumerate(moments, 1):
        for fish, row in tried[sample]:
            try:
                if not right:
                    raise UnmeasurableError(NO_FRAME)
                moved_px = _velocity(corrections, row) * (right.time_s - right_time_s)
                images, box = (left.image, right.image), corrections["box"][row]
                ends = find_ends(pair.rig, shipped_outliner(), images, box, moved_px)
                attempts[fish].append(_Attempt(row, right.time_s, ends))
            except UnmeasurableError as error:
                failures[fish][str(error)] += 1
        report(done, len(samples))
    return [
        _best_proposal(corrections, attempts[fish], pair, sync)
        if attempts[fish]
        else _failed_proposal(corrections, fish, sync, failures[fish].most_common(1)[0][0])
        for fish in rows.tolist()
    ]


def _failed_proposal(corrections: Corrections, row: int, sync: Sync, cause: str) -> Proposal:
    (anchor,) = corrections.anchors(np.array([row]))
    return Proposal(fish=anchor, offset_s=sync.offset_at(anchor[0]), notes=(cause,))


def _best_proposal(
    corrections: Corrections, attempts: list[_Attempt], pair: StereoPair, sync: Sync
) -> Proposal:
    """Of the best few frames, the one with the middle length: a single wrong outline is outvoted."""
    ranked = sorted(attempts, key=lambda each: (bool(measurement_doubts(each.ends.measurement)), each.cost))
    compared = ranked[: FRAMES_COMPARED if len(ranked) >= FRAMES_COMPARED else 1]
    best = sorted(compared, key=lambda each: each.length_mm)[len(compared) // 2]
    agreeing = sum(abs(each.length_mm - best.length_mm) < AGREEMENT * best.length_mm for each in attempts)
    doubts = {
        f"it is turned by more than {MAX_ANGLE_DEG} degrees": best.ends.measurement.angle_deg > MAX_ANGLE_DEG,
        "it is bent": best.ends.bend > MAX_BEND,
        "no other frame gives the same length": agreeing < 2,
    }
    (anchor,) = corrections.anchors(np.array([best.row]))
    return Proposal(
        fish=anchor,
        left=pair.view("left", anchor[0], best.ends.left),
        right=pair.view("right", best.right_time_s, best.ends.right),
        offset_s=sync.offset_at(anchor[0]),
        notes=tuple(doubt for doubt, holds in doubts.items() if holds),
    )


def _nearby_rows(corrections: Corrections, row: int, within_s: float = NEARBY_S) -> np.ndarray:
    """The counted boxes of the same fish, in order of time."""
    rows = corrections.whole_tracks(np.array([row]))
    samples, window = corrections["sample"][rows], corrections.window
    near = np.abs(corrections.times[samples] - corrections.times[corrections["sample"][row]]) <= within_s
    rows = rows[near & corrections.counted(rows) & (samples >= window.start) & (samples < window.stop)]
    return rows[np.argsort(corrections["sample"][rows])]


def _velocity(corrections: Corrections, row: int) -> np.ndarray:
    """In pixels a second."""
    rows = _nearby_rows(corrections, row, within_s=0.3)[[0, -1]]
    first, last = centres(corrections["box"][rows])
    first_s, last_s = corrections.times[corrections["sample"][rows]]
    return (last - first) / (last_s - first_s or 1)
