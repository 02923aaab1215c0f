"""A campaign at a glance: MaxN of each taxon in each deployment, and the sites side by side."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import mean

from shoalwatch.measures.summary import SummaryRow

PLOTTED_TAXA, PLOTTED_SITES = 12, 40


@dataclass(frozen=True)
class SitePlot:
    taxon: str
    highest: int
    sites: list[tuple[str, float, list[int]]]
    """Each site, its mean MaxN, and its deployments' own."""


@dataclass(frozen=True)
class Campaign:
    taxa: list[str]
    """Those that were seen, the most abundant first."""
    rows: list[tuple[str, str, list[int | None]]]
    """A deployment, its site, and a MaxN for each taxon. What was not looked for is None."""
    plots: list[SitePlot]


def campaign(summary: list[SummaryRow]) -> Campaign | None:
    """A name that only a person gave is 0 where all other fish are confirmed, and not known elsewhere."""
    by_deployment, totals = defaultdict[str, dict[str, SummaryRow]](dict), defaultdict[str, int](int)
    for row in summary:
        by_deployment[row.deployment][row.taxon] = row
        totals[row.taxon] += row.max_n or 0
    taxa = sorted(filter(totals.get, totals), key=lambda taxon: -totals[taxon])
    if len(by_deployment) < 2 or not taxa:
        return None
    rows = []
    for name, own in by_deployment.items():
        first = next(iter(own.values()))
        settled = first.max_n is not None and all(row.confirmed for row in own.values() if row.max_n)
        counts = [own[taxon].max_n if taxon in own else 0 if settled else None for taxon in taxa]
        rows.append((name, first.metadata.get("site") or first.metadata.get("location") or "", counts))
    plots = []
    for place, taxon in enumerate(taxa[:PLOTTED_TAXA]):
        sites = defaultdict(list)
        for name, site, counts in rows:
            if (count := counts[place]) is not None:
                sites[site or name].append(count)
        bars = [(site, mean(counts), counts) for site, counts in sites.items()]
        plots += (
            [SitePlot(taxon, max(max(counts) for counts in sites.values()), bars)]
            if 1 < len(bars) <= PLOTTED_SITES
            else []
        )
    return Campaign(taxa, rows, plots)
