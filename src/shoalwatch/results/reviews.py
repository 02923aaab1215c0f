"""The saved actions of a review. No row is ever deleted, even when its footage is analysed again."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from sqlite3 import Connection

from shoalwatch.core.actions import (
    Action,
    DeploymentSetting,
    MarkInterval,
    SetFrame,
    dump_action,
    names_in,
    parse_action,
    respelled,
)
from shoalwatch.core.analysis import RunSettings
from shoalwatch.core.errors import UsageError
from shoalwatch.core.taxa import TaxonList, is_unnamed, name_key
from shoalwatch.formats.species_list import Species
from shoalwatch.results.database import Store
from shoalwatch.results.origins import heirs, origin_of, retimings
from shoalwatch.results.retiming import Retiming
from shoalwatch.results.vocabulary import RENAME_TAXON, Vocabulary

STANDING, REDOABLE, DISCARDED = 0, 1, 2
_INSERT = "INSERT INTO actions (step, origin, kind, action, names) VALUES (?, ?, ?, ?, ?)"
_OF_ORIGINS = "FROM actions WHERE origin IN (SELECT value FROM json_each(?)) AND undone = 0"


@dataclass(frozen=True)
class Step:
    """What one undo takes back."""

    id: int
    actions: list[tuple[str, Action]] = field(default_factory=list)
    """Each with its deployment, and on that deployment's present clock."""
    renamed: tuple[str, str] | None = None
    """A taxon's old and new names, if that is the step."""


