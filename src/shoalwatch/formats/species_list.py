"""A list of species: one name a line, or a sheet that also gives their families and codes."""

import re
from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.taxa import name_key
from shoalwatch.formats.dataset_builder import clean_name
from shoalwatch.formats.numbers import is_missing
from shoalwatch.formats.sheet import Table, first_of, has_header, rows_from

SCIENTIFIC_COLUMNS = (
    "scientific_name", "scientificname", "scientific_names", "scientific", "sci_name", "latin_name", "latin",
    "binomial", "genus_species", "nom_scientifique", "nom_latin", "nombre_científico", "nombre_cientifico",
    "wissenschaftlicher_name", "species", "species_name", "species_names", "fish_species",
)  # fmt: skip
OWN_NAME_COLUMNS = "label", "class", "name", "taxon_name", "taxa"
COMMON_NAME_COLUMNS = (
    "common_name",
    "commonname",
    "common_names",
    "vernacular_name",
    "vernacularname",
    "english_name",
)
NAME_COLUMNS = "taxon", *SCIENTIFIC_COLUMNS, *OWN_NAME_COLUMNS, *COMMON_NAME_COLUMNS
"""In order of preference."""
_TAXONOMIC_CLASS = re.compile(
    r"actinopter(i|ygii)|teleostei|elasmobranchii|(chondr|oste)ichthyes|holocephali|myxini|petromyzont(i|ida)"
    r"|cephalopoda|malacostraca|reptilia|mammalia|aves",
    re.IGNORECASE,
)
_CAPTION = re.compile(r"#.*|.*\b(species|fish|taxa|name)e?s? ?list\b.*|list of .*|names", re.IGNORECASE)
_SCIENTIFIC_TITLE = re.compile(r"(^|_)(scientific|latin)(_|$)")


class Species(NamedTuple):
    name: str
    """As it stands in the results."""
    scientific: str = ""
    family: str = ""
    code: str = ""
    aphia_id: str = ""


def name_in(row: dict[str, str], columns: tuple[str, ...] = NAME_COLUMNS) -> str:
    """An epithet gets its genus in front. `class` names a row unless it is the rank, such as Actinopteri."""
    named = {key: row[key] for key in (*columns, "genus") if key in row and not _is_blank(row[key])}
    genus = named.pop("genus", "")
    if genus or "order" in row or _TAXONOMIC_CLASS.fullmatch(named.get("class", "")):
        named.pop("class", None)
    key = next(iter(named), "species")
    if genus and key in COMMON_NAME_COLUMNS:
        key = "species"
    name = named.get(key, "")
    if (
        key in ("species", "species_name")
        and genus
        and not name.casefold().startswith(f"{genus.casefold()} ")
    ):
        name = f"{genus} {name.removeprefix(f'{genus[0]}. ') or 'spp'}"
    return clean_name(name)


def _is_blank(cell: str) -> bool:
    """`unknown` and `none` are labels."""
    return is_missing(cell) and cell.casefold() not in ("unknown", "none")


def read_species_list(path: Path) -> dict[str, Species]:
    """By each name's key."""

    def is_header(keys: list[str]) -> int:
        return sum(_usual_title(key) in (*NAME_COLUMNS, "genus", "family") for key in keys)

    if has_header(path, is_header):
        listed = [_species(row) for _, row in Table(path, is_header, "header row with `species`")]
    else:
        names = (cells[0] for _, cells in rows_from(path, any, "names"))
        listed = [Species(clean_name(name)) for name in names if not _CAPTION.fullmatch(name)]
    return {name_key(each.name): each for each in listed if each.name}


def _usual_title(key: str) -> str:
    """`Species (Latin)` is `scientific_name`."""
    is_variant = _SCIENTIFIC_TITLE.search(key) and set(key.split("_")) <= {
        "scientific",
        "latin",
        "species",
        "name",
    }
    return "scientific_name" if is_variant else key


def _species(typed: dict[str, str]) -> Species:
    row = {_usual_title(key): cell for key, cell in typed.items() if not _is_blank(cell)}
    scientific, rank = name_in(row, SCIENTIFIC_COLUMNS), first_of(row, ("family", "order", "class"))
    return Species(
        name=name_in(row) or rank,
        scientific=scientific,
        family=row.get("family", ""),
        code=first_of(row, ("code", "caab_code", "caab")).removesuffix(".0"),
        aphia_id=first_of(row, ("aphia_id", "aphiaid", "worms_id")).removesuffix(".0"),
    )
