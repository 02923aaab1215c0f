"""Everything that is worked out from one deployment, once, for the tables and the report to share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from shoalwatch.core.analysis import Analysis, Problem, RunSettings
from shoalwatch.formats.times import clock
from shoalwatch.measures.abundance import Abundance, by_taxon
from shoalwatch.measures.activity import activity_table
from shoalwatch.measures.biomass import BiomassRow, sizes
from shoalwatch.measures.lengths import LengthRow, length_caveats
from shoalwatch.measures.line import CountingLine, line_of
from shoalwatch.measures.passage import Passage, PassageRow, measure_passage, passage_caveats, passage_rows
from shoalwatch.measures.summary import SummaryRow, summarise


@dataclass(frozen=True, eq=False)
class Measurements:
    analysis: Analysis
    abundance: dict[str, Abundance]
    summary: list[SummaryRow]
    activity: np.ndarray
    line: CountingLine | None
    passage: Passage | None
    pixels_per_cm: float | None
    lengths: list[LengthRow]
    biomass: list[BiomassRow]

    @property
    def passage_rows(self) -> list[PassageRow]:
        taxa = {row.taxon for row in self.summary}
        shown = (taxon for taxon in self.analysis.taxa if taxon in taxa)
        return passage_rows(self.analysis.deployment.name, self.passage, shown) if self.passage else []

    @property
    def samples_shown(self) -> set[int]:
        """The frame of each MaxN. Where no fish was counted, one from the middle shows the scene."""
        peaks = {seen.max_n_sample for seen in self.abundance.values() if seen.max_n}
        return peaks or ({len(self.analysis.samples) // 2} if self.abundance else set())


def measure_deployment(
    analysis: Analysis, settings: RunSettings, shared_line: CountingLine | None = None
) -> Measurements:
    """A line or a scale from the deployment's review comes before its camera's or the folder's."""
    abundance, review = by_taxon(analysis), analysis.review
    line = line_of(review, shared_line)
    passage = measure_passage(analysis, line) if line else None
    scale = (review.pixels_per_cm if review else None) or settings.pixels_per_cm
    max_n = {taxon: seen.max_n for taxon, seen in abundance.items()}
    lengths, biomass = sizes(analysis, scale, settings.relations, max_n)
    summary = summarise(analysis, abundance, settings)
    return Measurements(
        analysis=replace(analysis, problems=[*analysis.problems, *_caveats(analysis, line, passage, scale)]),
        abundance=abundance,
        summary=summary,
        activity=activity_table(analysis),
        line=line,
        passage=passage,
        pixels_per_cm=scale,
        lengths=lengths,
        biomass=biomass,
    )


def _caveats(
    analysis: Analysis, line: CountingLine | None, passage: Passage | None, scale: float | None
) -> Iterator[Problem]:
    name, crowded = analysis.deployment.name, analysis.samples[analysis.samples["crowded"]]
    if len(crowded):
        cause = (
            f"{len(crowded)} frame(s), the first at {clock(crowded['time_s'][0])}, are too crowded to count, "
            "so there were more fish than its MaxN says"
        )
        yield Problem(name, analysis.deployment.parts[crowded["part"][0]].name, cause)
    if line and passage:
        yield from (Problem(name, "", cause) for cause in passage_caveats(analysis, line, passage))
    yield from (Problem(name, "", cause) for cause in length_caveats(analysis, scale))
