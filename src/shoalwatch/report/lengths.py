"""The campaign's lengths in the report: each taxon's length frequencies and biomass."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shoalwatch.measures.biomass import BiomassRow
from shoalwatch.measures.lengths import LengthRow
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.report.charts import COLOURS, FILL, as_picture, chart_axes, count_axis

CHARTED_TAXA = 12
MAX_CLASSES = 20
CLASS_WIDTHS_CM = 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50


@dataclass(frozen=True, kw_only=True)
class TaxonLengths:
    taxon: str
    used: list[LengthRow]
    doubtful: int
    max_ns: list[int]
    """One for each deployment in which it was seen."""
    biomass_g: list[float]
    """One for each deployment in which it was measured, if it has a length-weight relation."""

    @property
    def lengths_cm(self) -> list[float]:
        return [row.length_cm for row in self.used]

    @property
    def edges_cm(self) -> list[float]:
        """Of the histogram's classes, which start at zero."""
        longest_cm = max(self.lengths_cm, default=0)
        width = next((each for each in CLASS_WIDTHS_CM if longest_cm < MAX_CLASSES * each), longest_cm / 10)
        return (width * np.arange(longest_cm // width + 3)).round(3).tolist()

    def chart(self) -> str:
        """A histogram, in which a person's lengths are darker than the automatic ones."""
        stacks = [[row.length_cm for row in self.used if row.by_person == each] for each in (True, False)]
        with chart_axes(150, left_pt=42, bottom_pt=34) as axes:
            heights, _, _ = axes.hist(
                stacks, self.edges_cm, stacked=True, color=[COLOURS[0], FILL], edgecolor="white"
            )
            count_axis(axes, int(np.max(heights)))
            axes.set(xlim=(0, self.edges_cm[-1]), xlabel="Length, cm", ylabel="Fish")
            return as_picture(axes)


@dataclass(frozen=True)
class LengthReport:
    taxa: list[TaxonLengths]
    """The most measured first."""

    @property
    def charted(self) -> list[TaxonLengths]:
        return [each for each in self.taxa if each.used][:CHARTED_TAXA]

    @property
    def doubtful(self) -> int:
        return sum(each.doubtful for each in self.taxa)

    def methods(self, stereo: bool) -> Counter[str]:
        """How many of the lengths that are used were measured in each way, with two cameras or one."""
        return Counter(row.measured_by for each in self.taxa for row in each.used if row.is_stereo == stereo)


def length_report(
    summary: Iterable[SummaryRow], lengths: Iterable[LengthRow], biomass: Iterable[BiomassRow]
) -> LengthReport:
    rows, max_ns, biomass_g = (defaultdict[str, list](list) for _ in range(3))
    for length in lengths:
        rows[length.taxon].append(length)
    for seen in (row for row in summary if row.max_n):
        max_ns[seen.taxon].append(seen.max_n)
    for total in (row for row in biomass if row.biomass_g is not None):
        biomass_g[total.taxon].append(total.biomass_g)
    taxa = (
        TaxonLengths(
            taxon=taxon,
            used=[row for row in own if not row.doubt],
            doubtful=sum(bool(row.doubt) for row in own),
            max_ns=max_ns[taxon],
            biomass_g=biomass_g[taxon],
        )
        for taxon, own in rows.items()
    )
    return LengthReport(sorted(taxa, key=lambda each: (-len(each.used), each.taxon)))
