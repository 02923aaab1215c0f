"""How often a species model says `unknown` in clips that hold none of its species.

The true boxes are linked into tracks, and each track is named as `analyse --species` would name it.
"""

import argparse

import numpy as np
from common import DATA, print_header, print_row

from shoalwatch.analysis.species import CROPS_PER_TRACK, crop_quality, framed_crops, vote
from shoalwatch.core.detections import scaled
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.datasets.labels import labelled_frames
from shoalwatch.models.card import locate
from shoalwatch.models.classifier import Classifier, infer_images
from shoalwatch.tracking.tracker import Tracker
from shoalwatch.video.labelled import frames_at
from shoalwatch.video.reader import FOR_CROPS, VideoReader

SOURCES = "seagrass", "deepfish", "farmtank"


def best_boxes(frames):
    """The frame, track and box of the best box in each of a few equal parts of each track."""
    tracker, tracks = Tracker(0.5, 0.5, 0.5), {}
    with VideoReader(frames[0].path) as video:
        fps = video.fps
    for frame in sorted(frames, key=lambda frame: frame.index):
        fish = frame.fish
        numbers = tracker.update(frame.index / fps, fish.boxes, fish.scores).tolist()
        for track, box, quality in zip(numbers, fish.boxes, crop_quality(fish, frame.size), strict=True):
            tracks.setdefault(track, []).append((quality, frame.index, track, tuple(box)))
    return sorted(
        max(rows[row] for row in part)[1:]
        for rows in tracks.values()
        for part in np.array_split(range(len(rows)), min(CROPS_PER_TRACK, len(rows)))
    )


def clip_crops(classifier):
    """For each clip with fish: its source, the crops, and the track of each box."""
    for frames in labelled_frames(DATA / "detect" / "val.json")[0].by_file():
        first = frames[0]
        if first.source in SOURCES and len(frames) > 1 and (boxes := best_boxes(frames)):
            crops = [
                image
                for frame in frames_at(first.path, [index for index, _, _ in boxes], FOR_CROPS, 0)
                for index, _, box in boxes
                if index == frame.index
                for image in framed_crops(
                    frame.image, scaled(np.array(box), first.size, frame.scaled_size), classifier
                )
            ]
            yield first.source, crops, np.array([track for _, track, _ in boxes])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="reef23")
    classifier, unknown = Classifier(locate(parser.parse_args().model)), {source: [] for source in SOURCES}
    for source, crops, tracks in clip_crops(classifier):
        names = vote(classifier, infer_images(classifier.network, crops), tracks)
        unknown[source] += [each.taxon == UNKNOWN for each in names.values()]
    print_header("Clips", "Tracks", "Called unknown")
    for source, own in unknown.items():
        print_row(source, len(own), 100 * float(np.mean(own)))


if __name__ == "__main__":
    main()
