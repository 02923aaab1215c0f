"""A campaign's taxa and behaviours, with one spelling for each."""

import json
import sqlite3
from typing import NamedTuple

from shoalwatch.core.analysis import RunSettings
from shoalwatch.core.taxa import Taxon, TaxonList, name_key
from shoalwatch.formats.species_list import Species
from shoalwatch.measures.events import HIGH, LOW, STARTLE

RENAME_TAXON = "rename taxon"


class Renaming(NamedTuple):
    step: int
    old: str
    new: str


class Vocabulary:
    """A renaming's spelling comes first, then a model's, the species list's, and the first that was typed."""

    def __init__(self, database: sqlite3.Connection, settings: RunSettings) -> None:
        query = "SELECT step, action FROM actions WHERE origin IS NULL AND undone = 0 ORDER BY step"
        self.renamings = [Renaming(step, *json.loads(text)) for step, text in database.execute(query)]
        rows = database.execute("SELECT key, species FROM species_list ORDER BY rowid")
        self.species_list = {key: Species(**json.loads(text)) for key, text in rows}
        query = """SELECT kind, names, min(step), max(step) FROM actions
            WHERE undone = 0 AND names IS NOT NULL GROUP BY kind, names"""
        uses = [
            (step, kind == "interval", name)
            for kind, names, *steps in database.execute(query)
            for step in steps
            for name in json.loads(names)
            if name
        ]
        uses.sort(key=lambda use: use[0])
        names = [
            *(self._renamed(each.new, each.step) for each in reversed(self.renamings)),
            *(
                self._renamed(name, 0)
                for name in (settings.species.labels if settings.species else settings.taxa)
            ),
        ]
        listed = [
            Taxon.from_name(each.name, each.scientific, each.family)
            for each in self.species_list.values()
            if name_key(self._renamed(each.name, 0)) == name_key(each.name)
        ]
        typed = dict.fromkeys(self._renamed(name, step) for step, behaviour, name in uses if not behaviour)
        self.taxa = TaxonList([*map(Taxon.from_name, names), *listed, *map(Taxon.from_name, typed)])
        self._behaviours: dict[str, str] = {}
        marked = (name for _, behaviour, name in uses if behaviour)
        for name in *(settings.behaviour.labels if settings.behaviour else []), *marked:
            self._behaviours.setdefault(name_key(name), name)

    @property
    def behaviours(self) -> list[str]:
        return [*map(self.behaviour, self._behaviours)]

    def behaviour(self, name: str) -> str:
        key = name_key(name)
        return key if key in (STARTLE, HIGH, LOW) else self._behaviours.get(key, name)

    def taxon(self, name: str, step: int = 0) -> str:
        """Today's form of a name that was given at a step of the review, or by a model before them all."""
        return self.taxa.spelling(self._renamed(name, step))

    def _renamed(self, name: str, step: int) -> str:
        for renaming in self.renamings:
            if renaming.step > step and name_key(name) == name_key(renaming.old):
                name = renaming.new
        return name
