"""Passage error (nMAE): our tracker and counter, against the same rule applied to the true tracks."""

import argparse
from functools import partial

import numpy as np
from common import DATA, print_header, print_row

import shoalwatch
from shoalwatch.analysis.inference import detect_in_threads
from shoalwatch.core.analysis import SAMPLE, TrackedDetections
from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame, resized
from shoalwatch.measures.crossings import find_crossings
from shoalwatch.measures.line import CountingLine
from shoalwatch.models.loading import load_detector
from shoalwatch.tracking.track_filter import SCORE_FLOOR, TrackFilter
from shoalwatch.video.reader import FrameSampler, VideoReader

LINES = [CountingLine([x, 1, x, 0]) for x in (0.4, 0.5, 0.6)]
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


def crossings(tracked, frames):
    """For each line."""
    samples = np.zeros(len(frames), SAMPLE)
    samples["time_s"] = [frame.time_s for frame in frames]
    samples["width"], samples["height"] = frames[0].size
    return [find_crossings(tracked, samples, ["fish"], line) for line in LINES]


def counts(found):
    return np.array(
        [[sum(each.direction == way for each in own) for way in ("left", "right")] for own in found]
    )


def followed(frames, found, threshold):
    track_filter = TrackFilter(threshold, threshold)
    for frame, own in zip(frames, found, strict=True):
        track_filter.add(frame.time_s, own)
    return crossings(track_filter.finish(), frames)


def judged(ours, true):
    """Each crossing's doubt, and whether no true one goes its way at about that moment and place."""
    for each in ours:
        near = (
            other
            for other in true
            if abs(other.time_s - each.time_s) < 1 and abs(other.place - each.place) < 0.1
        )
        yield each.doubt, not any(other.direction == each.direction for other in near)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector", default="general")
    detector = load_detector(parser.parse_args().detector)
    titles = "True crossings", "nMAE from true boxes, %", "From the detector's, %", "False crossings"
    print_header("Footage", *titles, "Of those, in the more doubtful half")
    for source in tank, simulated:
        total, errors, doubts = 0, np.zeros(2), []
        for clip in source(detector.input_size):
            frames, boxes, tracks = zip(*clip, strict=True)
            given = [Detections(own, np.ones(len(own)), np.zeros(len(own), int)) for own in boxes]
            rows = np.repeat(np.arange(len(frames)), [len(own) for own in boxes])
            every = Detections(np.concatenate(boxes), np.ones(len(rows)), np.zeros(len(rows), int))
            true = crossings(TrackedDetections(every, rows, np.concatenate(tracks), rows >= 0), frames)
            with detect_in_threads(
                detector.prepare(frames),
                partial(detector.predict, floor=SCORE_FLOOR),
                detector.network.concurrency,
            ) as detected:
                ours = [found for _, found in detected]
            found = [followed(frames, each, detector.threshold) for each in (given, ours)]
            total += counts(true).sum()
            errors += [np.abs(counts(each) - counts(true)).sum() for each in found]
            doubts += (pair for lines in zip(found[1], true, strict=True) for pair in judged(*lines))
        false = [is_false for _, is_false in sorted(doubts, key=lambda pair: -pair[0])]
        shown = f"{sum(false)} of {len(false)}", sum(false[: len(false) // 2])
        print_row(source.__name__, total, *(100 * errors / total), *shown)


if __name__ == "__main__":
    main()
