"""Small clips with known content, and a detector that cannot be wrong about them."""

import csv
import os
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from shoalwatch.core.actions import Reject
from shoalwatch.core.detections import Detections
from shoalwatch.core.listener import Listener
from shoalwatch.models.detector import Detector
from shoalwatch.results.record import open_record
from shoalwatch.video.writer import write_video

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SHOALWATCH_DATA", ROOT.parent / "shared" / "data"))
PEERS = Path(os.environ.get("SHOALWATCH_PEER_PYTHON", ROOT / ".venv-peers" / "bin" / "python"))
PEER_ENVIRONMENT = {
    **os.environ,
    "ORT_DISABLE_TELEMETRY": "1",
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "0",
    "HF_HUB_OFFLINE": "1",
}

needs_data = pytest.mark.skipif(not DATA.exists(), reason="the real footage is not here")
needs_peers = pytest.mark.skipif(
    not PEERS.exists(), reason="the peers are not installed: docs/development.md"
)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def ffmpeg(*arguments):
    subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], check=True)


def shoalwatch_command(*arguments):
    return [sys.executable, "-m", "shoalwatch", *map(str, arguments)]


def cli(*arguments, **options):
    done = subprocess.run(shoalwatch_command(*arguments), capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def square(number):
    """The box of the nth white square."""
    return [20 + 56 * number, 30, 52 + 56 * number, 54]


def squares(count, step=0, seed=0):
    """White squares over a dim, mottled bed. A dim mark moves along it with each step, as in real footage."""
    image = np.full((180, 320, 3), 30, np.uint8)
    bed = np.random.default_rng(seed).integers(20, 90, (9, 32, 1), np.uint8)
    image[90:] = cv2.resize(bed, (320, 90))[..., None]
    image[150:170, step * 3 % 300 :][:, :20] = 115
    for left, top, right, bottom in map(square, range(count)):
        image[top:bottom, left:right] = 255
    return image


def squares_clip(path, counts, fps=10, seed=None):
    """A clip that shows counts[n] squares during second n. Clips of other names are other footage."""
    seed = zlib.crc32(os.fsencode(path.name)) if seed is None else seed
    write_video(path, ((i / fps, squares(counts[i // fps], i, seed)) for i in range(len(counts) * fps)), fps)
    return path


def simulated_clip(path, frames, fps=25):
    frames = list(frames)
    write_video(path, ((frame.time_s, frame.image) for frame in frames), fps)
    return frames


class SquareFinder(Detector):
    name, threshold, checksum, precision = "squares", 0.5, "0" * 64, "exact"

    def __init__(self):
        self.labels, self.calls = ["fish"], 0
        self.network = SimpleNamespace(concurrency=2, device="CPU", on_gpu=False)

    def input_size(self, size):
        return size[0] // 2, size[1] // 2

    def detect(self, views, floor):
        self.calls += 1
        stats = cv2.connectedComponentsWithStats((views.image[..., 1] > 140).view(np.uint8))[2][1:]
        boxes = np.c_[stats[:, :2], stats[:, :2] + stats[:, 2:4]].astype(float)
        return Detections(boxes, np.full(len(boxes), 0.9), np.zeros(len(boxes), int))


def reject_first_track(folder, name):
    with open_record(folder) as record:
        analysis = record.load(name)
        first = analysis.tracked[:1]
        anchor = [analysis.samples["time_s"][first.samples[0]].item(), *first.detections.boxes[0].tolist()]
        record.reviews.add({name: [Reject(fish=[anchor])]})


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.csv")}


def checkpoints(folder):
    with closing(sqlite3.connect(folder / "shoalwatch.sqlite")) as database:
        return database.execute("SELECT count(*) FROM checkpoints").fetchone()[0]


class Hook(Listener):
    """Calls `action` once, when the counting has passed a share of the way."""

    def __init__(self, share, action=None):
        self.share, self.action = share, action

    def advance(self, task, done, total):
        if task == "Counting" and done > self.share * total:
            self.share = 2
            if not self.action:
                raise KeyboardInterrupt
            self.action()
