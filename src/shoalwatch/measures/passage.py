"""One deployment's passage: its crossings, and the time in which one could have been seen."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.measures.crossings import Crossing, CrossingFinder, frame_size
from shoalwatch.measures.line import UPSTREAM, CountingLine

MAX_STEP_S = 2.0
"""No fish can be followed between frames that are farther apart."""


class PassageRow(NamedTuple):
    deployment: str
    taxon: str
    direction: str
    fish: int | None
    """None where no fish could be followed."""


@dataclass(frozen=True, kw_only=True)
class Passage:
    directions: tuple[str, str]
    """The net count is the second less the first."""
    crossings: list[Crossing]
    observed: list[tuple[float, float]]
    """The stretches of the deployment's clock in which fish could be followed."""
    arriving: list[Crossing] = field(default_factory=list)
    leaving: list[Crossing] = field(default_factory=list)
    """Halves of crossings, at the start and the end of the footage. They count only with their other half."""


def measure_passage(analysis: Analysis, line: CountingLine) -> Passage:
    samples = analysis.samples
    # With no frame, the line is taken to lie as it would in a square picture.
    directions = line.directions(frame_size(samples))
    if not len(samples) or not analysis.analysed_s or analysis.skimmed or _obstacle(analysis, line):
        return Passage(directions=directions, crossings=[], observed=[])
    start_s = analysis.deployment.start_s
    edges = [start_s, *(edge for gap in sorted(analysis.gaps) for edge in gap), start_s + analysis.window_s]
    observed = [span for span in zip(edges[::2], edges[1::2], strict=True) if span[1] - span[0] > 1e-3]
    if not analysis.tracked.counted.any():
        return Passage(directions=directions, crossings=[], observed=observed)
    finder = CrossingFinder(analysis.tracked, samples, analysis.taxa, line, analysis.review)
    return Passage(
        directions=directions,
        crossings=finder.whole(),
        observed=observed,
        arriving=finder.cut_off(at_end=False),
        leaving=finder.cut_off(at_end=True),
    )


def passage_rows(name: str, passage: Passage, taxa: Iterable[str]) -> list[PassageRow]:
    counts = Counter((each.taxon, each.direction) for each in passage.crossings if each.counted)
    return [
        PassageRow(name, taxon, direction, counts[taxon, direction] if passage.observed else None)
        for taxon in taxa
        for direction in passage.directions
    ]


def passage_caveats(analysis: Analysis, line: CountingLine, passage: Passage) -> Iterator[str]:
    if not len(analysis.samples) or not analysis.analysed_s or analysis.skimmed:
        return
    if not passage.observed and (obstacle := _obstacle(analysis, line)):
        yield f"its passage is not counted, as {obstacle}"
    elif line.upstream and UPSTREAM not in passage.directions:
        yield (
            f"upstream is said to be {line.upstream}, which runs along its line, so its directions are "
            f"{' and '.join(passage.directions)} in the picture"
        )


def _obstacle(analysis: Analysis, line: CountingLine) -> str | None:
    """Why no crossing could be seen in video that was observed."""
    samples = analysis.samples
    if len(samples) > 1 and (step_s := np.median(np.diff(samples["time_s"]))) > MAX_STEP_S + 1e-3:
        return f"its frames are {step_s:.3g} s apart, which is too far to follow a fish"
    width, height = frame_size(samples)
    ends = line.pixels((width, height)).clip(-1e9, 1e9).astype(int).tolist()
    if not cv2.clipLine((0, 0, width, height), *ends)[0]:
        return f"the line lies outside its {width}x{height} picture"
    return None
