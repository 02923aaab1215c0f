"""Teach the detector: the frames that are most worth labelling, and training on those that were."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener
from shoalwatch.models.card import read_card
from shoalwatch.results.layout import RECORD
from shoalwatch.results.record import Record
from shoalwatch.results.window import samples_within

FRAMES = 30
DOUBT = 0.12
"""Scores within about this of the threshold are the ones that the detector could get either way."""
MODELS = "detectors"

Window = tuple[float, float]


class FrameToLabel(NamedTuple):
    deployment: str
    sample: int
    time: float


def frames_to_label(record: Record, windows: Mapping[str, Window]) -> list[FrameToLabel]:
    """From the deployments in `windows`, which take turns, so that even the first few frames are varied."""
    readable = list(windows)
    places = np.unique(np.linspace(0, len(readable) - 1, FRAMES if readable else 0).astype(int))
    ranked = []
    for place in places:
        analysis = record.load(readable[place], thumbnails=False)
        window = samples_within(analysis.samples["time_s"], *windows[readable[place]])
        doubtful = most_doubtful(analysis, window, record.settings.min_score, -(-FRAMES // len(places)))
        for turn, (sample, worth) in enumerate(doubtful):
            frame = FrameToLabel(readable[place], sample, float(analysis.samples["time_s"][sample]))
            ranked.append((turn, -worth, place, frame))
    return [frame for *_, frame in sorted(ranked)[:FRAMES]]


def most_doubtful(
    analysis: Analysis, window: slice, threshold: float, wanted: int
) -> list[tuple[int, float]]:
    """Samples with their worth, the best first, and spread over the window."""
    tracked, samples = analysis.tracked, len(analysis.samples)
    doubt = np.exp(-(((tracked.detections.scores - threshold) / DOUBT) ** 2))
    worth = np.sqrt(np.bincount(tracked.samples, doubt + 0.3 * tracked.counted, samples))
    worth[: window.start] = worth[window.stop :] = -1
    apart, frames = (window.stop - window.start) // (3 * wanted), list[tuple[int, float]]()
    while len(frames) < FRAMES and worth.max(initial=-1) >= 0:
        sample = int(worth.argmax())
        frames.append((sample, float(worth[sample])))
        worth[max(sample - apart, 0) : sample + apart + 1] = -1
    return frames


def taught_detectors(folder: Path) -> list[Path]:
    """The oldest first."""
    return sorted((card.parent for card in (folder / MODELS).glob("*/card.json")), key=_number)


def train(record: Record, folder: Path, budget_s: float, backbone: Path | None, listener: Listener) -> Path:
    """Train a detector on a copy of the record, while the review goes on in the original."""
    taken = taught_detectors(folder)
    output = next(path for number in count(1) if (path := folder / MODELS / f"taught-{number}") not in taken)
    with _copy_of(record, folder) as copy:
        options = ["-o", output, "--budget", f"{budget_s:g}", "--overwrite"]
        options += ["--backbone", backbone] if backbone else []
        run_training(["detector", copy, *options], budget_s, listener)
    for source, score in read_card(output, "detector").scores.items():
        listener.say(f"{source}: {score}")
    return output


def run_training(arguments: Sequence[object], budget_s: float, listener: Listener) -> None:
    """Run `shoalwatch train`. Its progress is the share of `budget_s` that has passed.

    It is a process of its own, so that PyTorch's memory is given back and a stop takes effect at once.
    """
    command = [sys.executable, "-m", "shoalwatch", "train", *map(str, arguments)]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, stdout=log, stderr=log) as training:
            try:
                began = time.monotonic()
                while training.poll() is None:
                    listener.advance("Training", time.monotonic() - began, budget_s)
                    time.sleep(0.3)
            finally:
                training.kill()
        log.seek(0)
        lines = log.read().splitlines()
    if training.returncode:
        for line in lines:
            listener.say(line)
        raise ShoalwatchError((lines or ["The training was ended from outside."])[-1].removeprefix("Error: "))


@contextmanager
def _copy_of(record: Record, folder: Path) -> Iterator[Path]:
    """It has the folder's name, which the model's card cites."""
    scratch = folder / ".training"
    shutil.rmtree(scratch, ignore_errors=True)
    (copy := scratch / folder.name).mkdir(parents=True)
    try:
        with closing(sqlite3.connect(copy / RECORD)) as target:
            record.database.backup(target, pages=2000)
        yield copy
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _number(model: Path) -> tuple[int, str]:
    return len(model.name), model.name
