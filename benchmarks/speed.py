"""Whole commands beside decoding alone, YOLO26n and RF-DETR, in one run. Needs ffmpeg and the peers.

Exits with 1 if the defaults are slower than real time or use 1 GB, or if --help takes 0.3 s.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import (
    DATA,
    DECODE,
    HERE,
    PEER_PYTHON,
    SHOALWATCH,
    looped,
    print_header,
    print_row,
    run_peer,
    timed,
)

from shoalwatch.core.frame import MotionViews
from shoalwatch.models.loading import load_detector
from shoalwatch.models.native import graph_inputs
from shoalwatch.models.runtime import OnnxNetwork
from shoalwatch.training.export import quantise_nodes

ACTION_CAMERA = "-s 1920x1080 -c:v libx264 -preset veryfast -bf 0 -b:v 30M -maxrate 30M -bufsize 30M"


def whole_commands(folder, seconds, repeats):
    arguments, yolo = ["analyse", "clip.mp4", "-o", "out"], [PEER_PYTHON, HERE / "peer_yolo.py"]
    ours, fast = [SHOALWATCH, *arguments], ["--detector", "fast"]
    in_openvino = [sys.executable, HERE / "peer_openvino.py", *arguments, *fast]
    commands = {
        "Decoding alone": [sys.executable, "-c", DECODE, "clip.mp4"],
        "The defaults": ours,
        "`--thorough`": [*ours, "--thorough"],
        "RF-DETR Nano, 640 px, as installed": [PEER_PYTHON, HERE / "peer_rfdetr.py", "clip.mp4", "6"],
        "`fast`": [*ours, *fast],
        "`fast --skim`": [*ours, *fast, "--skim"],
        "`fast` in OpenVINO": in_openvino,
        "YOLO26n, as installed": [*yolo, "yolo26n.pt", "clip.mp4", "6"],
        "YOLO26n in OpenVINO": [*yolo, "yolo26n_openvino_model", "clip.mp4", "6"],
        "Every frame: `fast`": [*ours, *fast, "--rate", "all"],
        "Every frame: `fast` in OpenVINO": [*in_openvino, "--rate", "all"],
        "Every frame: YOLO26n, as installed": [*yolo, "yolo26n.pt", "clip.mp4", "1"],
        "Every frame: YOLO26n in OpenVINO": [*yolo, "yolo26n_openvino_model", "clip.mp4", "1"],
    }
    print_header("Command", "Times real time", "Share of decoding's speed", "Peak memory, MB")
    results = []
    for name, command in commands.items():
        results.append(timed(command, folder, repeats))
        print_row(name, seconds / results[-1][0], results[0][0] / results[-1][0], round(results[-1][1]))
    return results[1]


def networks_alone(folder, models):
    """One frame on one core, in ONNX Runtime."""
    rng = np.random.default_rng(0)
    planes = rng.random((1, 3, 384, 640), np.float32)
    shutil.copyfile(folder / "yolo26n.onnx", folder / "int8.onnx")
    kinds = ["Conv", "Add", "Mul", "Sigmoid", "Concat", "Resize", "MaxPool", "Split"]
    quantise_nodes(folder / "int8.onnx", [{"images": planes}], op_types_to_quantize=kinds)
    cases = {
        f"YOLO26n, {kind}, 640x384": (OnnxNetwork(folder / file), [planes])
        for kind, file in (("FP32", "yolo26n.onnx"), ("INT8", "int8.onnx"))
    }
    for detector in map(load_detector, ["fast", "general", *models]):
        width, height = detector.input_size((1920, 1080))
        views = MotionViews.still(rng.integers(256, size=(height, width, 3), dtype=np.uint8))
        inputs = graph_inputs(views, detector.card.settings.get("mixture", False))
        cases[f"`{detector.name}`, {detector.precision}, {width}x{height}"] = detector.network, inputs
    times = {name: [] for name in cases}
    for _ in range(30):
        for name, (network, inputs) in cases.items():
            started = time.perf_counter()
            network.run(*inputs)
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
    parser.add_argument("--models", nargs="*", default=[], help="more model folders, to time alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if options.clip:
            shutil.copyfile(options.clip, folder / "clip.mp4")
        else:
            looped(options.source, folder / "clip.mp4", options.seconds, ACTION_CAMERA)
        print(f"{(folder / 'clip.mp4').stat().st_size * 8 / options.seconds / 1e6:.1f} Mbit/s")
        run_peer("peer_yolo.py", "export", cwd=folder)
        seconds, megabytes = whole_commands(folder, options.seconds, options.repeats)
        networks_alone(folder, options.models)
        help_s, _ = timed([SHOALWATCH, "--help"], folder, 9)
    print(f"\n--help: {help_s:.2f} s")
    return int(seconds > options.seconds or megabytes >= 1000 or help_s >= 0.3)


if __name__ == "__main__":
    sys.exit(main())
