"""What the benchmarks share."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("SHOALWATCH_DATA", HERE.parents[1] / "shared" / "data"))
PEER_PYTHON = os.environ.get("SHOALWATCH_PEER_PYTHON", str(HERE.parent / ".venv-peers" / "bin" / "python"))
_SWITCHES = "YOLO_OFFLINE", "ORT_DISABLE_TELEMETRY", "OPENVINO_TELEMETRY_OPTOUT"
OFFLINE = {**os.environ, **dict.fromkeys(_SWITCHES, "1"), "YOLO_AUTOINSTALL": "0"}
SHOALWATCH = Path(sys.executable).with_name("shoalwatch")
DECODE = """
import av, sys
video = av.open(sys.argv[1])
video.streams.video[0].thread_type = "AUTO"
sum(1 for _ in video.decode(video=0))
"""


def timed(command, folder, repeats=1, fresh=True):
    """The median seconds and the peak megabytes of a command, by default with no earlier results."""
    runs = []
    for _ in range(repeats):
        if fresh:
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


def looped(source, path, seconds, coding, turn_s=5):
    """A clip of 30 frames and a key frame a second, which repeats the source's start."""
    once, ffmpeg = path.with_stem("once"), ["ffmpeg", "-v", "error", "-y"]
    subprocess.run(
        [*ffmpeg, "-i", source, *f"-t {turn_s} -an -r 30 -g 30 -sc_threshold 0 {coding}".split(), once],
        check=True,
    )
    subprocess.run(
        [*ffmpeg, "-stream_loop", str(seconds // turn_s - 1), "-i", once, "-c", "copy", path], check=True
    )
    return path


def run_peer(script, *arguments, **options):
    command = [PEER_PYTHON, HERE / script, *arguments]
    return subprocess.run(
        command, env=OFFLINE, check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def print_row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def print_header(*titles):
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")
