"""Whole commands beside decoding alone and beside YOLO26n, in one run. Needs ffmpeg and the peers.

Exits with 1 if the defaults are slower than real time or use 1 GB, or if --help takes 0.3 s.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DATA, HERE, OFFLINE, PEER_PYTHON, print_header, print_row, run_peer

from shoalwatch.imaging.motion import Views
from shoalwatch.models.loading import load_detector
from shoalwatch.models.runtime import Network
from shoalwatch.training.export import quantise_nodes

SHOALWATCH = Path(sys.executable).with_name("shoalwatch")
DECODE = """
import av, sys
video = av.open(sys.argv[1])
video.streams.video[0].thread_type = "AUTO"
sum(1 for _ in video.decode(video=0))
"""


def timed(command, folder, repeats):
    """The median seconds and the peak megabytes of a command, each time with no earlier results."""
    runs = []
    for _ in range(repeats):
        shutil.rmtree(folder / "out", ignore_errors=True)
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=OFFLINE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        peak_kb = 0
        while process.poll() is None:  # not rusage, which would count this process's memory too
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak_kb = max(
                [peak_kb, *(int(line.split()[1]) for line in status.splitlines() if "VmHWM" in line)]
            )
            time.sleep(0.01)
        if process.returncode:
            sys.exit(f"{command} failed")
        runs.append((time.perf_counter() - started, peak_kb / 1000))
    return statistics.median(seconds for seconds, _ in runs), max(megabytes for _, megabytes in runs)


def make_clip(source, path, seconds):
    """Like an action camera's: 1080p30 H.264 at 30 Mbit/s, a key frame a second, no B-frames."""
    coding = "-c:v libx264 -preset veryfast -bf 0 -g 30 -b:v 30M -maxrate 30M -bufsize 30M"
    looped = ["-stream_loop", "-1", "-i", source, "-t", str(seconds), "-an", "-vf", "fps=30,scale=1920:1080"]
    subprocess.run(["ffmpeg", "-v", "error", *looped, *coding.split(), path], check=True)
    megabits = path.stat().st_size * 8 / seconds / 1e6
    print(f"{seconds} s at {megabits:.1f} Mbit/s, {len(os.sched_getaffinity(0))} cores")


def whole_commands(folder, seconds, repeats, every_frame):
    ours, theirs = [SHOALWATCH, "analyse", "clip.mp4", "-o", "out"], [PEER_PYTHON, HERE / "peer_yolo.py"]
    commands = {
        "Decoding alone": [sys.executable, "-c", DECODE, "clip.mp4"],
        "`general`, 5 Hz (the defaults)": ours,
        "`fast`, 5 Hz": [*ours, "--detector", "fast"],
        "YOLO26n, 5 Hz, as installed": [*theirs, "yolo26n.pt", "clip.mp4", "6"],
        "YOLO26n, 5 Hz, OpenVINO": [*theirs, "yolo26n_openvino_model", "clip.mp4", "6"],
        "`fast`, every frame": [*ours, "--detector", "fast", "--rate", "all"],
        "YOLO26n, every frame, as installed": [*theirs, "yolo26n.pt", "clip.mp4", "1"],
        "YOLO26n, every frame, OpenVINO": [*theirs, "yolo26n_openvino_model", "clip.mp4", "1"],
    }
    print_header("Command", "Times real time", "Share of decoding's speed", "Peak memory, MB")
    results = []
    for name, command in commands.items():
        if "every frame" in name and not every_frame:
            continue
        results.append(timed(command, folder, repeats))
        print_row(name, seconds / results[-1][0], results[0][0] / results[-1][0], round(results[-1][1]))
    return results[1]


def networks_alone(folder):
    """One frame on one core, in ONNX Runtime."""
    rng = np.random.default_rng(0)
    planes = rng.random((1, 3, 384, 640), np.float32)
    shutil.copyfile(folder / "yolo26n.onnx", folder / "int8.onnx")
    kinds = ["Conv", "Add", "Mul", "Sigmoid", "Concat", "Resize", "MaxPool", "Split"]
    quantise_nodes(folder / "int8.onnx", [{"images": planes}], op_types_to_quantize=kinds)
    cases = {
        f"YOLO26n, {kind}, 640x384": (Network(folder / file), planes)
        for kind, file in (("FP32", "yolo26n.onnx"), ("INT8", "int8.onnx"))
    }
    for detector in map(load_detector, ("fast", "general")):
        width, height = detector.fit((1920, 1080))
        stack = Views.still(rng.integers(256, size=(height, width, 3), dtype=np.uint8)).stacked()[None]
        cases[f"`{detector.name}`, INT8, {width}x{height}"] = detector.network, stack
    times = {name: [] for name in cases}
    for _ in range(30):
        for name, (network, batch) in cases.items():
            started = time.perf_counter()
            network.run(batch)
            times[name].append(1000 * (time.perf_counter() - started))
    print_header("Network alone", "ms a frame on one core")
    for name, runs in times.items():
        print_row(name, statistics.median(runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, default=DATA / "hd" / "mangrove-1080p.mp4")
    parser.add_argument("--clip", type=Path, help="a finished clip of that length, to use as it is")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--every-frame", action="store_true", help="also time the runs on every frame")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.clip:
            shutil.copyfile(options.clip, folder / "clip.mp4")
        else:
            make_clip(options.source, folder / "clip.mp4", options.seconds)
        run_peer("peer_yolo.py", "export", cwd=folder)
        seconds, megabytes = whole_commands(folder, options.seconds, options.repeats, options.every_frame)
        networks_alone(folder)
        help_s, _ = timed([SHOALWATCH, "--help"], folder, 9)
    print(f"\n--help: {help_s:.2f} s")
    return int(seconds > options.seconds or megabytes >= 1000 or help_s >= 0.3)


if __name__ == "__main__":
    sys.exit(main())
