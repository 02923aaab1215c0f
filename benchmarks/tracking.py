"""HOTA and IDF1 by TrackEval, MaxN and passage error, on the tank clip. Needs the peers.

With --teach, `general` also learns from 30 frames of the first half, and is scored on the second.
"""

import argparse
import csv
import json
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row, run_peer
from passage import TANK_CLIP

import shoalwatch
from shoalwatch.core.detections import Detections, centres
from shoalwatch.measures.crossings import passes
from shoalwatch.tracking.track_filter import TrackFilter

CLIP = DATA / "tracks" / "tank.mp4"
SIZE, FPS, HALF = (960, 540), 5, 200
LINES = [np.array([[x, 1], [x, 0]]) for x in (0.4, 0.5, 0.6)]


def corners(rows):
    return np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]] - 1


def trackeval(truth, rows, bytetrack=False):
    """Both are MOT rows."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tracker" / "data").mkdir(parents=True)
        (folder / "clip" / "gt").mkdir(parents=True)
        for name, table in (
            ("clip/gt/gt.txt", truth),
            ("boxes.txt" if bytetrack else "tracker/data/clip.txt", rows),
        ):
            np.savetxt(folder / name, table, "%g", ",")
        printed = run_peer("peer_trackeval.py", folder, str(int(truth[:, 0].max())))
    return [float(word) for word in printed.split()[-2:]]


def from_true_boxes(truth):
    track_filter, rng, rows = TrackFilter(0.4, 0.4), np.random.default_rng(0), []
    for frame in range(1, int(truth[:, 0].max()) + 1):
        rows.append(rng.permutation(truth[truth[:, 0] == frame]))
        boxes = corners(rows[-1])
        rows[-1][:, 1] = track_filter.add(
            frame / FPS, Detections(boxes, np.ones(len(boxes)), np.zeros(len(boxes), int))
        )
    return np.vstack(rows)[:, :7]


def from_own_boxes(**options):
    with tempfile.TemporaryDirectory() as scratch:
        shoalwatch.analyse(CLIP, scratch, **options)
        with Path(scratch, "detections.csv").open() as file:
            counted = [row for row in csv.DictReader(file) if row["counted"] == "true"]
    rows = np.array(
        [
            [row[key] for key in ("frame", "track", "left", "top", "right", "bottom", "score")]
            for row in counted
        ],
        float,
    )
    return np.c_[rows[:, 0] + 1, rows[:, 1], rows[:, 2:4] + 1, rows[:, 4:6] - rows[:, 2:4], rows[:, 6]]


def passage_error(truth, rows):
    """Over three lines, in stretches of 10 s, as a percentage of the true crossings."""

    def crossed(table, stretch):
        own = table[(table[:, 0] - 1) // TANK_CLIP == stretch]
        ways = (passes(own[:, 1].astype(int), centres(corners(own)) / SIZE, line).ways for line in LINES)
        return [[(each == way).sum() for way in (-1, 1)] for each in ways]

    stretches = np.unique((truth[:, 0] - 1) // TANK_CLIP)
    true, ours = (np.array([crossed(table, each) for each in stretches]) for table in (truth, rows))
    return 100 * np.abs(ours - true).sum() / true.sum()


def teach(truth, model, budget):
    frames = np.linspace(0, HALF - 1, 30).astype(int).tolist()
    coco = {
        "videos": [{"id": 1, "name": CLIP.name}],
        "categories": [{"id": 1, "name": "fish"}],
        "images": [
            {"id": index, "video_id": 1, "frame_index": index, "width": SIZE[0], "height": SIZE[1]}
            for index in frames
        ],
        "annotations": [
            {"image_id": int(frame) - 1, "category_id": 1, "bbox": [left - 1, top - 1, width, height]}
            for frame, _, left, top, width, height in truth[:, :6].tolist()
            if frame - 1 in frames
        ],
    }
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, CLIP.name).symlink_to(CLIP)
        Path(scratch, "labels.json").write_text(json.dumps(coco))
        shoalwatch.train_detector(Path(scratch, "labels.json"), model, budget=budget)


def print_scores(name, truth, rows):
    max_n = np.bincount(rows[:, 0].astype(int)).max()
    scores = *trackeval(truth, rows), max_n, passage_error(truth, rows)
    print_row(name, *scores, trackeval(truth, rows, bytetrack=True)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teach", type=Path, metavar="MODEL", help="the folder for the taught model")
    parser.add_argument("--budget", default="5m")
    options = parser.parse_args()
    truth = np.loadtxt(DATA / "tracks" / "tank.gt.txt", delimiter=",")
    print_header("Boxes", "HOTA", "IDF1", "MaxN", "Passage error, %", "ByteTrack's HOTA")
    print_scores("true", truth, from_true_boxes(truth))
    for detector in "general", "fast":
        print_scores(detector, truth, from_own_boxes(detector=detector))
    if options.teach:
        if not (options.teach / "card.json").exists():
            teach(truth, options.teach, options.budget)
        for name, detector in ("untaught", "general"), ("taught", options.teach):
            rows = from_own_boxes(detector=detector, start=HALF / FPS)
            print_scores(f"second half, {name}", truth[truth[:, 0] > HALF], rows)


if __name__ == "__main__":
    main()
