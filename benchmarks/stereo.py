"""Score calibration and synchronisation.

python benchmarks/stereo.py eventmeasure    rigs fitted to half of each drop's lengths, on the other half
python benchmarks/stereo.py boards FOLDER   real chessboard pairs, each held out in turn
python benchmarks/stereo.py sync            simulated drops whose clocks are offset and drift
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DATA

from shoalwatch import Listener
from shoalwatch.formats.eventmeasure_tables import EventMeasureExport
from shoalwatch.simulation.stereo import write_stereo_clip
from shoalwatch.stereo.board import Board
from shoalwatch.stereo.board_fit import BoardFit
from shoalwatch.stereo.board_footage import BoardFootage
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.recovery import Measurements, recover_rig
from shoalwatch.stereo.synchronise import synchronise

CUES = {"sound": {"fish": 1}, "light": {"fish": 0, "sound": False, "flash_s": 6}, "motion": {"sound": False}}
DROPS, SECONDS, FPS, DRIFT = 8, 12, 30, 5e-4


def spread(errors):
    return f"median {np.median(errors):.3%}, 95th percentile {np.percentile(errors, 95):.2%}"


def eventmeasure():
    errors, rng = [], np.random.default_rng(0)
    for rows in EventMeasureExport(DATA / "stereo").measurements().values():
        shuffled = rng.permutation(rows)
        errors.append(Measurements(shuffled[1::2]).length_errors(recover_rig(shuffled[::2], (1920, 1080))))
    print(f"{len(errors)} drops, {sum(map(len, errors))} lengths: {spread(np.concatenate(errors))}")
    print(f"The worst drop: {spread(max(errors, key=np.median))}")


def boards(folder):
    footage = BoardFootage(Board(9, 6, 25), Listener())
    (pairs,) = footage.pairings(*(sorted(Path(folder).glob(f"{side}??.jpg")) for side in ("left", "right")))
    fit = BoardFit(footage.board, *footage.sizes.values())
    errors = [fit.errors(fit.rig(pairs[:n] + pairs[n + 1 :]), pair) for n, pair in enumerate(pairs)]
    squares, diagonals = zip(*errors, strict=True)
    print(f"{len(pairs)} pairs. Squares: {spread(np.concatenate(squares))}. Diagonals: {spread(diagonals)}")


def sync():
    rng, middle_s = np.random.default_rng(0), SECONDS / 2
    for cue, options in CUES.items():
        errors, sure, seconds = [], [], 0
        for seed in range(100, 100 + DROPS):
            scene = {"fish": 1 + seed % 5, "offset_s": rng.uniform(-4, 4), "drift": DRIFT} | options
            with tempfile.TemporaryDirectory() as folder:
                clip = write_stereo_clip(
                    folder, seconds=SECONDS, seed=seed, size=(480, 270), fps=FPS, **scene
                )
                started = time.process_time()
                found = synchronise(
                    Recording([clip.left]), Recording([clip.right]), clip.scene.rig, [middle_s]
                )
                seconds += time.process_time() - started
            errors.append(abs(found.right_time(middle_s) - clip.scene.right_time(middle_s)) * FPS)
            sure.append(found.is_sure(middle_s))
        within = np.array(errors) <= 1
        print(
            f"{cue}: {within.sum()} of {DROPS} within a frame (median {np.median(errors):.2f}, worst "
            f"{max(errors):.2f}); {sum(sure)} called sure, {(sure & ~within).sum()} of them wrongly; "
            f"{seconds / DROPS:.2f} s of CPU a drop"
        )


if __name__ == "__main__":
    {"eventmeasure": eventmeasure, "boards": boards, "sync": sync}[sys.argv[1]](*sys.argv[2:])
