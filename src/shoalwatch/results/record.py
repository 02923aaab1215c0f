"""The SQLite record: the one place where results live. Tables and the report derive from it."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, astuple
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from shoalwatch.core.analysis import (
    FLOW,
    SAMPLE,
    Analysis,
    Deployment,
    Event,
    ModelInfo,
    Part,
    Problem,
    RunSettings,
    SpeciesPrediction,
    Status,
    TrackedDetections,
)
from shoalwatch.core.detections import Detections, ragged
from shoalwatch.core.errors import UsageError
from shoalwatch.core.review import LengthWeightRelation
from shoalwatch.results.database import connected
from shoalwatch.results.layout import RECORD
from shoalwatch.results.reviews import Reviews

ROWS_AT_ONCE = 5000


@contextmanager
def open_record(folder: Path) -> Iterator["Record"]:
    """Open a folder's record, or start one."""
    with connected(folder / RECORD) as database:
        yield Record(database)


@contextmanager
def open_results(folder: Path) -> Iterator["Record"]:
    """Open a record that holds results."""
    if not (folder / RECORD).is_file():
        raise UsageError(f"{folder} holds no results. Give the folder that `analyse` wrote.")
    with open_record(folder) as record:
        if not record.statuses():
            raise UsageError(f"No deployment in {folder} has been analysed yet.")
        yield record


