"""Simulated footage for the manual's screenshots: a survey, a drop with its descent, and a fish pass."""

import csv
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.simulation.sprites import draw_fish, paste, posed
from shoalwatch.simulation.swimming import STATES, School
from shoalwatch.video.writer import write_video

SIZE, FPS, SECONDS = (896, 504), 10, 6
SPECIES = {"Fictus striatus": 11, "Fictus argenteus": 5, "Simula aurea": 36, "Simula maculata": 31}
"""Each with the seed from which it is drawn."""
SURVEY = {
    "N01": ("North reef", [5, 2, 0, 0]),
    "N02": ("North reef", [4, 1, 1, 0]),
    "N03": ("North reef", [3, 3, 0, 1]),
    "S01": ("South bank", [2, 0, 4, 0]),
    "S02": ("South bank", [3, 1, 2, 0]),
}
"""Each deployment's site, and its number of each species."""
SMALL = 640, 360

Truth = list[list[tuple[str, np.ndarray]]]
"""For each frame, every fish's species and centre."""


def film(path: Path, seed: int, counts: list[int]) -> Truth:
    rng, truth = np.random.default_rng(seed), []
    names = rng.permutation(np.repeat(list(SPECIES), counts)).tolist()
    water = SCENERIES["sea"](rng, SIZE)
    school = School(rng, len(names), 0, np.array(SIZE, float), SECONDS / 4)
    school.sprites = [draw_fish(np.random.default_rng(SPECIES[name])) for name in names]

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for time_s in np.arange(SECONDS * FPS) / FPS:
            image = water.copy()
            for sprite, centre in school.poses():
                paste(image, sprite, centre - np.divide(sprite.shape[1::-1], 2))
            truth.append(list(zip(names, school.positions.copy(), strict=True)))
            yield time_s, image
            school.swim(time_s, 1 / FPS, STATES["normal"], time_s)

    write_video(path, frames(), FPS)
    return truth


def simulate_survey(folder: Path) -> dict[str, Truth]:
    """Writes `footage/` and `drops.csv`."""
    rows, truths = [["Deployment", "File", "Start (s)", "Soak (s)", "Site", "Date"]], {}
    for seed, (name, (site, counts)) in enumerate(SURVEY.items(), 1):
        file = f"GX01000{seed}.MP4"
        truths[name] = film(folder / "footage" / file, seed, counts)
        rows.append([name, file, "1", str(SECONDS - 1), site, "14/06/2025"])
    with (folder / "drops.csv").open("w", newline="", encoding="utf-8") as sheet:
        csv.writer(sheet).writerows(rows)
    return truths


def simulate_drop(folder: Path) -> None:
    """Fifty seconds, in which the camera sinks for ten and is lifted for eight."""
    rng, (width, height) = np.random.default_rng(3), SMALL
    seabed = SCENERIES["sea"](rng, SMALL)
    column = np.vstack([np.linspace((150, 215, 235), seabed[0], 3 * height).astype(np.uint8), seabed])
    column[rng.integers(3 * height, size=3000), rng.integers(width, size=3000)] = 230
    school = School(rng, 4, 0, np.array(SMALL, float), 0)

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for time_s in np.arange(50 * 5) / 5:
            scene = column.copy()
            for sprite, centre in school.poses():
                paste(scene[-height:], sprite, centre - np.divide(sprite.shape[1::-1], 2))
            top = round(3 * height * min(time_s / 10, 1, (50 - time_s) / 8))
            yield time_s, scene[top : top + height]
            school.swim(time_s, 1 / 5, STATES["normal"], time_s)

    write_video(folder / "footage" / "N01.mp4", frames(), 5)


def simulate_pass(folder: Path) -> None:
    """Clips of three seconds, as a motion trigger cuts them, on four days."""
    rng = np.random.default_rng(5)
    wall, fish = SCENERIES["tank"](rng, SMALL), draw_fish(np.random.default_rng(SPECIES["Fictus argenteus"]))
    for hour in sorted(rng.choice([24 * day + hour for day in range(4) for hour in range(3, 14)], 24, False)):
        swimmers = [
            (rng.uniform(110, 150), rng.choice([-1, -1, -1, 1]), rng.uniform(-0.8, 0.8), top)
            for top in rng.permutation([40, 140, 240])[: rng.integers(1, 4)]
        ]
        frames = []
        for time_s in np.arange(3 * FPS) / FPS:
            frames.append((time_s, image := wall.copy()))
            for length, way, late_s, top in swimmers:
                left = (SMALL[0] - length) / 2 + way * 140 * (time_s - 1.5 - late_s)
                paste(image, posed(fish, length, 0, way), np.array([left, top + 8 * np.sin(3 * time_s)]))
        filmed = datetime(2025, 6, 14) + timedelta(hours=int(hour), seconds=int(rng.integers(3500)))
        write_video(folder / "footage" / f"weir_{filmed:%Y%m%d_%H%M%S}.mp4", frames, FPS)
