"""Run a detector over labelled footage just as `analyse --thorough` would, tracking included."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from shoalwatch.analysis.inference import detect_in_threads
from shoalwatch.core.detections import Detections
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame
from shoalwatch.core.labels import LabelledFrame, LabelSet
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.metrics.scoring import FrameEvaluation, counting_cost
from shoalwatch.models.detector import Detector
from shoalwatch.tracking.track_filter import SCORE_FLOOR, SUPPORT_S, TrackFilter
from shoalwatch.video.labelled import frames_around, near_labels
from shoalwatch.video.stills import is_still

AP_FLOOR = 0.01
THRESHOLDS = np.arange(0.2, 0.701, 0.02).round(2).tolist()
COST_TOLERANCE = 1.03


@dataclass(frozen=True, eq=False)
class FramePrediction:
    """The detector's own boxes in one frame. Frames next to a labelled one have no `truth`."""

    time_s: float
    detections: Detections
    truth: LabelledFrame | None


Clip = list[FramePrediction]


def align_classes(labels: LabelSet, detector: Detector) -> tuple[LabelSet, np.ndarray]:
    """The labels in classes that the detector shares, and where each of the detector's classes goes.

    If either side knows only one class and the other does not name it, all is simply `fish`.
    """
    model_names = [name.casefold() for name in detector.labels]
    shared = {name.casefold() for name in labels.names} & set(model_names)
    if len(model_names) == 1 or (len(labels.names) <= 1 and not shared):
        return labels.as_one_class(), np.zeros(len(model_names), int)
    if not shared:
        raise InputError(
            f"The labels ({', '.join(labels.names)}) share no class with "
            f"the model ({', '.join(detector.labels)})."
        )
    return labels.with_names(detector.labels), np.arange(len(model_names))


def predict_clips(
    labels: LabelSet,
    detector: Detector,
    listener: Listener = SILENT,
    deadline: float = math.inf,
    support_s: float = SUPPORT_S,
) -> tuple[list[Clip], list[str]]:
    """Predictions for each file, with the names of their classes. It stops early at the deadline."""
    labels, classes = align_classes(labels, detector)

    def work() -> Iterator[tuple[int, LabelledFrame | None, Frame]]:
        for number, labelled in enumerate(labels.by_file()):
            truths = {frame.index: frame for frame in labelled}
            input_size = detector.still_input_size if is_still(labelled[0].path) else detector.input_size
            frames = detector.prepare(frames_around(labelled, input_size))
            for frame in near_labels(frames, set(truths), support_s):
                truth = truths.get(frame.index)
                yield number, truth and truth.rescaled(frame.size), frame

    clips: list[Clip] = []
    done = 0
    with detect_in_threads(
        work(), lambda item: detector.predict(item[-1], AP_FLOOR), detector.network.concurrency
    ) as detected:
        for _, results in groupby(detected, lambda result: result[0][0]):
            clips.append([])
            for (_, truth, frame), found in results:
                time_s = frame.time_s
                clips[-1].append(
                    FramePrediction(time_s, replace(found, classes=classes[found.classes]), truth)
                )
                done += truth is not None
                listener.advance("Scoring", done, len(labels.frames))
                if done and time.monotonic() > deadline:
                    return clips, labels.names
    return clips, labels.names


def evaluate_clips(
    clips: list[Clip], classes: int, min_score: float, threshold: float, floor: float = 0.0
) -> list[FrameEvaluation]:
    """Track each clip, and pair the outcome with the labels."""
    evaluations = []
    for clip in clips:
        track_filter = TrackFilter(min_score, threshold)
        for frame in clip:
            track_filter.add(frame.time_s, frame.detections[frame.detections.scores >= floor])
        tracked = track_filter.finish()
        for row, frame in enumerate(clip):
            if frame.truth:
                here = tracked.at(row)
                evaluations.append(FrameEvaluation(frame.truth, here.detections, here.counted, classes))
    return evaluations


def best_threshold(clips: list[Clip], classes: int) -> float:
    """The highest threshold whose count error is as good as the least.

    The error is flat over a wide range, in whose low part false boxes make up for missed fish.
    """
    costs = [
        counting_cost(evaluate_clips(clips, classes, threshold, threshold, SCORE_FLOOR))
        for threshold in THRESHOLDS
    ]
    smoothed = np.convolve(np.pad(costs, 1, "edge"), np.ones(3), "valid")
    return THRESHOLDS[np.flatnonzero(smoothed <= smoothed.min() * COST_TOLERANCE)[-1]]
