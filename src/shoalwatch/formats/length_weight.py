"""The length-weight sheet: each species' `a` and `b`, or weighed fish to fit them to."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.review import LengthWeightRelation
from shoalwatch.core.taxa import name_key
from shoalwatch.formats.numbers import decimal_point, is_missing, number, split_unit
from shoalwatch.formats.sheet import Table, first_of
from shoalwatch.formats.species_list import name_in

CENTIMETRES, GRAMS = {"mm": 0.1, "cm": 1.0, "m": 100.0}, {"mg": 0.001, "g": 1.0, "kg": 1000.0}
TABLE_SCATTER = 0.15
"""Published tables seldom give the scatter of weights at one length. This stands in for it."""
MIN_FISH = 5
AT_10_CM_G, POWERS = (0.2, 80), (2, 4)
"""From a pipefish to a boxfish. Outside these, the units are wrong."""

_KINDS = {"total": "tl", "fork": "fl", "standard": "sl"}
_UNIT_WORDS = {
    **dict.fromkeys(("gram", "grams", "gr"), "g"),
    **dict.fromkeys(("kilograms", "kgs"), "kg"),
    **dict.fromkeys(("millimetres", "millimeters"), "mm"),
    **dict.fromkeys(("centimetres", "centimeters"), "cm"),
}
_MEASURE = re.compile(
    r"(?:(?P<kind>total|fork|standard)_?|(?:wet|body|fish|whole|live)_)?(?P<what>length|weight|mass|wt|[tfs]l)"
    r"(?:_(?P<short>[tfs]l))?(?:_in)?(?:_(?P<unit>(?!(?:units?|type|kind)$)[a-z]+))?"
)


class _WeighedFish(NamedTuple):
    taxon: str
    lengths_cm: dict[str, float]
    """By kind: `tl`, `fl`, `sl`, or `length` where the sheet does not say."""
    weight_g: float


def read_relations(path: Path, listener: Listener = SILENT) -> list[LengthWeightRelation]:
    """The listener hears what each fit was made from, and which rows were passed over."""

    def is_header(keys: list[str]) -> bool:
        return {"a", "b"} <= set(keys) or sum(bool(_MEASURE.fullmatch(key)) for key in keys) > 1

    table = Table(
        path, is_header, "header row with `species` and either `a` and `b`, or `length_cm` and `weight_g`"
    )
    relations: dict[str, LengthWeightRelation] = {}
    fish = defaultdict[str, list[_WeighedFish]](list)
    is_published, blank_lines = {"a", "b"} <= set(table.keys), []
    for line, typed in table:
        row = {key: cell for key, cell in typed.items() if not is_missing(cell)}
        with parse_errors(path, f"line {line}"):
            weighed = None if is_published else _weighed(name_in(typed), row, table.decimal_mark)
            if not (weighed or (is_published and row.keys() >= {"a", "b"})):
                blank_lines.append(line)
            elif not (taxon := name_in(typed)):
                raise ValueError("the row names no species")
            elif weighed:
                fish[name_key(taxon)].append(weighed)
            elif relations.setdefault(name_key(taxon), new := _published(taxon, row))[1:] != new[1:]:
                raise ValueError(f"{taxon} already has another a and b")
    for note in table.notes:
        listener.say(note)
    fittable = {key: own for key, own in fish.items() if len(own) >= MIN_FISH} or fish
    if rare := [own[0].taxon for key, own in fish.items() if key not in fittable]:
        listener.say(f"{', '.join(rare)}: no weights, as a fit needs {MIN_FISH} or more fish.")
    for key, own in fittable.items():
        with parse_errors(path, own[0].taxon):
            relations[key] = _fit_one_kind(own, listener)
    if not relations:
        raise InputError(f"{path}: no row has both {'a and b' if is_published else 'a length and a weight'}")
    if blank_lines:
        listener.say(
            f"{path.name}: {len(blank_lines)} row(s) with blanks are left out, from line {blank_lines[0]}."
        )
    return list(relations.values())


def _fit_one_kind(fish: list[_WeighedFish], listener: Listener) -> LengthWeightRelation:
    """A standard length is some 15% under a total length, so only the kind that most fish have is used."""
    kind = Counter(kind for each in fish for kind in each.lengths_cm).most_common(1)[0][0]
    pairs = np.array([(each.lengths_cm[kind], each.weight_g) for each in fish if kind in each.lengths_cm])
    relation = _plausible(fit_relation(fish[0].taxon, pairs[:, 0], pairs[:, 1]))
    name = next((f"{word} length" for word, short in _KINDS.items() if short == kind), kind)
    listener.say(f"{relation.taxon}: weight is fitted to the {name} of {len(pairs)} of {len(fish)} fish.")
    return relation


def fit_relation(taxon: str, lengths_cm: np.ndarray, weights_g: np.ndarray) -> LengthWeightRelation:
    """Least squares on the logarithms."""
    logs = np.log(lengths_cm)
    if len(logs) < MIN_FISH or not np.ptp(logs):
        raise ValueError(f"a fit needs {MIN_FISH} or more fish, of different lengths")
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


def _weighed(taxon: str, row: dict[str, str], decimal_mark: str | None) -> _WeighedFish | None:
    """None if a length or the weight is blank. With no decimal mark known, its size settles `1,250`."""
    for mark in [decimal_mark] if decimal_mark else ".,":
        lengths, weights = (_measured(row, what, mark) for what in ("length", "weight"))
        if not (lengths and weights):
            return None
        weight = next(iter(weights.values()))
        odd = [cm for cm in lengths.values() if not AT_10_CM_G[0] <= weight * (10 / cm) ** 3 <= AT_10_CM_G[1]]
        if not odd:
            return _WeighedFish(taxon, lengths, weight)
    raise ValueError(f"no fish of {odd[0]:g} cm weighs {weight:g} g. Check the units.")


def _measured(row: dict[str, str], what: str, decimal_mark: str) -> dict[str, float]:
    """The row's lengths in centimetres, or its weights in grams, by kind."""
    units, values = CENTIMETRES if what == "length" else GRAMS, dict[str, float]()
    unknown_unit = False
    for key, cell in row.items():
        column = _MEASURE.fullmatch(key)
        if not column or (column["what"] in ("weight", "mass", "wt")) != (what == "weight"):
            continue
        amount, unit = split_unit(cell)
        unit = unit or column["unit"] or first_of(row, (f"{what}_unit", f"{what}_units")).lower()
        if (unit := _UNIT_WORDS.get(unit, unit)) not in units:
            unknown_unit = True
        elif (value := number(amount, decimal_mark)) <= 0:
            raise ValueError(f"the {what} is not above zero. Leave it blank if it was not measured.")
        else:
            values.setdefault(_kind(column, row), value * units[unit])
    if unknown_unit and not values:
        titles = " or ".join(f"{what}_{each}" for each in units)
        raise ValueError(f"the {what} has no known unit. Call its column {titles}.")
    return values


def _kind(column: re.Match[str], row: dict[str, str]) -> str:
    kind = column["kind"] or column["short"] or column["what"]
    if kind == "length":
        kind = first_of(row, ("length_type", "length_kind")).lower().removesuffix(" length") or kind
    return _KINDS.get(kind, kind)


def _plausible(relation: LengthWeightRelation) -> LengthWeightRelation:
    if not POWERS[0] <= relation.b <= POWERS[1]:
        raise ValueError(f"b is {relation.b:.3g}, but for fish it is near 3")
    if not AT_10_CM_G[0] <= (grams := relation.a * 10**relation.b) <= AT_10_CM_G[1]:
        raise ValueError(
            f"a fish of 10 cm would weigh {grams:.2g} g, and not about 10 g. Check the units, "
            "which a column `units` can give as mm-g or cm-kg."
        )
    return relation
