"""The length-weight sheet: each species' `a` and `b`, or weighed fish to fit them to."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from shoalwatch.core.errors import parse_errors
from shoalwatch.core.review import LengthWeightRelation
from shoalwatch.core.taxa import name_key
from shoalwatch.formats.numbers import decimal_point, number
from shoalwatch.formats.sheet import Table, first_of
from shoalwatch.formats.species_list import name_in

CENTIMETRES, GRAMS = {"mm": 0.1, "cm": 1.0, "m": 100.0}, {"mg": 0.001, "g": 1.0, "kg": 1000.0}
TABLE_SCATTER = 0.15
"""Published tables seldom give the scatter of weights at one length. This stands in for it."""
FEWEST_FISH = 5
AT_10_CM_G, POWERS = (0.2, 80), (2, 4)
"""From a pipefish to a boxfish. Outside these, the units are wrong."""

_MEASURE = re.compile(r"(?:(?:total|fork|standard|wet)_)?(length|weight|mass|tl|fl|sl)(?:_([a-z]+))?")


def read_relations(path: Path) -> list[LengthWeightRelation]:
    def is_header(keys: list[str]) -> bool:
        return {"a", "b"} <= set(keys) or sum(bool(_MEASURE.fullmatch(key)) for key in keys) > 1

    table = Table(
        path, is_header, "header row with `species` and either `a` and `b`, or `length_cm` and `weight_g`"
    )
    relations, fish = (
        dict[str, LengthWeightRelation](),
        defaultdict[str, list[tuple[str, float, float]]](list),
    )
    for line, row in table:
        with parse_errors(path, f"line {line}"):
            if not (taxon := name_in(row)):
                raise ValueError("the row names no species")
            if "a" not in table.keys:
                length, weight = _measured(row, "length", CENTIMETRES), _measured(row, "weight", GRAMS)
                if not AT_10_CM_G[0] <= weight * (10 / length) ** 3 <= AT_10_CM_G[1]:
                    raise ValueError(f"no fish of {length:g} cm weighs {weight:g} g. Check the units.")
                fish[name_key(taxon)].append((taxon, length, weight))
            elif (
                relations.setdefault(name_key(taxon), relation := _published(taxon, row))[1:] != relation[1:]
            ):
                raise ValueError(f"{taxon} already has another a and b")
    for key, own in fish.items():
        with parse_errors(path, own[0][0]):
            relations[key] = _plausible(fit_relation(own[0][0], *np.array([each[1:] for each in own]).T))
    return list(relations.values())


def fit_relation(taxon: str, lengths_cm: np.ndarray, weights_g: np.ndarray) -> LengthWeightRelation:
    """Least squares on the logarithms."""
    logs = np.log(lengths_cm)
    if len(logs) < FEWEST_FISH or not np.ptp(logs):
        raise ValueError(f"a fit needs {FEWEST_FISH} or more fish, of different lengths")
    line = np.polyfit(logs, np.log(weights_g), 1)
    scatter = np.sqrt(np.square(np.log(weights_g) - np.polyval(line, logs)).sum() / (len(logs) - 2))
    return LengthWeightRelation(
        taxon,
        float(np.exp(line[1])),
        float(line[0]),
        float(scatter),
        len(logs),
        float(logs.mean()),
        float(logs.var() * len(logs)),
    )


def _published(taxon: str, row: dict[str, str]) -> LengthWeightRelation:
    """With no units given they are FishBase's, centimetres and grams."""
    a, b = (number(decimal_point(row[key])) for key in "ab")  # neither can be in thousands
    named = re.findall(
        "[a-z]+",
        " ".join(first_of(row, [key]) for key in ("units", "unit", "length_unit", "weight_unit")).lower(),
    )
    if strange := [unit for unit in named if unit not in CENTIMETRES | GRAMS]:
        raise ValueError(f"the unit {strange[0]} is none of {', '.join(CENTIMETRES | GRAMS)}")
    length, weight = (
        next((known[unit] for unit in named if unit in known), 1.0) for known in (CENTIMETRES, GRAMS)
    )
    scatter = abs(number(decimal_point(row.get("scatter", str(TABLE_SCATTER)))))
    return _plausible(LengthWeightRelation(taxon, a * weight / length ** min(abs(b), 10), b, scatter))


def _measured(row: dict[str, str], what: str, units: dict[str, float]) -> float:
    for key, cell in row.items():
        column = _MEASURE.fullmatch(key)
        if column and column[2] != "unit" and (column[1] in ("weight", "mass")) == (what == "weight"):
            if (unit := column[2] or row.get(f"{what}_unit", "").lower()) not in units:
                titles = " or ".join(f"{what}_{each}" for each in units)
                raise ValueError(f"the {what} has no known unit. Call its column {titles}.")
            if (value := number(cell)) <= 0:
                raise ValueError(f"the {what} is not above zero")
            return value * units[unit]
    raise ValueError(f"the row has no {what}")


def _plausible(relation: LengthWeightRelation) -> LengthWeightRelation:
    if not POWERS[0] <= relation.b <= POWERS[1]:
        raise ValueError(f"b is {relation.b:.3g}, but for fish it is near 3")
    if not AT_10_CM_G[0] <= (grams := relation.a * 10**relation.b) <= AT_10_CM_G[1]:
        raise ValueError(
            f"a fish of 10 cm would weigh {grams:.2g} g, and not about 10 g. Check the units, "
            "which a column `units` can give as mm-g or cm-kg."
        )
    return relation
