"""Count the fish that cross a line, by the rule of the Caltech Fish Counting benchmark."""

from collections.abc import Container
from typing import NamedTuple

import cv2
import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.detections import centres

MIN_TRAVEL = 0.05
"""Between a track's first and last places, in widths and heights of the frame."""
MAX_STEP_S = 2.0
"""No fish can be followed between frames that are farther apart."""


class PassageRow(NamedTuple):
    deployment: str
    taxon: str
    direction: str
    fish: int | None
    """None where no fish could be followed."""


def passage_obstacle(analysis: Analysis, line: list[float]) -> str | None:
    """Why no crossing could be seen in video that was observed."""
    if not analysis.analysed_s or analysis.skimmed or not len(samples := analysis.samples):
        return None
    if len(samples) > 1 and (step_s := np.median(np.diff(samples["time_s"]))) > MAX_STEP_S + 1e-3:
        return f"its frames are {step_s:.3g} s apart, which is too far to follow a fish"
    width, height = samples[["width", "height"]][0].tolist()
    ends = np.reshape(line, (2, 2)) * ((width, height) if max(line) <= 1 else 1)
    if not cv2.clipLine((0, 0, width, height), *ends.clip(-1e9, 1e9).astype(int).tolist())[0]:
        return f"the line lies outside its {width}x{height} picture"
    return None


def passage(analysis: Analysis, line: list[float], taxa: Container[str]) -> list[PassageRow]:
    """`line` is in pixels, or in shares of the frame if none of its numbers is over 1."""
    name, fish = analysis.deployment.name, analysis.tracked[analysis.tracked.counted]
    frames, seen = analysis.samples[fish.samples], len(analysis.samples) > 0
    known = seen and analysis.analysed_s > 0 and not analysis.skimmed and not passage_obstacle(analysis, line)
    size = np.array(analysis.samples[["width", "height"]][0].tolist() if seen else (1, 1))
    ends = np.reshape(line, (2, 2)) / (1 if max(line) <= 1 else size)
    upright = bool(np.abs(np.diff(ends * size, axis=0)).argmax())
    ends = ends[np.argsort(ends[:, int(upright)])][
        :: -1 if upright else 1
    ]  # so that right, or down, is positive
    rows, ways = crossings(
        fish.tracks, centres(fish.detections.boxes) / np.c_[frames["width"], frames["height"]], ends
    )
    return [
        PassageRow(
            name,
            taxon,
            direction,
            int(((fish.detections.classes[rows] == label) & (ways == way)).sum()) if known else None,
        )
        for label, taxon in enumerate(analysis.taxa)
        if taxon in taxa
        for way, direction in zip((-1, 1), ("left", "right") if upright else ("up", "down"), strict=True)
    ]


def crossings(tracks: np.ndarray, places: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each track that ends on the other side, a row of it and the side that it reached, as -1 or 1.

    A fish that lingers or turns back has no more crossings than one; one that goes round an end has none.
    """
    order, along = np.argsort(tracks, kind="stable"), ends[1] - ends[0]
    offsets = places[order] - ends[0]
    across = offsets @ np.array([-along[1], along[0]])
    _, firsts, owners, sizes = np.unique(
        tracks[order], return_index=True, return_inverse=True, return_counts=True
    )
    lasts, beyond = firsts + sizes - 1, (across > 0).astype(int)
    steps = np.flatnonzero((np.diff(beyond) != 0) & (np.diff(owners) == 0))
    share = across[steps] / (across[steps] - across[steps + 1])
    where = (
        (offsets[steps] + share[:, None] * (offsets[steps + 1] - offsets[steps])) @ along / (along @ along)
    )
    through = np.bincount(owners[steps], np.diff(beyond)[steps] * ((where >= 0) & (where <= 1)), len(firsts))
    ways = beyond[lasts] - beyond[firsts]
    passed = (ways * through > 0) & (np.linalg.norm(offsets[lasts] - offsets[firsts], axis=1) >= MIN_TRAVEL)
    return order[lasts[passed]], ways[passed]
