"""Weights from lengths, and each taxon's biomass. Doubtful lengths are left out."""

import math
from typing import NamedTuple

import numpy as np
import scipy

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.review import LengthWeightRelation
from shoalwatch.core.taxa import name_key
from shoalwatch.measures.lengths import LengthRow, length_rows


class BiomassRow(NamedTuple):
    """MaxN times the mean weight of the fish that were measured."""

    deployment: str
    taxon: str
    measured: int
    mean_length_cm: float
    max_n: int
    mean_weight_g: float | None = None
    biomass_g: float | None = None
    biomass_low_g: float | None = None
    biomass_high_g: float | None = None
    by_person: int = 0
    """How many of the lengths that were used a person placed or accepted."""
    doubtful: int = 0
    """How many further lengths were left out."""


def sizes(
    analysis: Analysis,
    pixels_per_cm: float | None,
    relations: list[LengthWeightRelation],
    max_n: dict[str, int],
) -> tuple[list[LengthRow], list[BiomassRow]]:
    known = {name_key(each.taxon): each for each in relations}
    lengths = [_weighed(row, known.get(name_key(row.taxon))) for row in length_rows(analysis, pixels_per_cm)]
    biomass = [
        _biomass([row for row in lengths if row.taxon == taxon], max_n[taxon], known.get(name_key(taxon)))
        for taxon in dict.fromkeys(row.taxon for row in lengths if not row.doubt)
    ]
    return lengths, biomass


def weight(relation: LengthWeightRelation, length_cm: float) -> tuple[float, ...]:
    """The expected weight of one fish, and a 95% interval for it."""
    return mean_weight(relation, np.array([length_cm]))


def mean_weight(relation: LengthWeightRelation, lengths_cm: np.ndarray) -> tuple[float, ...]:
    """The same for the mean of fish like these. It is the weights that are averaged, never the lengths.

    The interval takes in their scatter about the relation, the relation's own doubt, and how few they are.
    """
    weights, count = relation.a * lengths_cm**relation.b, len(lengths_cm)
    doubt = relation.scatter**2 / count + (
        weights.var(ddof=1) / weights.mean() ** 2 / count if count > 1 else 0
    )
    reach, expected = 1.96, weights.mean()
    if relation.samples:  # a fit to logarithms gives the median weight, which is below the mean
        leverage = (np.log(lengths_cm).mean() - relation.mean_log_length) ** 2 / relation.log_length_squares
        doubt += relation.scatter**2 * (1 / relation.samples + leverage)
        reach, expected = (
            scipy.special.stdtrit(relation.samples - 2, 0.975),
            expected * math.exp(relation.scatter**2 / 2),
        )
    return expected, *weights.mean() * np.exp(np.array([-reach, reach]) * math.sqrt(doubt))


def _weighed(row: LengthRow, relation: LengthWeightRelation | None) -> LengthRow:
    if row.doubt or not relation:
        return row
    expected, low, high = map(_rounded, weight(relation, row.length_cm))
    return row._replace(weight_g=expected, weight_low_g=low, weight_high_g=high)


def _biomass(rows: list[LengthRow], max_n: int, relation: LengthWeightRelation | None) -> BiomassRow:
    used = [row for row in rows if not row.doubt]
    lengths_cm = np.array([row.length_cm for row in used])
    total = BiomassRow(
        deployment=rows[0].deployment,
        taxon=rows[0].taxon,
        measured=len(used),
        mean_length_cm=round(float(lengths_cm.mean()), 2),
        max_n=max_n,
        by_person=sum(row.by_person for row in used),
        doubtful=len(rows) - len(used),
    )
    if not relation:
        return total
    expected, low, high = mean_weight(relation, lengths_cm)
    return total._replace(
        mean_weight_g=_rounded(expected),
        biomass_g=_rounded(max_n * expected),
        biomass_low_g=_rounded(max_n * low),
        biomass_high_g=_rounded(max_n * high),
    )


def _rounded(grams: float) -> float:
    return float(f"{grams:.5g}")
