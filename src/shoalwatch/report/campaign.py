"""A campaign at a glance: its taxa, its sites side by side, and how its richness builds up."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import mean

from shoalwatch.core.taxa import Taxon, TaxonList, is_unnamed
from shoalwatch.measures.matrix import Matrix, accumulation
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.report.charts import accumulation_chart, sites_chart

SITES_A_TABLE, MAX_SITES = 7, 42
"""So few columns fit a phone and a printed page."""


@dataclass(frozen=True)
class DeploymentLine:
    first: SummaryRow
    """For what all its rows share."""
    site: str
    seen: list[SummaryRow]

    @property
    def richness(self) -> int:
        return sum(not row.unnamed for row in self.seen)

    @property
    def named(self) -> bool:
        """Fish that nobody has named are not a richness of 0."""
        return self.richness > 0 or not self.seen

    @property
    def total(self) -> int:
        """Unnamed fish may be the named ones again, at another time, and so are not added to them."""
        return sum(row.max_n or 0 for row in self.seen if not (row.unnamed and self.richness))


@dataclass(frozen=True)
class TaxonLine:
    taxon: Taxon
    seen: list[SummaryRow]


@dataclass(frozen=True)
class SiteTable:
    sites: list[tuple[str, int]]
    """Each with its number of valid samples."""
    rows: list[tuple[str, list[float | None]]]
    """A taxon, and its mean MaxN at each site."""


class Campaign:
    """Sites are compared, and richness is worked out, on valid samples alone."""

    def __init__(self, summary: list[SummaryRow], matrix: Matrix, taxa: TaxonList) -> None:
        by_deployment, by_taxon = defaultdict(list), defaultdict[str, list[SummaryRow]](list)
        for row in summary:
            by_deployment[row.deployment].append(row)
            by_taxon[row.taxon] += [row] if row.max_n else []
        self.deployments = [
            DeploymentLine(rows[0], _site(rows[0]), [row for row in rows if row.max_n])
            for rows in by_deployment.values()
        ]
        self.taxa = [
            TaxonLine(taxa.get(name), by_taxon[name])
            for name in matrix.taxa
            if by_taxon[name] and not is_unnamed(name)
        ]
        self.sites = {line.site for line in self.deployments} - {""}
        self.valid = [line for line in self.deployments if line.first.valid_sample]
        self._matrix, self._groups = matrix, defaultdict[str, list[DeploymentLine]](list)
        for line in self.valid:
            self._groups[line.site or ("No site given" if self.sites else line.first.deployment)].append(line)

    @property
    def unnamed(self) -> int:
        """How many deployments have fish with no name."""
        return sum(any(row.unnamed for row in line.seen) for line in self.deployments)

    def site_tables(self) -> list[SiteTable]:
        if len(self.taxa) < 2 or not 1 < len(self._groups) <= MAX_SITES:
            return []
        sites, tables = list(self._groups), []
        width = math.ceil(len(sites) / math.ceil(len(sites) / SITES_A_TABLE))
        for first in range(0, len(sites), width):
            some = sites[first : first + width]
            rows = [
                (taxon, [self._mean(site, column) for site in some])
                for column, taxon in enumerate(self._matrix.taxa)
            ]
            headings = [(site, len(self._groups[site])) for site in some]
            tables.append(SiteTable(headings, [row for row in rows if any(row[1])]))
        return tables

    def abundance_chart(self) -> str | None:
        """Only where sites group deployments: otherwise it would repeat their table."""
        if not self._compares_sites():
            return None
        totals = {site: [line.total for line in lines] for site, lines in self._groups.items()}
        return sites_chart(totals, "Sum of MaxN" if len(self.taxa) > 1 else "MaxN")

    def richness_chart(self) -> str | None:
        if len(self.taxa) < 2 or not self._compares_sites():
            return None
        named = {
            site: [line.richness for line in lines if line.named] for site, lines in self._groups.items()
        }
        named = {site: values for site, values in named.items() if values}
        return sites_chart(named, "Taxa in a deployment") if named else None

    def accumulation_chart(self) -> str | None:
        rows = [self._matrix.rows[line.first.deployment] for line in self.valid if line.named]
        return accumulation_chart(accumulation(rows)) if len(self.taxa) > 1 and len(rows) > 2 else None

    def _compares_sites(self) -> bool:
        return 1 < len(self._groups) <= MAX_SITES and len(self._groups) < len(self.valid)

    def _mean(self, site: str, column: int) -> float | None:
        counts = (self._matrix.rows[line.first.deployment][column] for line in self._groups[site])
        known = [count for count in counts if count is not None]
        return mean(known) if known else None


def _site(row: SummaryRow) -> str:
    return row.metadata.get("site") or row.metadata.get("location") or ""
