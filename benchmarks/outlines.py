"""Outlines against the seagrass validation polygons: mask IoU, and the error of the long axis."""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row

from shoalwatch.core.detections import iou
from shoalwatch.core.masks import mask_overlaps
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.imaging.body_axis import long_axis
from shoalwatch.models.card import SHIPPED
from shoalwatch.models.loading import load_detector
from shoalwatch.models.outliner import NAME, Outliner
from shoalwatch.stereo.recording import full_size
from shoalwatch.video.labelled import frames_around

FINER = 4
"""Polygons are compared on a finer grid than the picture's."""


def seagrass():
    """Each validation frame with its fish, with the video around it that a detector needs."""
    (labels,) = filter(None, read_splits(DATA / "detect" / "val.json"))
    labels = replace(labels, frames=[frame for frame in labels.frames if frame.source == "seagrass"])
    for labelled in labels.by_file():
        yield {frame.index: frame.fish for frame in labelled}, list(frames_around(labelled, full_size))


def detected(detector, frames, wanted):
    prepared = detector.prepare(frame.with_input_size(detector.input_size) for frame in frames)
    return {
        each.index: detector.predict(each, detector.threshold).boxes
        for each in prepared
        if each.index in wanted
    }


def scores(outliner, frame, box, truth):
    """IoU, and the long axis's signed relative error."""
    outline, size = outliner.outline(frame.image, box), math.dist(*long_axis(truth))
    if not len(outline):
        return 0, -1
    overlap = mask_overlaps([FINER * outline], [FINER * truth], tuple(FINER * np.array(frame.size)))
    return overlap.item(), math.dist(*long_axis(outline)) / size - 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=SHIPPED / NAME)
    parser.add_argument("--detector", help="also score it on this detector's boxes, such as general")
    options = parser.parse_args()
    outliner, detector = Outliner(options.model), options.detector and load_detector(options.detector)
    rows = {"labelled": [], **({options.detector: []} if detector else {})}
    for fish, frames in seagrass():
        found = detected(detector, frames, fish) if detector else {}
        for frame in (each for each in frames if each.index in fish):
            boxes = found.get(frame.index, np.empty((0, 4)))
            for box, truth in zip(fish[frame.index].boxes, fish[frame.index].each_outline(), strict=True):
                rows["labelled"].append(scores(outliner, frame, box, truth))
                if (overlaps := iou(box[None], boxes)[0]).max(initial=0) >= 0.5:
                    rows[options.detector].append(scores(outliner, frame, boxes[overlaps.argmax()], truth))
    print_header(
        "Boxes", "Fish", "Mean IoU", "Median IoU", "Long axis: median error, %", "Bias, %", "Within 5%, %"
    )
    for name, own in rows.items():
        overlaps, errors = np.transpose(own)
        axis = 100 * np.median(abs(errors)), 100 * np.median(errors), 100 * np.mean(abs(errors) <= 0.05)
        print_row(name, len(own), f"{overlaps.mean():.3f}", f"{np.median(overlaps):.3f}", *axis)


if __name__ == "__main__":
    main()
