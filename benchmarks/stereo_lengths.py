"""Stereo lengths with no clicks on simulated drops."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import print_header, print_row

import shoalwatch
from shoalwatch.core.detections import iou
from shoalwatch.results.lengths import load_sync
from shoalwatch.results.loading import load_reviewed, open_corrections
from shoalwatch.results.record import open_record
from shoalwatch.simulation.stereo import write_stereo_clip

SAME_FISH_IOU = 0.3


def errors(clip, results):
    """For each fish of the MaxN frame, its relative error; NaN if it has no length that is used."""
    with open_record(results) as record:
        (name,) = record.statuses()
        lengths, sync = load_reviewed(record, name).lengths, load_sync(record, open_corrections(record, name))
    found = []
    for fish in lengths:
        time_s, *box = fish.fish
        overlaps = np.nan_to_num(iou(np.array([box]), clip.scene.boxes(time_s))[0])
        used = fish.length_mm and not fish.doubts
        true_mm = clip.scene.lengths_mm[overlaps.argmax()] if overlaps.max() >= SAME_FISH_IOU else 1e-9
        found.append(fish.length_mm / true_mm - 1 if used else np.nan)
    time_s = lengths[0].fish[0]
    return found, abs(sync.right_time(time_s) - clip.scene.right_time(time_s)) / sync.frame_s


def accuracy(folder, seeds, detector):
    found, sync_errors = [], []
    for seed in seeds:
        rng, drop = np.random.default_rng(seed), folder / f"drop{seed}"
        fish, offset_s = int(rng.integers(2, 9)), rng.uniform(-1, 1)
        clip = write_stereo_clip(drop, fish, 5, seed=seed, offset_s=offset_s, drift=5e-5)
        results = folder / f"results{seed}"
        shoalwatch.analyse(drop, results, overwrite=True, calibration=clip.rig, detector=detector)
        own, sync_error = errors(clip, results)
        found, sync_errors = found + own, [*sync_errors, sync_error]
    used = 100 * np.array(found)[~np.isnan(found)]
    print_header(
        "MaxN fish", "Measured, %", "Median error, %", "90th percentile, %", "Bias, %", "Worst sync, frames"
    )
    spread = np.percentile(abs(used), [50, 90]).tolist()
    print_row(len(found), 100 * len(used) / len(found), *spread, np.median(used), max(sync_errors))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drops", type=int, default=4)
    parser.add_argument("--detector", default="general")
    parser.add_argument("--folder", type=Path, help="keep the footage and the results here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.folder or Path(temporary)
        accuracy(folder, range(100, 100 + options.drops), options.detector)


if __name__ == "__main__":
    main()
