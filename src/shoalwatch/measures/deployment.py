"""Everything that is worked out from one deployment, once, for the tables and the report to share."""

from dataclasses import dataclass

import numpy as np

from shoalwatch.core.analysis import Analysis, RunSettings
from shoalwatch.measures.abundance import Abundance, by_taxon
from shoalwatch.measures.activity import activity_table
from shoalwatch.measures.biomass import BiomassRow, LengthRow, sizes
from shoalwatch.measures.passage import PassageRow, passage
from shoalwatch.measures.summary import SummaryRow, summarise


@dataclass(frozen=True, eq=False)
class Measurements:
    analysis: Analysis
    abundance: dict[str, Abundance]
    summary: list[SummaryRow]
    activity: np.ndarray
    passage: list[PassageRow]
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
    measured = sizes(analysis, scale, settings.relations, max_n) if scale else ([], [])
    return Measurements(
        analysis,
        abundance,
        summarise(analysis, abundance),
        activity_table(analysis),
        passage(analysis, line) if line else [],
        *measured,
    )