class Record:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self._lock, self._depth = database, threading.RLock(), 0
        self.reviews = Reviews(self)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One transaction, of one thread. One that is opened inside another is part of it."""
        with self._lock, nullcontext() if self._depth else self.database:
            self._depth += 1
            try:
                yield self.database
            finally:
                self._depth -= 1

    @cached_property
    def settings(self) -> RunSettings:
        (text,) = self.database.execute("SELECT settings FROM run").fetchone()
        values = json.loads(text)
        values |= {key: ModelInfo(**value) for key, value in values.items() if isinstance(value, dict)}
        return RunSettings(
            **values | {"relations": [LengthWeightRelation(*each) for each in values.get("relations", [])]}
        )

    def restart(self, settings: RunSettings) -> None:
        """Drop every result, and take new settings."""
        with self.transaction() as database:
            database.execute("DELETE FROM deployments")
            self._write(settings)

    def update_settings(self, settings: RunSettings) -> None:
        """Take settings under which the detections still hold. Another species model's names do not."""
        with self.transaction() as database:
            if _checksum(settings.species) != _checksum(self.settings.species):
                database.execute("DELETE FROM names")
            self._write(settings)

    def _write(self, settings: RunSettings) -> None:
        self.database.execute("DELETE FROM run")
        self.database.execute("INSERT INTO run VALUES (?)", [json.dumps(asdict(settings))])
        vars(self).pop("settings", None)

    def statuses(self) -> dict[str, Status]:
        """Each deployment by name, in the order in which they were first analysed."""
        return dict(self.database.execute("SELECT name, status FROM deployments ORDER BY id"))

    def begin(self, bases: dict[str, str]) -> None:
        """Keep a place for each named deployment. Checkpoints that were made on another basis go."""
        with self.transaction() as database:
            query = """SELECT coalesce(max(id), 0)
                FROM (SELECT id FROM deployments UNION ALL SELECT id FROM unfinished)"""
            free = count(database.execute(query).fetchone()[0] + 1)
            for name, basis in bases.items():
                key = self._id_kept_for(name) or next(free)
                database.execute("DELETE FROM unfinished WHERE name = ? AND basis != ?", [name, basis])
                database.execute("INSERT OR IGNORE INTO unfinished VALUES (?, ?, ?)", [key, name, basis])

    def _id_kept_for(self, name: str) -> int | None:
        query = (
            "SELECT id FROM deployments WHERE name = :name UNION SELECT id FROM unfinished WHERE name = :name"
        )
        return (self.database.execute(query, {"name": name}).fetchone() or [None])[0]

    def add_checkpoint(self, name: str, state: bytes) -> None:
        with self.transaction() as database:
            database.execute(
                "INSERT INTO checkpoints SELECT id, ? FROM unfinished WHERE name = ?", [state, name]
            )

    def checkpoints(self, name: str) -> list[bytes]:
        query = """SELECT state FROM checkpoints JOIN unfinished ON id = deployment WHERE name = ?
            ORDER BY checkpoints.rowid"""
        return [state for (state,) in self.database.execute(query, [name])]

    def save(self, analysis: Analysis) -> None:
        """Store a deployment whole or not at all, in place of any of that name."""
        deployment, tracked = analysis.deployment, analysis.tracked
        with self.transaction() as database:
            old = self._id_kept_for(deployment.name)
            for table in "deployments", "unfinished":
                database.execute(f"DELETE FROM {table} WHERE name = ?", [deployment.name])
            window = deployment.start_s, deployment.duration_s, analysis.analysed_s
            row = old, deployment.name, analysis.status, *window, "{}"
            key = database.execute("INSERT INTO deployments VALUES (?, ?, ?, ?, ?, ?, ?)", row).lastrowid
            self._describe(deployment)
            self._insert(
                "samples", key, ((row, *sample.item()) for row, sample in enumerate(analysis.samples))
            )
            for start in range(0, len(tracked), ROWS_AT_ONCE):
                some = tracked[start : start + ROWS_AT_ONCE]
                found = some.detections
                columns = some.samples, some.tracks, *found.boxes.T, found.scores, found.classes, some.counted
                self._insert("detections", key, zip(*(column.tolist() for column in columns), strict=True))
            if (outlines := tracked.detections.outlines) is not None:
                blobs = (outline.astype("<f4").tobytes() for outline in outlines)
                self._insert(
                    "outlines",
                    key,
                    zip(tracked.samples.tolist(), tracked.tracks.tolist(), blobs, strict=True),
                )
            self._insert("problems", key, (astuple(problem)[1:] for problem in analysis.problems))
            self._insert("flows", key, [(analysis.flows.view(float).astype("<f4").tobytes(),)])
            self._insert("events", key, (event[:5] for event in analysis.events))
            self._insert("pictures", key, analysis.pictures.items())
            self._insert("portraits", key, analysis.thumbnails.items())
            self.add_names(deployment.name, analysis.names)

    def add_pictures(self, name: str, pictures: dict[int, bytes]) -> None:
        with self.transaction():
            self._insert("pictures", self._key(name), pictures.items())

    def add_names(self, name: str, names: dict[int, SpeciesPrediction]) -> None:
        with self.transaction():
            self._insert("names", self._key(name), ((track, *each) for track, each in names.items()))

    def unnamed(self) -> list[str]:
        """The deployments that have counted fish but no names."""
        query = """SELECT name FROM deployments WHERE NOT EXISTS (SELECT 1 FROM names WHERE deployment = id)
            AND EXISTS (SELECT 1 FROM detections WHERE deployment = id AND counted) ORDER BY id"""
        return [name for (name,) in self.database.execute(query)]

    def update_deployments(self, deployments: list[Deployment]) -> None:
        """Take new paths and metadata for deployments whose results still hold."""
        with self.transaction():
            for deployment in deployments:
                self._describe(deployment)

    def _describe(self, deployment: Deployment) -> None:
        key = self._key(deployment.name)
        self.database.execute(
            "UPDATE deployments SET metadata = ? WHERE id = ?", [json.dumps(deployment.metadata), key]
        )
        self.database.execute("DELETE FROM files WHERE deployment = ?", [key])
        parts = enumerate(deployment.parts)
        self._insert(
            "files", key, ((at, os.fsencode(part.path), part.name, part.fingerprint) for at, part in parts)
        )

    def deployment(self, name: str) -> Deployment:
        query = "SELECT id, start_s, duration_s, metadata FROM deployments WHERE name = ?"
        key, start_s, duration_s, metadata = self.database.execute(query, [name]).fetchone()
        files = self._select("path, name, fingerprint", "files", key, "part")
        parts = [Part(Path(os.fsdecode(path)), *rest) for path, *rest in files]
        return Deployment(name, parts, start_s, duration_s, json.loads(metadata))

    def load(self, name: str, thumbnails: bool = True) -> Analysis:
        """The models' own output, with no names or review applied."""
        query = "SELECT id, status, analysed_s FROM deployments WHERE name = ?"
        key, status, analysed_s = self.database.execute(query, [name]).fetchone()
        samples = np.fromiter(self._select(", ".join(SAMPLE.names or ()), "samples", key, "sample"), SAMPLE)
        columns = 'sample, track, taxon, counted, score, "left", top, "right", bottom'
        rows = np.fromiter(self._select(columns, "detections", key, "sample, track"), np.dtype((float, 9)))
        sample, track, taxon, counted = rows[:, :4].T.astype(int, order="C")
        outlines = [
            np.frombuffer(blob, "<f4").reshape(-1, 2)
            for (blob,) in self._select("points", "outlines", key, "sample, track")
        ]
        found = Detections(rows[:, 5:], rows[:, 4], taxon, ragged(outlines) if outlines else None)
        return Analysis(
            self.deployment(name),
            status,
            analysed_s,
            self.settings.taxa,
            samples,
            TrackedDetections(found, sample, track, counted > 0),
            [
                Problem(name, *row)
                for row in self._select("file, cause, start_s, end_s", "problems", key, "rowid")
            ],
            dict(self._select("sample, jpeg", "pictures", key, "sample")),
            self.thumbnails(name) if thumbnails else {},
            {
                track: SpeciesPrediction(*rest)
                for track, *rest in self._select("track, taxon, score, best_guess", "names", key, "track")
            },
            np.frombuffer(
                b"".join(blob for (blob,) in self._select("measures", "flows", key, "rowid")), "<f4"
            )
            .astype(float)
            .view(FLOW),
            [
                Event(*row)
                for row in self._select("start_s, end_s, behaviour, score, jpeg", "events", key, "rowid")
            ],
            skimmed=self.settings.skim and analysed_s > 0,
        )

    def thumbnails(self, name: str) -> dict[int, bytes]:
        return dict(self._select("track, jpeg", "portraits", self._key(name), "track"))

    def thumbnail(self, name: str, track: int) -> bytes:
        query = "SELECT jpeg FROM portraits WHERE deployment = ? AND track = ?"
        return (self.database.execute(query, [self._key(name), track]).fetchone() or [b""])[0]

    def written_checksums(self) -> dict[str, str]:
        return dict(self.database.execute("SELECT name, sha256 FROM outputs"))

    def note_written(self, name: str, checksum: str) -> None:
        with self.transaction() as database:
            database.execute("INSERT OR REPLACE INTO outputs VALUES (?, ?)", [name, checksum])

    def _key(self, name: str) -> int:
        return self.database.execute("SELECT id FROM deployments WHERE name = ?", [name]).fetchone()[0]

    def _select(self, columns: str, table: str, key: int, order: str) -> sqlite3.Cursor:
        return self.database.execute(
            f"SELECT {columns} FROM {table} WHERE deployment = ? ORDER BY {order}", [key]
        )

    def _insert(self, table: str, key: int | None, rows: Iterable[tuple[Any, ...]]) -> None:
        if full := [(key, *row) for row in rows]:
            self.database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(full[0]))})", full)


def _checksum(model: ModelInfo | None) -> str | None:
    return model.checksum if model else None
