"""Kill `analyse` at random moments, run it to its end, and compare its tables with an unbroken run's."""

import argparse
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import DATA, SHOALWATCH


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*.csv")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("options", nargs="*", help="for `analyse`, after --")
    asked, rng = parser.parse_args(), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        out, clips = (
            Path(scratch),
            [DATA / "tracks" / "tank.mp4", *sorted(DATA.glob("behaviour/startle/*.og?"))[:3]],
        )
        command = [SHOALWATCH, "analyse", *clips, "-o", out, *asked.options]
        started = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        whole_s, expected, kills, ended, wrong = time.monotonic() - started, tables(out), 0, 0, 0
        while kills < asked.kills:
            shutil.rmtree(out)
            while True:
                try:
                    patience_s = rng.uniform(0, 0.7 * whole_s) if kills < asked.kills else None
                    subprocess.run(command, check=True, capture_output=True, timeout=patience_s)
                    break
                except subprocess.TimeoutExpired:  # it has had SIGKILL
                    kills += 1
            ended, wrong = ended + 1, wrong + (tables(out) != expected)
    print(f"{kills} kills in {ended} runs of {whole_s:.0f} s: {wrong} ended with other tables.")
    return wrong


if __name__ == "__main__":
    sys.exit(main())
