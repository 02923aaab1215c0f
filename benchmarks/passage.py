"""Passage error (nMAE): our tracker and counter, against the same rule applied to the true tracks."""

from functools import partial

import numpy as np
from common import DATA, print_header, print_row

import shoalwatch
from shoalwatch.analysis.inference import detect_in_threads
from shoalwatch.core.detections import Detections, centres
from shoalwatch.core.frame import Frame, resized
from shoalwatch.measures.crossings import passes
from shoalwatch.models.loading import load_detector
from shoalwatch.tracking.track_filter import SCORE_FLOOR, TrackFilter
from shoalwatch.video.reader import FrameSampler, VideoReader

LINES = [np.array([[x, 1], [x, 0]]) for x in (0.4, 0.5, 0.6)]
TANK_CLIP = 50
"""Frames: 10 s."""


def tank(input_size):
    """Clips, each a list of a frame, its true boxes and their tracks."""
    truth = np.loadtxt(DATA / "tracks" / "tank.gt.txt", delimiter=",")
    with VideoReader(next((DATA / "tracks").glob("*.mp4"))) as video:
        frames = list(video.frames(input_size, FrameSampler(None)))
    rows = [truth[truth[:, 0] == frame.index + 1] for frame in frames]
    seen = [
        (frame, np.c_[own[:, 2:4], own[:, 2:4] + own[:, 4:6]] - 1, own[:, 1].astype(int))
        for frame, own in zip(frames, rows, strict=True)
    ]
    return [seen[start : start + TANK_CLIP] for start in range(0, len(seen), TANK_CLIP)]


def simulated(input_size):
    for seed in range(8):
        frames = enumerate(shoalwatch.simulate(8, 10, seed=seed, size=(640, 360), fps=5))
        yield [
            (
                Frame(resized(each.image, input_size((640, 360))), index, each.time_s, (640, 360)),
                each.boxes,
                each.tracks,
            )
            for index, each in frames
        ]


def counts(tracks, boxes, size):
    return np.array(
        [
            [(passes(tracks, centres(boxes) / size, line).ways == way).sum() for way in (-1, 1)]
            for line in LINES
        ]
    )


def followed(frames, found, threshold):
    track_filter = TrackFilter(threshold, threshold)
    for frame, own in zip(frames, found, strict=True):
        track_filter.add(frame.time_s, own)
    fish = (tracked := track_filter.finish())[tracked.counted]
    return counts(fish.tracks, fish.detections.boxes, frames[0].size)


def main():
    detector = load_detector()
    print_header("Footage", "True crossings", "nMAE from true boxes, %", "From `general`'s, %")
    for source in tank, simulated:
        total, errors = 0, np.zeros(2)
        for clip in source(detector.input_size):
            frames, boxes, tracks = zip(*clip, strict=True)
            true = counts(np.concatenate(tracks), np.concatenate(boxes), frames[0].size)
            given = [Detections(own, np.ones(len(own)), np.zeros(len(own), int)) for own in boxes]
            with detect_in_threads(
                detector.prepare(frames),
                partial(detector.predict, floor=SCORE_FLOOR),
                detector.network.concurrency,
            ) as detected:
                ours = [found for _, found in detected]
            total += true.sum()
            errors += [
                np.abs(followed(frames, found, detector.threshold) - true).sum() for found in (given, ours)
            ]
        print_row(source.__name__, total, *(100 * errors / total))


if __name__ == "__main__":
    main()
