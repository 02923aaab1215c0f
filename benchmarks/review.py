"""The review page on a made-up record of 50,000 tracks in one deployment, in Chromium."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_header, print_row
from playwright.sync_api import sync_playwright

from shoalwatch.core.analysis import SAMPLE, Analysis, Deployment, Part, RunSettings, TrackedDetections
from shoalwatch.core.detections import Detections, boxes_from_centres
from shoalwatch.core.files import fingerprint
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.results.record import open_record

TRACKS, SIGHTINGS, SAMPLES = 50_000, 8, 18_000
IDLE = "document.body.ariaBusy === 'false'"
TIMED_ACTION = """async (edit) => {
    const started = performance.now(), headers = { "Content-Type": "application/json" };
    const request = { method: "POST", headers, body: JSON.stringify(edit) };
    const response = await fetch("/api/deployments/0/actions", request);
    if (!response.ok) throw new Error(await response.text());
    await response.json();
    return performance.now() - started;
}"""


def make_record(folder):
    rng, video = np.random.default_rng(0), folder / "drop.mp4"
    video.write_text("never opened, as the record has the frames that are shown")
    samples = np.array(
        [(0, 6 * row, row / 5, row / 5, 1920, 1080, True, False) for row in range(SAMPLES)], SAMPLE
    )
    frames = (np.sort(rng.integers(SAMPLES - SIGHTINGS, size=TRACKS))[:, None] + np.arange(SIGHTINGS)).ravel()
    order, tracks = np.argsort(frames, kind="stable"), np.arange(TRACKS).repeat(SIGHTINGS)
    boxes = boxes_from_centres(rng.uniform(100, 980, (TRACKS, 2)), rng.uniform(30, 120, (TRACKS, 2))).round(
        2
    )[tracks]
    found = Detections(boxes, np.full(len(tracks), 0.8), np.zeros(len(tracks), int))
    tracked = TrackedDetections(found, frames, tracks + 1, np.ones(len(tracks), bool))[order]
    looks = [
        to_jpeg(rng.normal(rng.uniform(50, 200, 3), 8, (60, 100, 3)).clip(0, 255).astype(np.uint8))
        for _ in range(500)
    ]
    scene = to_jpeg(np.full((720, 1280, 3), 90, np.uint8))
    pictures = dict.fromkeys(np.argsort(-np.bincount(frames), kind="stable")[:100].tolist(), scene)
    deployment = Deployment("drop", [Part(video, video.name, fingerprint(video))])
    thumbnails = {track + 1: looks[track % len(looks)] for track in range(TRACKS)}
    with open_record(folder / "out") as record:
        record.restart(RunSettings("made up", "", ["fish"], 5, 0.4, "", ""))
        record.save(
            Analysis(
                deployment, "complete", SAMPLES / 5, ["fish"], samples, tracked, [], pictures, thumbnails
            )
        )


def measure(page, address):
    def timed(step):
        started = time.perf_counter()
        step()
        page.wait_for_function(f"() => {IDLE}")
        return round(1000 * (time.perf_counter() - started))

    print_row("Open the page", timed(lambda: page.goto(address)), "")
    edits = {
        "Reject a track": lambda turn: {"kind": "reject", "tracks": [1 + turn]},
        "Rename 120 tracks": lambda turn: {
            "kind": "rename",
            "taxon": "cod",
            "tracks": [*range(1000 + 120 * turn, 1120 + 120 * turn)],
        },
        "Save a frame": lambda turn: {
            "kind": "frame",
            "sample": turn,
            "fish": [{"box": [9, 9, 99, 99], "taxon": "fish"}],
        },
    }
    for title, edit in edits.items():
        times = []
        for turn in range(12):
            times.append(page.evaluate(TIMED_ACTION, edit(turn)))
            time.sleep(0.2)
        print_row(title, round(np.median(times)), round(max(times)))
        time.sleep(2)  # the next are answered while the tables are being written
    for title in "Open the gallery, the first time", "Open it again":
        print_row(title, timed(lambda: page.keyboard.press("2")), "")


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        make_record(Path(scratch))
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        command, started = (
            [sys.executable, "-m", "shoalwatch", "review", f"{scratch}/out", "--no-browser"],
            time.perf_counter(),
        )
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                address = re.search(r"http://\S+", server.stderr.readline())[0]
                print_header("Step", "ms", "Longest")
                print_row("Start the command", round(1000 * (time.perf_counter() - started)), "")
                measure(page, address)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
