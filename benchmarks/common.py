"""What the benchmarks share."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ.get("SHOALWATCH_DATA", HERE.parents[1] / "shared" / "data"))
PEER_PYTHON = os.environ.get("SHOALWATCH_PEER_PYTHON", str(HERE.parent / ".venv-peers" / "bin" / "python"))
_SWITCHES = "YOLO_OFFLINE", "ORT_DISABLE_TELEMETRY", "OPENVINO_TELEMETRY_OPTOUT"
OFFLINE = {**os.environ, **dict.fromkeys(_SWITCHES, "1"), "YOLO_AUTOINSTALL": "0"}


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
