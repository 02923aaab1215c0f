"""A season of short timed clips from a fish pass, against the same simulated footage in one file.

The simulated fish swim to and fro. One long track of that is at most one crossing, so the clips have more.
"""

import argparse
import csv
import resource
import subprocess
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

import av
from common import SHOALWATCH, print_header, print_row, timed

import shoalwatch
from shoalwatch.video.writer import write_video

ZONE, FIRST = "Europe/Oslo", datetime(2025, 10, 1, 22, tzinfo=UTC)
SCENES, FPS, WHOLE = 12, 15, "weir_20251002_000000.mp4"


def scenes(folder, clip_s, size):
    """One simulated recording, cut into pieces of a clip's length."""
    frames = shoalwatch.simulate(3, SCENES * clip_s, seed=1, size=size, fps=FPS, arriving=False)
    write_video(folder / "source.mp4", ((frame.time_s, frame.image) for frame in frames), FPS)
    cut = f"-g {FPS * clip_s} -sc_threshold 0 -bf 0 -f segment -segment_time {clip_s} -reset_timestamps 1"
    ffmpeg("-i", folder / "source.mp4", *cut.split(), folder / "scene%02d.mp4")
    return sorted(folder.glob("scene*.mp4"))[:SCENES]


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)


def write_clip(scene, folder, start):
    """Named as a recorder would, in local time. Its tag makes it no copy of another."""
    stem = f"{start.astimezone(ZoneInfo(ZONE)):%Y-%m-%d/weir_%Y%m%d_%H%M%S}"
    path = next(each for n in count() if not (each := folder / f"{stem}{'_2' * n}.mp4").exists())
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(scene) as source, av.open(path, "w") as clip:
        clip.metadata["creation_time"] = start.isoformat()
        stream = clip.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.dts is not None:
                packet.stream = stream
                clip.mux(packet)


def make_footage(folder, clips, clip_s, every_s, width):
    pieces = scenes(folder, clip_s, (width, width * 9 // 16))
    order = [pieces[number % SCENES] for number in range(clips)]
    for number, scene in enumerate(order):
        write_clip(scene, folder / "clips", FIRST + timedelta(seconds=number * every_s))
    (folder / "list.txt").write_text("".join(f"file {scene.name}\n" for scene in order))
    ffmpeg("-f", "concat", "-i", folder / "list.txt", "-c", "copy", folder / WHOLE)


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def run(folder, footage, detector):
    """Seconds on the clock and of the processor, peak megabytes, crossings, and whether the hours agree."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = f"-o out --line 0.5,0,0.5,1 --upstream left --timezone {ZONE} --detector {detector}"
    seconds, megabytes = timed([SHOALWATCH, "analyse", footage, *options.split()], folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    crossings, totals = read(folder / "out" / "crossings.csv"), Counter()
    for row in read(folder / "out" / "passage_hourly.csv"):
        totals[row["date_time"][:13], row["date_time"][-6:], row["direction"]] += int(row["count"] or 0)
    listed = Counter((row["date_time"][:13], row["date_time"][-6:], row["direction"]) for row in crossings)
    return seconds, sum(after[:2]) - sum(before[:2]), round(megabytes), len(crossings), +totals == listed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=10_000)
    parser.add_argument("--clip-seconds", type=int, default=2)
    parser.add_argument("--every", type=int, default=420, help="seconds from one clip's start to the next")
    parser.add_argument("--width", type=int, default=640)
    parser.add_argument("--detector", default="fast")
    parser.add_argument("--folder", type=Path, help="where to keep the footage for another run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        if not (folder / WHOLE).exists():
            make_footage(folder, options.clips, options.clip_seconds, options.every, options.width)
        print_header("Footage", "Seconds", "Processor seconds", "Peak MB", "Crossings", "Hourly totals agree")
        print_row("One file", *(one := run(folder, WHOLE, options.detector)))
        print_row(
            f"{len([*folder.glob('clips/*/*')])} clips", *(many := run(folder, "clips", options.detector))
        )
        print_row("Ratio", many[0] / one[0], many[1] / one[1], "", "", "")


if __name__ == "__main__":
    main()
