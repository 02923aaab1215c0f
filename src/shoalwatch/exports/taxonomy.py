"""From a name in the results to the family, genus and species that an archive takes."""

import re
from typing import NamedTuple

from shoalwatch.core.taxa import is_unnamed, name_key
from shoalwatch.formats.species_list import Species

PISCES, PISCES_APHIA_ID = "Pisces", "11676"


class Lineage(NamedTuple):
    """What is not known is empty."""

    family: str = ""
    genus: str = ""
    epithet: str = ""
    """`sp1` and the like stand for a form that the analyst tells apart."""
    code: str = ""
    aphia_id: str = ""

    @property
    def is_species(self) -> bool:
        return bool(self.genus and self.epithet) and not re.fullmatch(r"sp\.? ?\w?\d*", self.epithet)

    @property
    def scientific_name(self) -> str:
        """Of the lowest rank that is known."""
        return f"{self.genus} {self.epithet}" if self.is_species else self.genus or self.family or PISCES

    @property
    def archive_names(self) -> tuple[str, str, str]:
        """Family, genus and species as CheckEM takes them. It drops a row whose family is Unknown."""
        return self.family or PISCES, self.genus or "Unknown", self.epithet or "spp"

    def may_include(self, other: "Lineage") -> bool:
        """Whether a fish under this name could be of the other taxon, for all that is known."""
        if self.is_species:
            return self.scientific_name == other.scientific_name
        if self.genus:
            return self.genus == other.genus
        return not (self.family and other.family) or self.family == other.family


def lineage_of(taxon: str, listed: dict[str, Species]) -> Lineage:
    """A species that is not listed takes the family of a listed one of its genus."""
    if is_unnamed(taxon):
        return Lineage(aphia_id=PISCES_APHIA_ID)
    species = listed.get(name_key(taxon), Species(taxon))
    genus, _, epithet = _scientific(species).partition(" ")
    epithet = "" if epithet.rstrip(".") in ("sp", "spp") else epithet
    if genus.endswith("idae"):
        family, genus = genus, ""
    else:
        relatives = (
            each for each in (species, *listed.values()) if _scientific(each).partition(" ")[0] == genus
        )
        family = next((each.family for each in relatives if each.family), "")
    return Lineage(family=family, genus=genus, epithet=epithet, code=species.code, aphia_id=species.aphia_id)


def _scientific(species: Species) -> str:
    return " ".join((species.scientific or species.name).replace("_", " ").split())
