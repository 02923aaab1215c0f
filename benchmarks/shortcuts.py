"""What the cascade and --skim cost in accuracy, on real clips. Needs ffmpeg."""

import argparse
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row

import shoalwatch
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.results.record import open_record
from shoalwatch.video.reader import VideoReader

TANK, TANK_FISH = DATA / "tracks" / "tank.mp4", 10
MIN_S = 8


def summaries(clips, folder, **options):
    rows = {row.deployment: row for row in shoalwatch.analyse(clips, folder, **options).summary}
    return [rows[clip.stem] for clip in clips]


def cascade(scratch):
    """Farmtank has one frame a second, all of which `general` sees, so it is left out."""
    truths = defaultdict(dict, tank={TANK: TANK_FISH})
    for frames in read_splits(DATA / "detect")[1].by_file():
        if frames[0].source in ("deepfish", "seagrass"):
            truths[frames[0].source][frames[0].path] = max(len(frame.fish) for frame in frames)
    print_header(
        "Source", "Clips", "MaxN error", "With --thorough", "Same MaxN", "MeanCount, % of thorough's"
    )
    for source, truth in truths.items():
        runs = [summaries([*truth], scratch / f"{source}-{flag}", thorough=flag) for flag in (False, True)]
        ours, full = (np.array([(row.max_n, row.mean_count) for row in rows]).T for rows in runs)
        errors = (np.abs(max_n - [*truth.values()]).mean() for max_n, _ in (ours, full))
        print_row(
            source, len(truth), *errors, (ours[0] == full[0]).sum(), 100 * ours[1].sum() / full[1].sum()
        )


def with_key_frames(sources, folder):
    """Copies of the longer clips, with a key frame a second as cameras write them."""
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        with VideoReader(source) as video:
            suited, fps = video.fps >= 5 and video.duration_s >= MIN_S, round(video.fps)
        if suited:
            coding = f"-an -c:v libx264 -preset veryfast -crf 18 -bf 0 -g {fps} -sc_threshold 0"
            copy = folder / f"{source.stem}.mp4"
            if not copy.exists():
                subprocess.run(["ffmpeg", "-v", "error", "-i", source, *coding.split(), copy], check=True)
            yield copy


def skim(scratch):
    sources = {
        "deepfish": (DATA / "detect" / "clips").glob("deepfish-*"),
        "seagrass": (DATA / "detect" / "clips").glob("seagrass-*"),
        "sablefish": (DATA / "behaviour" / "startle").glob("*.og?"),
        "tank": [TANK],
    }
    print_header(
        "Source", "Clips", "Same MaxN", "Within one", "Share of frames", "Same, in full but 0.2 s later"
    )
    for source, paths in sources.items():
        clips, max_n, frames = [*with_key_frames(sorted(paths), scratch / source)], [], []
        for name, options in ("skim", {"skim": True}), ("full", {}), ("later", {"start": 0.2}):
            folder = scratch / f"{source}-{name}"
            max_n.append([row.max_n for row in summaries(clips, folder, detector="fast", **options)])
            with open_record(folder) as record:
                frames.append(sum(len(record.load(each).samples) for each in record.statuses()))
        skimmed, later = (np.abs(np.subtract(max_n[row], max_n[1])) for row in (0, 2))
        print_row(
            source, len(clips), sum(skimmed == 0), sum(skimmed <= 1), frames[0] / frames[1], sum(later == 0)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["cascade", "skim"])
    with tempfile.TemporaryDirectory() as scratch:
        for part in parser.parse_args().parts:
            globals()[part](Path(scratch))


if __name__ == "__main__":
    main()
