"""The SQLite record: the one place where results live. Tables and the report derive from it."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from uuid import UUID

from shoalwatch.core.analysis import (
    Analysis,
    Deployment,
    FileSpan,
    ModelInfo,
    Problem,
    RunSettings,
    SpeciesPrediction,
    Status,
    TrackedDetections,
    WindowPicture,
)
from shoalwatch.core.errors import UsageError
from shoalwatch.core.review import LengthWeightRelation
from shoalwatch.results.analysis_rows import DeploymentRows, description_row, window_row
from shoalwatch.results.checkpoints import Checkpoints
from shoalwatch.results.database import connected
from shoalwatch.results.layout import RECORD
from shoalwatch.results.reviews import Reviews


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
        if not record.statuses() and not record.excluded():
            raise UsageError(f"No deployment in {folder} has been analysed yet.")
        yield record


class Record:
    """Threads may share one."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database, self._lock, self._depth = database, threading.RLock(), 0
        self.reviews, self.checkpoints = Reviews(self), Checkpoints(self.transaction)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One transaction, of one thread. One that is opened inside another is part of it."""
        with self._lock, nullcontext() if self._depth else self.database:
            self._depth += 1
            try:
                yield self.database
            finally:
                self._depth -= 1

    @contextmanager
    def _rows(self, name: str) -> Iterator[DeploymentRows]:
        with self.transaction() as database:
            if not (row := database.execute("SELECT id FROM deployments WHERE name = ?", [name]).fetchone()):
                raise UsageError(f"There is no deployment called {name} in this folder.")
            yield DeploymentRows(database, row[0])

    def _query(self, query: str, *values: object) -> list[tuple]:
        with self.transaction() as database:
            return database.execute(query, values).fetchall()

    # The run

    @property
    def campaign_id(self) -> str:
        return str(UUID(self._query("SELECT id FROM campaign")[0][0], version=4))

    @property
    def has_run(self) -> bool:
        """Whether there are `settings` yet."""
        return bool(self._query("SELECT 1 FROM run"))

    @cached_property
    def settings(self) -> RunSettings:
        values = json.loads(self._query("SELECT settings FROM run")[0][0])
        values |= {key: ModelInfo(**value) for key, value in values.items() if isinstance(value, dict)}
        values["relations"] = [LengthWeightRelation(*each) for each in values.get("relations", [])]
        return RunSettings(**values)

    def update_settings(self, settings: RunSettings) -> None:
        """Take settings under which the detections still hold. Another species model's names do not."""
        with self.transaction() as database:
            if self.has_run and settings.species_checksum != self.settings.species_checksum:
                database.execute("DELETE FROM names")
            database.execute("DELETE FROM run")
            database.execute("INSERT INTO run VALUES (?)", [json.dumps(asdict(settings))])
            vars(self).pop("settings", None)

    def restart(self, settings: RunSettings) -> None:
        """Drop every result, and take new settings."""
        with self.transaction() as database:
            database.execute("DELETE FROM deployments")
            self.update_settings(settings)

    def skipped(self) -> list[Problem]:
        """The inputs that are in no deployment, and why."""
        return [
            Problem(*row) for row in self._query("SELECT deployment, file, cause FROM skipped ORDER BY path")
        ]

    def written_checksums(self) -> dict[str, str]:
        return dict(self._query("SELECT name, sha256 FROM outputs"))

    def note_written(self, name: str, checksum: str) -> None:
        self._query("INSERT OR REPLACE INTO outputs VALUES (?, ?)", name, checksum)

    # The list of deployments

    def statuses(self) -> dict[str, Status]:
        """Each deployment that is not left out, in the order in which they were first analysed."""
        return dict(self._query("SELECT name, status FROM deployments WHERE NOT excluded ORDER BY id"))

    def includes(self, name: str) -> bool:
        return bool(self._query("SELECT 1 FROM deployments WHERE name = ? AND NOT excluded", name))

    def excluded(self) -> list[str]:
        return [name for (name,) in self._query("SELECT name FROM deployments WHERE excluded ORDER BY id")]

    def paired(self) -> list[str]:
        """The included deployments that have a right camera."""
        query = """SELECT name FROM deployments
            WHERE NOT excluded AND id IN (SELECT deployment FROM right_files) ORDER BY id"""
        return [name for (name,) in self._query(query)]

    def damaged(self) -> set[str]:
        return {name for (name,) in self._query("SELECT name FROM deployments WHERE damaged")}

    def migrated(self) -> set[str]:
        """The deployments that a release before this format analysed."""
        return {name for (name,) in self._query("SELECT name FROM deployments WHERE migrated")}

    def set_excluded(self, name: str, excluded: bool) -> None:
        """Leave a deployment out of every table and export, or bring it back. Nothing of it is deleted."""
        with self.transaction() as database:
            if database.execute(
                "UPDATE unfinished SET excluded = ? WHERE name = ?", [excluded, name]
            ).rowcount:
                return
            with self._rows(name) as rows:
                database.execute("UPDATE deployments SET excluded = ? WHERE id = ?", [excluded, rows.key])

    def deployment(self, name: str) -> Deployment:
        with self._rows(name) as rows:
            return rows.read_deployment()

    def file_spans(self, name: str) -> list[FileSpan]:
        with self._rows(name) as rows:
            return rows.read_file_spans()

    def window_pictures(self, name: str) -> list[WindowPicture]:
        with self._rows(name) as rows:
            return rows.read_window_pictures()

    def sampled_parts(self, name: str) -> set[int]:
        """The files from which any frame was analysed."""
        with self._rows(name) as rows:
            return {part for (part,) in rows.select("DISTINCT part", "samples", "part")}

    def update_deployment(self, deployment: Deployment) -> None:
        """Take new paths, times, metadata and stereo pairing for a deployment whose results still hold."""
        with self._rows(deployment.name) as rows:
            row = description_row(deployment)
            query = f"UPDATE deployments SET ({', '.join(row)}) = (:{', :'.join(row)}) WHERE id = :id"
            rows.database.execute(query, row | {"id": rows.key})
            rows.write_parts(deployment.parts)
            rows.write_right_parts(deployment.right_parts)

    def rename(self, names: dict[str, str]) -> None:
        """From old names to new. They may be swapped about."""
        temporary = {old: f"\n{number}" for number, old in enumerate(names)}
        steps = [*temporary.items(), *((temporary[old], new) for old, new in names.items())]
        with self.transaction() as database:
            for old, new in steps:
                database.execute("UPDATE deployments SET name = ? WHERE name = ?", [new, old])
                self.reviews.rename_deployment(old, new)

    def remove(self, names: Iterable[str]) -> None:
        """Drop results that others are about to replace. Reviews stay, and follow the footage."""
        with self.transaction() as database:
            database.executemany("DELETE FROM deployments WHERE name = ?", ([name] for name in names))

    # One deployment's analysis

    def save(self, analysis: Analysis) -> None:
        """Store a deployment whole or not at all, in place of any of that name."""
        deployment = analysis.deployment
        with self.transaction() as database:
            key, excluded = self.checkpoints.reservation(deployment.name)
            for table in "deployments", "unfinished":
                database.execute(f"DELETE FROM {table} WHERE name = ?", [deployment.name])
            row = {
                "id": key,
                "name": deployment.name,
                "status": analysis.status,
                "analysed_s": analysis.analysed_s,
                "damaged": analysis.damaged,
                "excluded": excluded,
                **description_row(deployment),
                **window_row(deployment),
            }
            database.execute(f"INSERT INTO deployments ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
            DeploymentRows(database, key).write_analysis(analysis)

    def load(self, name: str, thumbnails: bool = True) -> Analysis:
        """The models' own output, with no names or review applied."""
        with self._rows(name) as rows:
            return rows.read_analysis(self.settings, thumbnails)

    def verify_sample(self, name: str, sample: int, tracked: TrackedDetections) -> None:
        """Take a frame's boxes as the main detector has now judged them."""
        with self._rows(name) as rows:
            where = "WHERE deployment = ? AND sample = ?"
            rows.database.execute(f"UPDATE samples SET verified = 1 {where}", [rows.key, sample])
            for table in "detections", "outlines":
                rows.database.execute(f"DELETE FROM {table} {where}", [rows.key, sample])
            rows.write_detections(tracked)

    def add_pictures(self, name: str, pictures: dict[int, bytes]) -> None:
        with self._rows(name) as rows:
            rows.insert("pictures", pictures.items())

    def add_names(self, name: str, names: dict[int, SpeciesPrediction]) -> None:
        with self._rows(name) as rows:
            rows.write_names(names)

    def unnamed(self) -> list[str]:
        """The deployments that have counted fish but no names."""
        query = """SELECT name FROM deployments WHERE NOT EXISTS (SELECT 1 FROM names WHERE deployment = id)
            AND EXISTS (SELECT 1 FROM detections WHERE deployment = id AND counted) ORDER BY id"""
        return [name for (name,) in self._query(query)]

    def thumbnails(self, name: str) -> dict[int, bytes]:
        with self._rows(name) as rows:
            return rows.read_thumbnails()

    def thumbnail(self, name: str, track: int) -> bytes:
        query = "SELECT jpeg FROM portraits JOIN deployments ON id = deployment WHERE name = ? AND track = ?"
        return next((jpeg for (jpeg,) in self._query(query, name, track)), b"")
