"""Turn points that people placed on fish, as EventMeasure records them, into boxes."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from shoalwatch.core.detections import Detections, box_sizes, centres
from shoalwatch.core.image_set import LabelledCrop
from shoalwatch.core.listener import Listener
from shoalwatch.models.detector import Detector
from shoalwatch.video.labelled import CONTEXT_S, frames_at
from shoalwatch.video.stills import is_still

MAX_OFFSET = 0.6
"""How far from a box's centre its point may lie, in widths and heights. Points are often on the snout."""


def points_to_boxes(points: list[LabelledCrop], detector: Detector, listener: Listener) -> list[LabelledCrop]:
    """The points that lie on a detected fish, each with that fish's box."""
    by_file: dict[Path, dict[int, list[LabelledCrop]]] = defaultdict(lambda: defaultdict(list))
    for point in points:
        by_file[point.path][point.index].append(point)
    boxed, done = [], 0
    for path, by_index in by_file.items():
        input_size = detector.still_input_size if is_still(path) else detector.input_size
        for frame in detector.prepare(frames_at(path, sorted(by_index), input_size, CONTEXT_S)):
            if here := by_index.get(frame.index):
                # A point is itself evidence of a fish, so a lower score will do.
                boxed += match_points(here, detector.predict(frame, detector.threshold / 2))
                listener.advance("Finding fish", done := done + len(here), len(points))
    listener.say(f"{len(boxed)} of {len(points)} points lie on a fish that {detector.name} finds.")
    return boxed


def match_points(points: list[LabelledCrop], found: Detections) -> list[LabelledCrop]:
    """Give each point the best box that it lies in. A box with points of two species goes to neither."""
    positions, names = np.array([each.box for each in points]), np.array([each.name for each in points])
    offsets = (np.abs(positions[:, None] - centres(found.boxes)) / box_sizes(found.boxes)).max(2)
    within = offsets <= MAX_OFFSET
    within &= np.array([len(set(names[column])) == 1 for column in within.T], bool)
    rows, columns = linear_sum_assignment(within * (1 + found.scores - offsets / 2), maximize=True)
    return [
        replace(points[row], box=tuple(found.boxes[column]))
        for row, column in zip(rows, columns, strict=True)
        if within[row, column]
    ]
