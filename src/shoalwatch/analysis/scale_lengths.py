"""Outline each track in a few frames, so that one camera and a scale give lengths with any detector."""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from shoalwatch.analysis.length_frames import clearest_rows
from shoalwatch.core.detections import scaled
from shoalwatch.core.lengths import Proposal, View
from shoalwatch.core.masks import is_whole
from shoalwatch.imaging.body_axis import long_axis
from shoalwatch.models.outliner import shipped_outliner
from shoalwatch.results.corrections import Corrections
from shoalwatch.video.reader import FOR_CROPS
from shoalwatch.video.reread import reread_frames

FRAMES_TRIED = 5
NOT_WHOLE = "it is not whole in any frame"


def propose_one_camera(
    corrections: Corrections, rows: np.ndarray, report: Callable[[int, int], None]
) -> list[Proposal]:
    """One for the track of each row: of the frames in which it is longest, that with the middle length."""
    analysis, counted = corrections.base, corrections.counted_in_window()
    counted = counted[np.argsort(corrections["track"][counted], kind="stable")]
    tracks, tried = corrections["track"][counted], defaultdict[int, list[int]](list)
    for track in corrections["track"][rows].tolist():
        own = counted[slice(*np.searchsorted(tracks, [track, track + 1]))]
        for row in clearest_rows(corrections, own, FRAMES_TRIED).tolist():
            tried[int(corrections["sample"][row])].append(row)
    found = defaultdict[int, list[tuple[float, Proposal]]](list)
    frames = reread_frames(analysis.deployment.parts, analysis.samples, sorted(tried), FOR_CROPS)
    for done, (sample, frame) in enumerate(frames, 1):
        for row, anchor in zip(tried[sample], corrections.anchors(np.array(tried[sample])), strict=True):
            box = scaled(corrections["box"][row], frame.size, frame.scaled_size)
            outline = scaled(shipped_outliner().outline(frame.image, box), frame.scaled_size, frame.size)
            if is_whole(outline, frame.size):
                (x1, y1), (x2, y2) = long_axis(outline).round(2).tolist()
                view = View(
                    time_s=anchor[0],
                    footage=analysis.deployment.parts[analysis.samples["part"][sample]].fingerprint,
                    frame=int(analysis.samples["frame"][sample]),
                    size=frame.size,
                    ends=((x1, y1), (x2, y2)),
                )
                found[corrections["track"][row]].append(
                    (math.dist(*view.ends), Proposal(fish=anchor, left=view))
                )
        report(done, len(tried))
    return [
        sorted(outlined, key=lambda each: each[0])[len(outlined) // 2][1]
        if (outlined := found[track])
        else Proposal(fish=anchor, notes=(NOT_WHOLE,))
        for track, anchor in zip(corrections["track"][rows].tolist(), corrections.anchors(rows), strict=True)
    ]
