"""`watch` on simulated streams, through a real RTSP server and broker on loopback. Linux only."""

import csv
import sys
import tempfile
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import numpy as np
from common import HERE, print_header, print_row

import shoalwatch
from shoalwatch.video.writer import write_video

sys.path.append(str(HERE.parent / "tests"))
from servers import broker, camera_address, free_port, rtsp_server, running, streaming, until, with_key_frames

CLIP_S, ONSET_S = 12, 10


def clip(folder, size):
    frames = shoalwatch.simulate(8, CLIP_S, size=size, arriving=False, state="frightened", onset_s=ONSET_S)
    write_video(folder / "clip.mp4", ((frame.time_s, frame.image) for frame in frames), 25)
    return with_key_frames(folder / "clip.mp4")


def watching(folder, address, url):
    return running(
        sys.executable,
        "-m",
        "shoalwatch",
        "watch",
        address,
        "-o",
        folder,
        "--detector",
        "fast",
        "--mqtt",
        url,
    )


def cameras(folder):
    """A startle's delay runs from when the streamer, timed from its launch, was due to send the onset."""
    port, video, names = free_port(), clip(folder, (1280, 720)), [f"camera{number}" for number in range(4)]
    with broker() as (url, inbox), rtsp_server(folder, port), ExitStack() as stack:
        watchers = [
            stack.enter_context(watching(folder / name, camera_address(port, name), url)) for name in names
        ]
        until(lambda: len(inbox.on("status")) >= len(names))
        launched = {}
        for name in names:
            launched[name] = time.time()
            stack.enter_context(streaming(video, camera_address(port, name)))
        time.sleep(4 * CLIP_S + 3)
        for watcher in watchers:
            watcher.terminate()
        for watcher in watchers:
            watcher.wait()
    print_header(
        "Camera", "Frames a second", "Startles", "Median delay, s", "Longest", "By the event's own time"
    )
    for name in names:
        alerts = [
            (heard, message)
            for topic, message, heard in inbox
            if topic.endswith(f"{name}/alerts") and message["behaviour"] == "startle"
        ]
        delays = [(heard - launched[name] - ONSET_S + 1) % CLIP_S - 1 for heard, _ in alerts]
        own = max(heard - datetime.fromisoformat(message["time"]).timestamp() for heard, message in alerts)
        with (folder / name / "detections.csv").open() as file:
            times = np.unique([float(row["time_s"]) for row in csv.DictReader(file)])
        print_row(name, (len(times) - 1) / np.ptp(times), len(alerts), np.median(delays), max(delays), own)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        cameras(Path(scratch))
