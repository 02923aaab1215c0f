"""Touchdown and the haul: on real clips with a made deck, descent and haul, and on every clip as it is.

Needs ffmpeg.
"""

import argparse
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row
from made_drops import SIZE, MadeDrop

from shoalwatch.analysis.soak import find_soak
from shoalwatch.video.folders import media_below
from shoalwatch.video.seeking import SparseReader
from shoalwatch.video.stills import is_still
from shoalwatch.video.writer import write_video

SCENES = {
    "Fixed bottom": [
        "taxa/clips/7117_Caranx_sexfasciatus_juvenile.mp4",
        "taxa/clips/9862_Acanthopagrus_palmaris.mp4",
        "taxa/clips/9907_acanthopagrus_palmaris.mp4",
        "detect/clips/deepfish-7393_F1.mp4",
        "detect/clips/deepfish-7398_F1.mp4",
        "detect/clips/deepfish-7623_F2.mp4",
    ],
    "Seagrass in a swell": [
        "detect/clips/seagrass-04C2_Luderick_10_d7.mp4",
        "detect/clips/seagrass-2205_Luderick_25_d15.mp4",
    ],
}
"""Their clips were not looked at while the search was written."""
MINUTES = 1, 10, 90
FPS, CHUNK_S = 10, 10


def scene(name):
    """Five seconds, which to and fro make a chunk."""
    with SparseReader([DATA / name]) as video:
        frames = [*islice(video.frames(0, 0, lambda _: SIZE, end_s=5), 200)]
    times_s = [frame.time_s for frame in frames]
    return [frames[row].image for row in np.searchsorted(times_s, np.linspace(0, times_s[-1], 5 * FPS + 1))]


def made_drop(frames, minutes, seed):
    rng, length_s = np.random.default_rng(seed), 60 * minutes
    touchdown_s, haul_s = length_s * rng.uniform(0.1, 0.4), length_s * rng.uniform(0.75, 0.88)
    return MadeDrop(
        frames=frames,
        length_s=length_s,
        touchdown_s=touchdown_s,
        haul_s=haul_s,
        descent_s=rng.choice([6, 12, 20]),
        approach=rng.choice(["sinks", "swings", "zooms", "slows"]),
        arm=rng.random() < 0.5,
        surge=rng.choice([0, 0.004, 0.015]),
        bumps_s=(rng.uniform(touchdown_s + 8, haul_s - 11),) * rng.integers(2),
        silt=rng.random() < 0.3,
        seed=seed,
    )


def write_drop(drop, folder):
    """Chunks in which nothing happens are encoded once, and repeated."""
    busy = [(drop.touchdown_s - drop.descent_s, drop.touchdown_s + 8), *((at, at + 3) for at in drop.bumps_s)]
    busy.append((drop.haul_s, drop.haul_s + drop.descent_s))
    listing = []
    for start_s in range(0, drop.length_s, CHUNK_S):
        is_busy = any(first < start_s + CHUNK_S and last > start_s for first, last in busy)
        chunk = folder / (
            f"{start_s}.mp4" if is_busy else f"after-{sum(last <= start_s for _, last in busy)}.mp4"
        )
        if not chunk.exists():
            times_s = start_s + np.arange(CHUNK_S * FPS) / FPS
            write_video(chunk, ((time_s, drop.picture(time_s)) for time_s in times_s), FPS)
        listing.append(f"file {chunk.name}\nduration {CHUNK_S}\n")
    (folder / "list").write_text("".join(listing))
    subprocess.run(
        ["ffmpeg", "-v", "error", "-f", "concat", "-i", "list", "-c", "copy", "drop.mp4"],
        cwd=folder,
        check=True,
    )
    return folder / "drop.mp4"


def soak_of(path):
    with SparseReader([path]) as video:
        return find_soak(video)


def made():
    print_header("Scene", "Minutes", "Ends within 2 s", "Missed", "Worst of the rest, s", "CPU s a drop")
    for kind, names in SCENES.items():
        scenes = [*map(scene, names)]
        for minutes in MINUTES:
            errors_s, spent_s = [], 0.0
            for number, frames in enumerate(scenes):
                drop = made_drop(frames, minutes, 100 * minutes + number)
                with tempfile.TemporaryDirectory() as folder:
                    path, started = write_drop(drop, Path(folder)), time.process_time()
                    ends = zip(soak_of(path), (drop.touchdown_s, drop.haul_s), strict=True)
                    spent_s += time.process_time() - started
                errors_s += [abs(found - true) if found else np.inf for found, true in ends]
            close, found = sum(error <= 2 for error in errors_s), [*filter(np.isfinite, errors_s)]
            missed, worst_s = len(errors_s) - len(found), float(max(found, default=np.nan))
            print_row(kind, minutes, f"{close} of {len(errors_s)}", missed, worst_s, spent_s / len(scenes))


def real():
    clips = [path for path in media_below(DATA) if not is_still(path)]
    trimmed = [(path.name, soak) for path in clips if any(soak := soak_of(path))]
    print(f"\n{len(trimmed)} of {len(clips)} clips lose footage.", *trimmed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["made", "real"], help="made, real or both")
    for part in parser.parse_args().parts:
        {"made": made, "real": real}[part]()
