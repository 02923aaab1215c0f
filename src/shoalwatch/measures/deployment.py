"""Everything that is worked out from one deployment, once, for the tables and the report to share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shoalwatch.core.analysis import Analysis, Problem, RunSettings
from shoalwatch.formats.times import clock
from shoalwatch.measures.abundance import Abundance, by_taxon
from shoalwatch.measures.activity import activity_table
from shoalwatch.measures.biomass import BiomassRow, LengthRow, sizes
from shoalwatch.measures.passage import PassageRow, passage, passage_obstacle
from shoalwatch.measures.summary import SummaryRow, summarise


@dataclass(frozen=True, eq=False)
class Measurements:
    analysis: Analysis
    abundance: dict[str, Abundance]
    summary: list[SummaryRow]
    activity: np.ndarray
    line: list[float] | None
    passage: list[PassageRow]
    pixels_per_cm: float | None
    lengths: list[LengthRow]
    biomass: list[BiomassRow]

    @property
    def samples_shown(self) -> set[int]:
        """The frame of each MaxN. Where no fish was counted, one from the middle shows the scene."""
        peaks = {seen.max_n_sample for seen in self.abundance.values() if seen.max_n}
        return peaks or ({len(self.analysis.samples) // 2} if self.abundance else set())


def measure_deployment(analysis: Analysis, settings: RunSettings) -> Measurements:
    """A line or a scale from the deployment's review comes before the folder's."""
    abundance, review = by_taxon(analysis), analysis.review
    line = (review.line if review else None) or settings.line
    scale = (review.pixels_per_cm if review else None) or settings.pixels_per_cm
    max_n = {taxon: seen.max_n for taxon, seen in abundance.items()}
    lengths, biomass = sizes(analysis, scale, settings.relations, max_n) if scale else ([], [])
    summary = summarise(analysis, abundance, settings)
    return Measurements(
        analysis=replace(analysis, problems=[*analysis.problems, *_caveats(analysis, line, scale)]),
        abundance=abundance,
        summary=summary,
        activity=activity_table(analysis),
        line=line,
        passage=passage(analysis, line, {row.taxon for row in summary}) if line else [],
        pixels_per_cm=scale,
        lengths=lengths,
        biomass=biomass,
    )


def _caveats(analysis: Analysis, line: list[float] | None, scale: float | None) -> Iterator[Problem]:
    name, crowded = analysis.deployment.name, analysis.samples[analysis.samples["crowded"]]
    if len(crowded):
        cause = (
            f"{len(crowded)} frame(s), the first at {clock(crowded['time_s'][0])}, are too crowded to count, "
            "so there were more fish than its MaxN says"
        )
        yield Problem(name, analysis.deployment.parts[crowded["part"][0]].name, cause)
    if line and (obstacle := passage_obstacle(analysis, line)):
        yield Problem(name, "", f"its passage is not counted, as {obstacle}")
    if analysis.review and analysis.review.lengths_px and not scale:
        yield Problem(name, "", "its fish were measured in pixels, but give no lengths until a scale is set")
