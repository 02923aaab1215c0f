"""Startles, feeding and the six simulated states. Each part prints one table."""

import argparse
import csv
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import shoalwatch
from shoalwatch.core.analysis import FLOW
from shoalwatch.core.frame import size_with_area
from shoalwatch.core.listener import SILENT
from shoalwatch.datasets.behaviour import SEGMENT_S, build_behaviour_dataset
from shoalwatch.evaluation.classification import predict_classes
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.imaging.flow import FlowMeter
from shoalwatch.measures.events import MIN_RISE, MIN_SURGE, startles
from shoalwatch.models.classifier import Classifier
from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.simulation.swimming import STATES
from shoalwatch.training.classification import classifier_run
from shoalwatch.training.job import TrainingJob
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.writer import write_video

METHODS = {
    "motion": {},
    "shallow-cnn": {"side": 64, "epochs": 10},
    "ensemble": {"side": 48, "epochs": 3, "vgg_imagenet": False},
}
"""The published two are cut down to what two cores train in a minute or two."""
SEGMENTS = 6
"""Of each labelled interval of the feeding videos."""


def flows(path, start_s=0.0, end_s=np.inf):
    meter = FlowMeter()
    with VideoReader(path) as video:
        frames = video.frames(
            lambda size: size_with_area(size, 672 * 384, 24), FrameSampler(5), start_s, end_s, numbered=False
        )
        times, measured = zip(
            *((frame.time_s, meter.add(frame.time_s, frame.image)) for frame in frames), strict=True
        )
    return np.array(times), np.array(list(measured), FLOW)


def startle(_):
    folder = DATA / "behaviour" / "startle"
    with (folder / "onsets.csv").open() as file:
        clips = list(csv.DictReader(file))
    onsets = [[float(clip[key]) for key in ("startle_s", "second_startle_s") if clip[key]] for clip in clips]
    measured, recordings = (
        [flows(folder / clip["video"]) for clip in clips],
        np.array([clip["recording"] for clip in clips]),
    )

    def outcomes(*thresholds):
        """Onsets found, and false events, in each clip."""
        starts = ([event.start_s for event in startles(*own, *thresholds)] for own in measured)
        near = [
            np.abs(np.subtract.outer(found, true)) <= 1 for found, true in zip(starts, onsets, strict=True)
        ]
        return np.array([[each.any(0).sum(), (~each.any(1)).sum()] for each in near])

    grid = {
        pair: outcomes(*pair)
        for pair in product(np.arange(0.04, 0.25, 0.01).round(2).tolist(), (0, 1, 1.25, 1.5, 2, 2.5))
    }

    def chosen(rows):
        """The most onsets, with at most one false event in three clips."""
        totals = {pair: each[rows].sum(0) for pair, each in grid.items()}
        return max(
            totals, key=lambda pair: (totals[pair][1] <= rows.sum() / 3, totals[pair][0], -totals[pair][1])
        )

    held_out = sum(grid[chosen(recordings != own)][recordings == own].sum(0) for own in set(recordings))
    print_header("Thresholds", "Onsets", "Found", "Clips", "False events")
    everything = chosen(np.ones(len(clips), bool))
    for title, (found, false) in {
        "set leaving each recording out": held_out,
        f"set on all: {everything}": grid[everything].sum(0),
        f"shipped: {MIN_SURGE, MIN_RISE}": outcomes().sum(0),
    }.items():
        print_row(title, sum(map(len, onsets)), found, len(clips), false)


def run_for(folder, method):
    job = TrainingJob(
        task="behaviour",
        output=folder / "model",
        method=method,
        budget="1h",
        settings=METHODS[method],
        overwrite=True,
    )
    return classifier_run(job, "", [])


def predicted_classes(folder, method, train, test):
    run_for(folder, method).train(train, train[:0])
    return predict_classes(Classifier(folder / "model", task="behaviour"), test).probabilities.argmax(1)


def feeding(folder):
    segments = [
        replace(each, start_s=start, end_s=start + SEGMENT_S)
        for each in read_intervals(DATA / "behaviour" / "feeding")[0]
        for start in np.linspace(
            each.start_s, each.end_s - SEGMENT_S, min(SEGMENTS, int((each.end_s - each.start_s) / SEGMENT_S))
        ).tolist()
    ]
    print_header("Method", "Seconds judged", "Leaving one video out", "Random frames")
    for method in METHODS:
        pictures = build_behaviour_dataset(segments, run_for(folder, method).settings, SILENT)
        predicted = np.empty(len(pictures), int)
        for video in set(pictures.groups):
            own = pictures.groups == video
            predicted[own] = predicted_classes(folder, method, pictures[~own], pictures[own])
        alone, own = (
            pictures.regrouped(np.arange(len(pictures))),
            np.random.default_rng(0).random(len(pictures)) < 0.25,
        )
        leaky = balanced_accuracy_score(
            pictures.labels[own], predicted_classes(folder, method, alone[~own], alone[own])
        )
        print_row(
            method, len(pictures), 100 * balanced_accuracy_score(pictures.labels, predicted), 100 * leaky
        )
    seconds = [
        (segment.path.name, segment.name == "feeding", np.nanmean(second))
        for segment in segments
        for second in np.array_split(
            flows(segment.path, segment.start_s, segment.end_s)[1]["activity"], int(SEGMENT_S)
        )
    ]
    print_header("Video", "AUC of activity alone")
    for video in "floor-1.mp4", "floor-3.mp4", "surface.mp4", "all":
        print_row(
            video, roc_auc_score(*zip(*(row[1:] for row in seconds if video in (row[0], "all")), strict=True))
        )


def simulated(folder):
    for (number, state), take in product(enumerate(STATES), range(10)):
        scene = {"seed": 100 * number + take, "scenery": [*SCENERIES][take % 3], "state": state}
        frames = shoalwatch.simulate(4 + take % 5, 6, size=(320, 180), fps=5, arriving=False, **scene)
        write_video(
            folder / "clips" / ("val" if take > 6 else "train") / state / f"{state}{take}.mp4",
            ((each.time_s, each.image) for each in frames),
            5,
        )
    print_header("Method", "Balanced accuracy on unseen simulated scenes")
    for method, settings in METHODS.items():
        settings = settings | ({"epochs": 3 * settings["epochs"]} if settings else {})
        card = shoalwatch.train_behaviour(
            folder / "clips", folder / method, method=method, settings=settings, budget="1h"
        )
        print_row(method, card.scores["macro recall"])


def main():
    parts = {part.__name__: part for part in (startle, feeding, simulated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
