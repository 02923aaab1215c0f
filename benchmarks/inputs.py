"""Whole commands on inputs of many shapes, each beside decoding alone. Needs ffmpeg.

Exits with 1 if ten times the footage takes over 10.5 times as long, or a fifth more memory.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import DATA, DECODE, SHOALWATCH, looped, print_header, print_row, timed

MANGROVE, TANK = DATA / "hd" / "mangrove-1080p.mp4", DATA / "tracks" / "tank.mp4"
H264, HEVC = (
    "-c:v libx264 -preset veryfast -bf 0",
    "-c:v libx265 -preset ultrafast -x265-params log-level=none",
)
CLIPS = {
    "720p H.264, 10 s": (MANGROVE, 10, f"-s 1280x720 {H264} -b:v 10M"),
    "1080p HEVC, 20 s": (MANGROVE, 20, f"-s 1920x1080 {HEVC} -b:v 20M"),
    "4K H.264, 10 s": (MANGROVE, 10, f"-s 3840x2160 {H264} -b:v 60M"),
    "4K HEVC, 10 s": (MANGROVE, 10, f"-s 3840x2160 {HEVC} -b:v 45M"),
    "720p empty, 20 s": (MANGROVE, 20, f"-vf crop=320:180:0:0 -s 1280x720 {H264} -b:v 10M"),
    "720p crowded, 20 s": (TANK, 20, f"-s 1280x720 {H264} -b:v 10M"),
}
MODES = {"defaults": [], "`fast`": ["--detector", "fast"], "`fast --skim`": ["--detector", "fast", "--skim"]}


def analyse(source, *options):
    return [SHOALWATCH, "analyse", source, "-o", "out", *options]


def formats(folder):
    print_header("Share of decoding's speed", "Decoding, s", *MODES, "MB, defaults")
    for name, (source, seconds, coding) in CLIPS.items():
        clip = looped(source, folder / "clip.mp4", seconds, coding, 2)
        decoding_s, _ = timed([sys.executable, "-c", DECODE, clip], folder)
        runs = [timed(analyse(clip, *options), folder) for options in MODES.values()]
        print_row(name, decoding_s, *(decoding_s / seconds for seconds, _ in runs), round(runs[0][1]))


def lengths(folder):
    print_header("`fast` on 640x360", "Seconds", "MB")
    runs = []
    for minutes in 6, 60:
        clip = looped(MANGROVE, folder / "clip.mp4", 60 * minutes, f"-s 640x360 {H264} -b:v 1M")
        runs.append(timed(analyse(clip, *MODES["`fast`"]), folder))
        print_row(f"{minutes} minutes", runs[-1][0], round(runs[-1][1]))
    for name in "coco", "viame", "mot":
        shutil.rmtree(folder / "export", ignore_errors=True)
        seconds, megabytes = timed(
            [SHOALWATCH, "export", "out", "--format", name, "-o", "export"], folder, fresh=False
        )
        print_row(f"`export --format {name}` of that", seconds, round(megabytes))
    return runs[1][0] > 10.5 * runs[0][0] or runs[1][1] > 1.2 * runs[0][1]


def numbers(folder):
    print_header("`fast` on", "Seconds", "MB", "Run again, s")
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", MANGROVE, "-frames:v", "1", folder / "one.jpg"], check=True
    )
    clip = looped(MANGROVE, folder / "one.mp4", 2, f"-s 1280x720 {H264} -b:v 4M", 2)
    for name, file, count in (
        ("stills of 1080p", folder / "one.jpg", 10_000),
        ("files of 720p, 2 s", clip, 500),
    ):
        (card := folder / str(count)).mkdir()
        for number in range(count):
            shutil.copyfile(file, card / f"{number}{file.suffix}")
        seconds, megabytes = timed(command := analyse(card, *MODES["`fast`"]), folder)
        print_row(f"{count:,} {name}", seconds, round(megabytes), timed(command, folder, fresh=False)[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["formats", "lengths", "numbers"])
    with tempfile.TemporaryDirectory() as scratch:
        return int(any([globals()[part](Path(scratch)) for part in parser.parse_args().parts]))  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
