"""MaxN by deployment and taxon, and the richness that follows from it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from shoalwatch.measures.summary import SummaryRow


@dataclass(frozen=True)
class Matrix:
    taxa: list[str]
    """Those that were seen anywhere, the most abundant first."""
    rows: dict[str, list[int | None]]
    """By deployment. A 0 means that the taxon was looked for, in a valid sample; None, that it was not."""


def matrix(summary: Iterable[SummaryRow]) -> Matrix:
    """Unnamed fish are not a taxon. They have a column only while no fish has a name."""
    by_deployment, totals = defaultdict[str, dict[str, SummaryRow]](dict), Counter[str]()
    named, unnamed = dict[str, None](), dict[str, None]()
    for row in summary:
        by_deployment[row.deployment][row.taxon] = row
        totals[row.taxon] += row.max_n or 0
        (unnamed if row.unnamed else named)[row.taxon] = None
    taxa = sorted(filter(totals.get, named), key=lambda taxon: (-totals[taxon], taxon)) or list(
        unnamed or named
    )
    return Matrix(taxa, {name: [_cell(own, taxon) for taxon in taxa] for name, own in by_deployment.items()})


def _cell(own: dict[str, SummaryRow], taxon: str) -> int | None:
    row = own.get(taxon)
    if row and row.max_n:
        return row.max_n
    first = next(iter(own.values()))
    looked_for = row is not None or first.all_examined
    return 0 if looked_for and first.valid_sample and not first.crowded else None


def accumulation(rows: list[list[int | None]]) -> list[float]:
    """The mean number of taxa in 1, 2, ... of these deployments, over every way of choosing them."""
    total = len(rows)
    occupied = Counter(sum(map(bool, column)) for column in zip(*rows, strict=True))
    return [
        sum(
            taxa * (1 - math.comb(total - held, size) / math.comb(total, size))
            for held, taxa in occupied.items()
        )
        for size in range(1, total + 1)
    ]
