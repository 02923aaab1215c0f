"""A list of species: one name a line, or a sheet that also gives their families and codes."""

from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.taxa import name_key
from shoalwatch.formats.dataset_builder import clean_name
from shoalwatch.formats.sheet import Table, first_of, has_header, rows_from

NAME_COLUMNS = (
    "taxon",
    "scientific_name",
    "scientificname",
    "species",
    "species_name",
    "label",
    "class",
    "name",
)


class Species(NamedTuple):
    name: str
    """As it stands in the results."""
    scientific: str = ""
    family: str = ""
    code: str = ""
    aphia_id: str = ""


def name_in(row: dict[str, str], columns: tuple[str, ...] = NAME_COLUMNS) -> str:
    """An epithet gets its genus in front."""
    key, genus = next((key for key in columns if key in row), "species"), row.get("genus", "")
    name = row.get(key, "")
    if key == "species" and genus and not name.casefold().startswith(f"{genus.casefold()} "):
        name = f"{genus} {name or 'spp'}"
    return clean_name(name)


def read_species_list(path: Path) -> dict[str, Species]:
    """By each name's key."""

    def is_header(keys: list[str]) -> bool:
        return bool(set(keys) & set(NAME_COLUMNS))

    if has_header(path, is_header):
        listed = [
            Species(
                name_in(row) or row.get("family", ""),
                name_in(row, NAME_COLUMNS[1:4]),
                row.get("family", ""),
                first_of(row, ("code", "caab_code", "caab")).removesuffix(".0"),
                first_of(row, ("aphia_id", "aphiaid")).removesuffix(".0"),
            )
            for _, row in Table(path, is_header, "header row with `species`")
        ]
    else:
        listed = [Species(clean_name(cells[0])) for _, cells in rows_from(path, any, "names")]
    return {name_key(each.name): each for each in listed if each.name}
