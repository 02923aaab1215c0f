"""HOTA and IDF1 on the tank clip, by TrackEval, from true boxes and from our own. Needs the peers."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row, run_peer

import shoalwatch
from shoalwatch.core.detections import Detections
from shoalwatch.tracking.track_filter import TrackFilter
from shoalwatch.video.reader import VideoReader

CLIP = DATA / "tracks" / "tank.mp4"


def trackeval(truth, rows, step, bytetrack=False):
    """Both are MOT rows. Only every `step`-th frame is scored."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tracker" / "data").mkdir(parents=True)
        (folder / "clip" / "gt").mkdir(parents=True)
        for name, table in (
            ("clip/gt/gt.txt", truth),
            ("boxes.txt" if bytetrack else "tracker/data/clip.txt", rows),
        ):
            kept = table[(table[:, 0] - 1) % step == 0]
            np.savetxt(folder / name, np.c_[(kept[:, 0] - 1) // step + 1, kept[:, 1:]], "%g", ",")
        printed = run_peer("peer_trackeval.py", folder, str(int(truth[:, 0].max() - 1) // step + 1))
    return [float(word) for word in printed.split()[-2:]]


def from_true_boxes(truth, fps, step):
    track_filter, rng, rows = TrackFilter(0.4, 0.4), np.random.default_rng(0), []
    for frame in range(1, int(truth[:, 0].max()) + 1, step):
        rows.append(rng.permutation(truth[truth[:, 0] == frame]))
        boxes = np.c_[rows[-1][:, 2:4], rows[-1][:, 2:4] + rows[-1][:, 4:6]]
        rows[-1][:, 1] = track_filter.add(
            frame / fps, Detections(boxes, np.ones(len(boxes)), np.zeros(len(boxes), int))
        )
    return np.vstack(rows)[:, :7]


def from_own_boxes(detector, rate):
    with tempfile.TemporaryDirectory() as scratch:
        shoalwatch.analyse(CLIP, scratch, detector=detector, rate=rate)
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


def main():
    truth = np.loadtxt(DATA / "tracks" / "tank.gt.txt", delimiter=",")
    with VideoReader(CLIP) as video:
        fps = video.fps
    print_header("Boxes", "Rate", "HOTA", "IDF1", "ByteTrack's HOTA", "ByteTrack's IDF1")
    for boxes in "true", "general", "fast":
        for rate in 5, 2.5:
            step = round(fps / rate)
            rows = from_true_boxes(truth, fps, step) if boxes == "true" else from_own_boxes(boxes, rate)
            print_row(
                boxes, rate, *trackeval(truth, rows, step), *trackeval(truth, rows, step, bytetrack=True)
            )


if __name__ == "__main__":
    main()
