"""What the exports of boxes share: each file's sampled frames, and the counted fish in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shoalwatch.core.analysis import Analysis, Part
from shoalwatch.exports.request import ExportRequest
from shoalwatch.results.layout import file_stem


class Instance(NamedTuple):
    track: int
    box: np.ndarray
    score: float
    taxon: str
    outline: np.ndarray


@dataclass(frozen=True, eq=False)
class SampledFile:
    analysis: Analysis
    part: Part
    rows: list[int]
    """Its frames, in the table of samples."""
    stem: str
    """Safe as a file's name, and no other file's in the export."""

    @property
    def fps(self) -> float:
        """The mean rate of its frames, on the deployment's clock."""
        last = self.analysis.samples[self.rows[-1]]
        return (
            float(f"{last['frame'] / last['file_time_s']:.8g}")
            if last["frame"] and last["file_time_s"]
            else 1
        )

    def image_stem(self, row: int) -> str:
        return f"{self.stem}_{self.analysis.samples['frame'][row]:07}"

    def instances(self, row: int) -> list[Instance]:
        here = self.analysis.tracked.at(row)
        fish = here[here.counted]
        found = fish.detections
        taxa = [self.analysis.taxa[label] for label in found.classes]
        return [
            *map(
                Instance, fish.tracks.tolist(), found.boxes, found.scores.tolist(), taxa, found.each_outline()
            )
        ]


def sampled_files(request: ExportRequest) -> Iterator[SampledFile]:
    """Each file of which a frame was seen."""
    stems = set()
    for analysis in request.analyses():
        if not len(analysis.samples):
            request.listener.say(f"{analysis.deployment.name} has no frame to export, as none was observed.")
        for place in np.unique(analysis.samples["part"]).tolist():
            part = analysis.deployment.parts[place]
            stem = file_stem(part.name.rpartition(".")[0] or part.name)
            if stem.casefold() in stems or not part.fingerprint:
                stem = file_stem(f"{analysis.deployment.name} {place}")
            stems.add(stem.casefold())
            rows = np.flatnonzero(analysis.samples["part"] == place).tolist()
            yield SampledFile(analysis=analysis, part=part, rows=rows, stem=stem)


def rounded(values: Any, places: int = 2) -> list[float]:
    return np.ravel(values).astype(float).round(places).tolist()
