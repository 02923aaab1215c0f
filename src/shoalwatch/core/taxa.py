"""The names of fish, and a campaign's list of them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from shoalwatch.core.errors import UsageError

FISH, UNKNOWN = "fish", "unknown"
NOT_FISH = "not a fish"
"""What a suggestion or a species model calls a track that should not be counted."""

Rank = Literal["species", "genus", "family"]
_GENUS = re.compile(r"(\S+) spp?\.?", re.IGNORECASE)
_BINOMIAL = re.compile(r"([A-Z][a-z]+) [a-z][a-z.\d -]+")


def name_key(name: str) -> str:
    """`Gadus_morhua` and `gadus  morhua` are one name."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").casefold().split())


def is_unnamed(taxon: str) -> bool:
    """Such fish are counted, but are not a species."""
    return name_key(taxon) in (FISH, UNKNOWN)


class Taxon(NamedTuple):
    name: str
    rank: Rank = "species"
    family: str = ""
    genus: str = ""

    @classmethod
    def from_name(cls, name: str, scientific: str = "", family: str = "") -> "Taxon":
        """`Labridae` and `Labridae spp` are families, and `Lethrinus spp` is a genus."""
        words = (scientific or name).replace("_", " ")
        if re.fullmatch(r"\S+idae( spp?\.?)?", words, re.IGNORECASE):
            return cls(name, "family", words.split()[0].capitalize())
        if match := _GENUS.fullmatch(words):
            return cls(name, "genus", family, match[1].capitalize())
        return cls(name, "species", family, match[1] if (match := _BINOMIAL.fullmatch(words)) else "")


class TaxonList:
    """One spelling for each taxon: that of the first to be given."""

    def __init__(self, taxa: Iterable[Taxon]) -> None:
        given = [taxon for taxon in taxa if not is_unnamed(taxon.name) and taxon.name != NOT_FISH]
        families = {taxon.genus: taxon.family for taxon in given if taxon.genus and taxon.family}
        self._taxa: dict[str, Taxon] = {}
        for taxon in given:
            first = self._taxa.get(key := name_key(taxon.name), taxon)
            best = taxon if taxon.family and not first.family else first
            self._taxa[key] = best._replace(
                name=first.name, family=best.family or families.get(best.genus, "")
            )

    def __iter__(self) -> Iterator[Taxon]:
        return iter(self._taxa.values())

    def __contains__(self, name: str) -> bool:
        return name_key(name) in self._taxa

    def get(self, name: str) -> Taxon:
        return self._taxa.get(name_key(name)) or Taxon.from_name(name)

    def spelling(self, typed: str) -> str:
        return name_key(typed) if is_unnamed(typed) else self.get(typed).name

    def complete(self, typed: str) -> list[Taxon]:
        """The taxa, then their genera and families, in which each typed word starts a word of the name."""
        words = name_key(typed).split()
        return [
            taxon
            for taxon in (*self, *self._higher_ranks())
            if all(any(own.startswith(word) for own in name_key(taxon.name).split()) for word in words)
        ]

    def resolve(self, typed: str) -> str:
        """The one name that is meant. A genus or a family never stands for its only species."""
        if is_unnamed(typed) or typed in self:
            return self.spelling(typed)
        matches, key = self.complete(typed), name_key(typed)
        higher = [
            each for each in matches if each.rank != "species" and key == name_key(each.name).split()[0]
        ]
        matches = higher[:1] or [each for each in matches if key == name_key(each.name)] or matches
        if len(matches) > 1:
            some = ", ".join(taxon.name for taxon in matches[:4]) + ", ..." * (len(matches) > 4)
            raise UsageError(f"Several names match “{typed}”: {some}. Choose one, or type more of it.")
        return matches[0].name if matches else typed

    def _higher_ranks(self) -> list[Taxon]:
        """The genera and families of the listed species, but for those that are listed themselves."""
        own = {taxon[1:] for taxon in self}
        genera = (Taxon(f"{each.genus} spp", "genus", each.family, each.genus) for each in self if each.genus)
        families = (Taxon(each.family, "family", each.family) for each in self if each.family)
        return [taxon for taxon in dict.fromkeys([*genera, *families]) if taxon[1:] not in own]
