"""Startles, and the default behaviour model on feeding and on the six simulated states."""

import argparse
import csv
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row

import shoalwatch
from shoalwatch.analysis.behaviour import CONTEXT_S
from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.models import load_models
from shoalwatch.analysis.processor import DeploymentProcessor
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.listener import SILENT
from shoalwatch.datasets.behaviour import SEGMENT_S, build_behaviour_dataset
from shoalwatch.evaluation.classification import predict_classes
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.imaging.motion import with_motion
from shoalwatch.measures.startles import startles
from shoalwatch.metrics.classification import balanced_error
from shoalwatch.models.classifier import Classifier
from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.simulation.swimming import STATES
from shoalwatch.tracking.track_filter import SCORE_FLOOR
from shoalwatch.training.behaviour_measures import with_chosen_measures
from shoalwatch.training.classification import classifier_run
from shoalwatch.training.job import TrainingJob
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.writer import write_video

SEGMENTS = 6
"""Of each labelled interval of the feeding videos."""
MAX_FALSE_A_CLIP = 0.3


def startle_strengths(path, models):
    """The time and the strength of each frame, as `analyse` measures them."""
    processor, detector, rows = DeploymentProcessor(models), models.detector, []
    with VideoReader(path) as video:
        for frame in with_motion(video.frames(detector.input_size, FrameSampler(5), numbered=False)):
            sampled = SampledFrame(frame=frame, part=0, time_s=frame.time_s, continuous=bool(rows))
            processor.process(sampled, detector.predict_resized(frame, SCORE_FLOOR))
            rows.append((frame.time_s, processor.startle_strength))
    return np.array(rows).T


def startle(_, options):
    folder = DATA / "behaviour" / "startle"
    with (folder / "onsets.csv").open() as file:
        clips = list(csv.DictReader(file))
    onsets = [[float(clip[key]) for key in ("startle_s", "second_startle_s") if clip[key]] for clip in clips]
    recordings = np.array([clip["recording"] for clip in clips])
    models = load_models(AnalysisConfig.parse(detector=options.detector))
    measured = [startle_strengths(folder / clip["video"], models) for clip in clips]

    def outcomes(threshold):
        """Onsets found, and false events, in each clip."""
        starts = ([each.start_s for each in startles(times, own / threshold)] for times, own in measured)
        near = [
            np.abs(np.subtract.outer(found, true)) <= 1 for found, true in zip(starts, onsets, strict=True)
        ]
        return np.array([[each.any(0).sum(), (~each.any(1)).sum()] for each in near])

    grid = {each: outcomes(each) for each in np.arange(0.6, 1.5, 0.05).round(2).tolist()}

    def chosen(rows):
        """The threshold that finds the most onsets, with few enough false events."""

        def merit(threshold):
            found, false = grid[threshold][rows].sum(0)
            return false <= MAX_FALSE_A_CLIP * rows.sum(), found, -false

        return max(grid, key=merit)

    held_out = sum(grid[chosen(recordings != own)][recordings == own].sum(0) for own in set(recordings))
    print_header("Threshold", "Onsets", "Found", "Clips", "False events")
    everything = chosen(np.ones(len(clips), bool))
    for title, (found, false) in {
        "set leaving each recording out": held_out,
        f"set on all: {everything} times the shipped one": grid[everything].sum(0),
        "shipped": grid[1].sum(0),
    }.items():
        print_row(title, sum(map(len, onsets)), found, len(clips), false)


def feeding(folder, _):
    segments = [
        replace(each, start_s=start, end_s=start + SEGMENT_S)
        for each in read_intervals(DATA / "behaviour" / "feeding")[0]
        for start in np.linspace(
            each.start_s, each.end_s - SEGMENT_S, min(SEGMENTS, int((each.end_s - each.start_s) / SEGMENT_S))
        ).tolist()
    ]

    def new_run():
        job = TrainingJob(task="behaviour", output=folder, method="motion", budget="1h", overwrite=True)
        run = classifier_run(job, "", [])
        run.settings["context_s"] = CONTEXT_S
        return run

    seconds = build_behaviour_dataset(segments, new_run().settings, SILENT)
    predicted, named = np.empty(len(seconds), int), np.empty(len(seconds), bool)
    print_header("Video left out", "Seconds", "Right, averaged over the behaviours", "Not unknown")
    for video in sorted(set(seconds.groups)):
        own, run = seconds.groups == video, new_run()
        run.train(with_chosen_measures(seconds[~own], run.settings), seconds[:0])
        predictions = predict_classes(Classifier(folder, task="behaviour"), seconds[own])
        predicted[own], named[own] = predictions.probabilities.argmax(1), predictions.named
        right = 1 - balanced_error(seconds.labels[own], predicted[own])
        print_row(Path(video).name, own.sum(), 100 * right, 100 * named[own].mean())
    print_row("each", len(seconds), 100 - 100 * balanced_error(seconds.labels, predicted), 100 * named.mean())


def simulated(folder, _):
    for (number, state), take in product(enumerate(STATES), range(10)):
        scene = {"seed": 100 * number + take, "scenery": [*SCENERIES][take % 3], "state": state}
        frames = shoalwatch.simulate(4 + take % 5, 6, size=(320, 180), fps=5, arriving=False, **scene)
        write_video(
            folder / "clips" / ("val" if take > 6 else "train") / state / f"{state}{take}.mp4",
            ((each.time_s, each.image) for each in frames),
            5,
        )
    card = shoalwatch.train_behaviour(folder / "clips", folder / "model", budget="1h")
    print_header("Balanced accuracy on unseen simulated scenes", "Given a name")
    print_row(card.scores["macro recall"], card.scores["given a name"])


def main():
    parts = {part.__name__: part for part in (startle, feeding, simulated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--detector", default="general", help="For the startles.")
    options = parser.parse_args()
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch), options)


if __name__ == "__main__":
    main()