class Reviews:
    def __init__(self, record: Store) -> None:
        self._record = record
        self._vocabulary: tuple[RunSettings, Vocabulary] | None = None

    def add(self, actions: Mapping[str, Sequence[Action]]) -> Step:
        """Save the actions of any number of deployments as one step."""
        made = [(name, action) for name, own in actions.items() for action in own]
        with self._new_step() as (database, step):
            origins = {name: origin_of(self._record, name) for name in dict(made)}
            for name, action in made:
                names = json.dumps(names_in(action)) if names_in(action) else None
                database.execute(_INSERT, [step, origins[name], action.kind, dump_action(action), names])
        return Step(step, [(name, self._spelled(action, step)) for name, action in made])

    def rename_taxon(self, old: str, new: str) -> Step:
        """In every deployment, whoever gave the name. If the new name is in use, the two are merged."""
        if is_unnamed(old) or not name_key(new):
            raise UsageError("Choose a named taxon, and type its new name.")
        if name_key(old) != name_key(new):
            new = self.taxa().spelling(new)
        with self._new_step() as (database, step):
            database.execute(_INSERT, [step, None, RENAME_TAXON, json.dumps([old, new]), None])
        return Step(step, renamed=(old, new))

    def next_undo(self) -> Step | None:
        """The latest step that still stands, of those whose footage is here."""
        return self._first_step(STANDING, "DESC")

    def next_redo(self) -> Step | None:
        return self._first_step(REDOABLE, "ASC")

    def undo(self) -> Step | None:
        with self._record.transaction():
            return self._mark(self.next_undo(), REDOABLE)

    def redo(self) -> Step | None:
        with self._record.transaction():
            return self._mark(self.next_redo(), STANDING)

    def latest_step(self) -> int:
        query = "SELECT step FROM actions ORDER BY id DESC LIMIT 1"
        return (self._record.database.execute(query).fetchone() or [0])[0]

    def actions(self, name: str) -> list[Action]:
        """Those that stand, on the deployment's present clock and in the campaign's spelling."""
        with self._record.transaction():
            return [
                self._spelled(piece, step)
                for step, action, retiming in self._standing(name)
                for piece in retiming.apply(action)
            ]

    def settings_left_behind(self, name: str) -> list[str]:
        """The kinds of setting that were made when this footage was grouped otherwise, and not since."""
        with self._record.transaction():
            held = {
                action.kind: action.value is None or retiming.claimed or bool(retiming.apply(action))
                for _, action, retiming in self._standing(
                    name, "AND kind IN ('line', 'ignore', 'window', 'scale')"
                )
                if isinstance(action, DeploymentSetting)
            }
        return [kind for kind, holds in held.items() if not holds]

    def version(self, name: str) -> int:
        """Changes with anything that could make an edit mean something else. Suggestions cannot."""
        with self._record.transaction() as database:
            found = retimings(self._record, name)
            steps = sorted(database.execute(f"SELECT origin, step {_OF_ORIGINS}", [_keys(found)]))
            query = """SELECT stamp, (SELECT count(*) FROM names WHERE names.deployment = id)
                FROM stamps JOIN deployments ON id = stamps.deployment WHERE name = ?"""
            basis = (
                steps,
                [found[origin] for origin in dict(steps)],
                database.execute(query, [name]).fetchone(),
                self._record.settings.species,
                self.vocabulary.renamings,
            )
        return int.from_bytes(hashlib.sha256(repr(basis).encode()).digest()[:6])

    def reviewed(self) -> set[str]:
        """The deployments that a person has worked on, even if they then undid it all."""
        with self._record.transaction():
            return set(self._reviewed_names())

    def any_reviewed(self) -> bool:
        with self._record.transaction():
            return next(self._reviewed_names(), None) is not None

    def confirmed_times(self, name: str) -> list[float]:
        """Of the frames in which a person has boxed every fish."""
        frames = (each for each in self.actions(name) if isinstance(each, SetFrame))
        latest = {each.time_s: each.confirmed for each in frames if not each.confirmed_taxon}
        return [time_s for time_s, confirmed in latest.items() if confirmed]

    @property
    def vocabulary(self) -> Vocabulary:
        with self._record.transaction() as database:
            settings = self._record.settings
            if not self._vocabulary or self._vocabulary[0] is not settings:
                self._vocabulary = settings, Vocabulary(database, settings)
            return self._vocabulary[1]

    def taxa(self) -> TaxonList:
        return self.vocabulary.taxa

    def behaviours(self) -> list[str]:
        return self.vocabulary.behaviours

    def species_list(self) -> dict[str, Species]:
        return self.vocabulary.species_list

    def add_species_list(self, listed: Iterable[Species]) -> None:
        rows = [(name_key(each.name), json.dumps(each._asdict())) for each in listed]
        with self._changing() as database:
            database.executemany("INSERT OR REPLACE INTO species_list VALUES (?, ?)", rows)

    def replace_fingerprint(self, old: str, new: str) -> None:
        """A review of a damaged file also holds for a better copy of it."""
        if old and new:
            with self._record.transaction() as database:
                database.execute("UPDATE origin_files SET footage = replace(footage, ?, ?)", [old, new])

    def rename_deployment(self, old: str, new: str) -> None:
        with self._record.transaction() as database:
            database.execute("UPDATE origins SET deployment = ? WHERE deployment = ?", [new, old])
            row = f"deployment {new}", f"deployment {old}"
            database.execute("UPDATE origin_files SET footage = ? WHERE footage = ?", row)

    def _reviewed_names(self) -> Iterator[str]:
        """Those in which actions were made are tried first, since a season has thousands of others."""
        query = """SELECT name FROM deployments WHERE EXISTS (SELECT 1 FROM origins)
            ORDER BY name NOT IN (SELECT deployment FROM origins)"""
        for (name,) in self._record.database.execute(query).fetchall():
            if any(each.shifts for each in retimings(self._record, name).values()):
                yield name

    @contextmanager
    def _changing(self) -> Iterator[Connection]:
        with self._record.transaction() as database:
            try:
                yield database
            finally:
                self._vocabulary = None

    @contextmanager
    def _new_step(self) -> Iterator[tuple[Connection, int]]:
        with self._changing() as database:
            database.execute("UPDATE actions SET undone = ? WHERE undone = ?", [DISCARDED, REDOABLE])
            yield database, self.latest_step() + 1

    def _mark(self, step: Step | None, undone: int) -> Step | None:
        if step:
            with self._changing() as database:
                query = "UPDATE actions SET undone = ? WHERE undone IN (0, 1) AND step = ?"
                database.execute(query, [undone, step.id])
        return step

    def _first_step(self, undone: int, order: str) -> Step | None:
        with self._record.transaction() as database:
            query = f"SELECT DISTINCT step FROM actions WHERE undone = ? ORDER BY step {order}"
            steps = (self._step(step, undone) for (step,) in database.execute(query, [undone]))
            return next((step for step in steps if step.actions or step.renamed), None)

    def _step(self, step: int, undone: int) -> Step:
        query = "SELECT origin, action FROM actions WHERE undone = ? AND step = ? ORDER BY id"
        found: list[tuple[str, Action]] = []
        for origin, text in self._record.database.execute(query, [undone, step]).fetchall():
            if origin is None:
                return Step(step, renamed=tuple(json.loads(text)))
            for name in heirs(self._record, origin):
                if retiming := retimings(self._record, name).get(origin):
                    found += [
                        (name, self._spelled(each, step)) for each in retiming.apply(parse_action(text))
                    ]
        return Step(step, found)

    def _standing(self, name: str, condition: str = "") -> Iterator[tuple[int, Action, Retiming]]:
        found = retimings(self._record, name)
        query = f"SELECT step, origin, action {_OF_ORIGINS} {condition} ORDER BY id"
        for step, origin, text in self._record.database.execute(query, [_keys(found)]):
            yield step, parse_action(text), found[origin]

    def _spelled(self, action: Action, step: int) -> Action:
        if isinstance(action, MarkInterval):
            return respelled(action, self.vocabulary.behaviour)
        return respelled(action, partial(self.vocabulary.taxon, step=step))


def _keys(found: Mapping[int, object]) -> str:
    return json.dumps(list(found))
