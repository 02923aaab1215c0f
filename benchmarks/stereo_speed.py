"""A simulated stereo drop, synchronised and measured, against its left camera alone. Needs ffmpeg."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from common import SHOALWATCH, print_header, print_row, timed

from shoalwatch.simulation.stereo import write_stereo_clip

TURN_S = 10


def make_drop(folder, seconds):
    """One simulated turn, repeated."""
    clip = write_stereo_clip(folder / "turn", seconds=TURN_S)
    (folder / "drop").mkdir()
    for source in clip.left, clip.right:
        repeat = ["-stream_loop", str(seconds // TURN_S - 1), "-i", source, "-c", "copy"]
        subprocess.run(["ffmpeg", "-v", "error", *repeat, folder / "drop" / source.name], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--detector", default="general")
    parser.add_argument("--folder", type=Path, help="keeps the footage for another run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).absolute()
        if not (folder / "drop").exists():
            make_drop(folder, options.seconds)
        analyse = [SHOALWATCH, "analyse", "-o", "out", "--detector", options.detector]
        alone_s, _ = timed([*analyse, *folder.glob("drop/Left*")], folder)
        paired_s, _ = timed([*analyse, "drop", "--calibration", "turn/rig.json"], folder)
        print_header("Left alone, s", "Stereo, s", "Ratio")
        print_row(alone_s, paired_s, paired_s / alone_s)


if __name__ == "__main__":
    main()
