"""Run in the peers' environment: HOTA and IDF1 of FOLDER/tracker/data/clip.txt, by TrackEval.

Usage: peer_trackeval.py FOLDER FRAMES. With FOLDER/boxes.txt, ByteTrack makes the tracks first.
"""

import contextlib
import io
import sys
from pathlib import Path

import numpy as np
import trackeval


def bytetrack(boxes, frames):
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers import BYTETracker
    from ultralytics.utils import YAML, IterableSimpleNamespace
    from ultralytics.utils.checks import check_yaml

    tracker = BYTETracker(IterableSimpleNamespace(**YAML.load(check_yaml("bytetrack.yaml"))))
    for frame in range(1, frames + 1):
        rows = boxes[boxes[:, 0] == frame]
        found = Boxes(
            np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6], np.zeros(len(rows))], (1, 1)
        )
        for left, top, right, bottom, track, *_ in tracker.update(found):
            yield frame, track, left, top, right - left, bottom - top, 1


folder, frames = Path(sys.argv[1]), int(sys.argv[2])
if (folder / "boxes.txt").exists():
    tracks = list(bytetrack(np.loadtxt(folder / "boxes.txt", delimiter=","), frames))
    np.savetxt(folder / "tracker" / "data" / "clip.txt", tracks, "%g", ",")
with contextlib.redirect_stdout(io.StringIO()):
    places = {"GT_FOLDER": str(folder), "TRACKERS_FOLDER": str(folder), "TRACKERS_TO_EVAL": ["tracker"]}
    dataset = trackeval.datasets.MotChallenge2DBox(
        {**places, "SEQ_INFO": {"clip": frames}, "SKIP_SPLIT_FOL": True, "DO_PREPROC": False}
    )
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("tracker", "clip"), "pedestrian")
    hota, identity = (
        metric().eval_sequence(data) for metric in (trackeval.metrics.HOTA, trackeval.metrics.Identity)
    )
print(100 * hota["HOTA"].mean(), 100 * identity["IDF1"])
