"""Everything that is worked out from one deployment, once, for the tables and the report to share."""

from dataclasses import dataclass

import numpy as np

from shoalwatch.core.analysis import Analysis, Settings
from shoalwatch.measures.abundance import Abundance, by_taxon
from shoalwatch.measures.activity import activity_table
from shoalwatch.measures.summary import SummaryRow, summarise


@dataclass(frozen=True, eq=False)
class Findings:
    analysis: Analysis
    abundance: dict[str, Abundance]
    summary: list[SummaryRow]
    activity: np.ndarray

    @property
    def samples_shown(self) -> set[int]:
        """The frame of each MaxN. Where no fish was counted, one from the middle shows the scene."""
        peaks = {seen.max_n_sample for seen in self.abundance.values() if seen.max_n}
        return peaks or ({len(self.analysis.samples) // 2} if self.abundance else set())


def findings_of(analysis: Analysis, settings: Settings) -> Findings:
    abundance = by_taxon(analysis)
    return Findings(analysis, abundance, summarise(analysis, abundance), activity_table(analysis))
