"""Unfinished deployments and their checkpoints: compressed JSON that may hold arrays, and no pickles."""

import io
import json
import sqlite3
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shoalwatch.core.analysis import Deployment, Part, RequestedWindow, Soak


class Unfinished(NamedTuple):
    deployment: Deployment
    signature: str
    """A checksum of all that its checkpoints depend on."""
    excluded: bool


class Checkpoints:
    def __init__(self, transaction: Callable[[], AbstractContextManager[sqlite3.Connection]]) -> None:
        self._transaction = transaction

    def begin(self, begun: Iterable[Unfinished], replaced: Iterable[str]) -> None:
        """Reserve each one's position in the tables, in place of the unfinished ones that are `replaced`.

        The checkpoints of those pass to the one with their signature, whatever it is now called.
        """
        with self._transaction() as database:
            database.executemany("UPDATE unfinished SET name = char(10) || id WHERE name = ?", zip(replaced))
            query = "SELECT signature, name FROM unfinished WHERE name = char(10) || id"
            set_aside = dict(database.execute(query))
            for deployment, signature, excluded in begun:
                key, _ = self.reservation(set_aside.pop(signature, deployment.name))
                row = {"name": deployment.name, "signature": signature, "excluded": excluded, "id": key}
                database.execute(
                    """INSERT INTO unfinished VALUES (:id, :name, :signature, :excluded, :text)
                    ON CONFLICT (id) DO UPDATE SET name = :name, excluded = :excluded, description = :text""",
                    row | {"text": json.dumps(asdict(deployment), default=str)},
                )
            database.execute("DELETE FROM unfinished WHERE name = char(10) || id")

    def unfinished(self) -> list[Unfinished]:
        with self._transaction() as database:
            rows = database.execute("SELECT description, signature, excluded FROM unfinished ORDER BY id")
            return [Unfinished(_deployment(text), signature, bool(out)) for text, signature, out in rows]

    def reservation(self, name: str) -> tuple[int, bool]:
        """The key under which a deployment is to be saved, and whether it is left out."""
        queries = (
            "SELECT id, excluded FROM deployments WHERE name = :name",
            "SELECT id, excluded FROM unfinished WHERE name = :name",
            """SELECT 1 + max(
                (SELECT coalesce(max(id), 0) FROM deployments), (SELECT coalesce(max(id), 0) FROM unfinished)
            ), 0""",
        )
        with self._transaction() as database:
            key, excluded = next(row for query in queries for row in database.execute(query, {"name": name}))
        return key, bool(excluded)

    def add(self, name: str, state: bytes) -> None:
        with self._transaction() as database:
            query = "INSERT INTO checkpoints SELECT id, ? FROM unfinished WHERE name = ?"
            database.execute(query, [state, name])

    def load(self, name: str) -> list[bytes]:
        query = """SELECT state FROM checkpoints JOIN unfinished ON id = deployment WHERE name = ?
            ORDER BY checkpoints.rowid"""
        with self._transaction() as database:
            return [state for (state,) in database.execute(query, [name])]


def _deployment(description: str) -> Deployment:
    fields = json.loads(description)
    for key in "parts", "right_parts":
        fields[key] = [Part(**part | {"path": Path(part["path"])}) for part in fields.get(key, [])]
    fields["requested"], fields["soak"] = RequestedWindow(*fields["requested"]), Soak(*fields.get("soak", []))
    return Deployment(**fields)


def serialise(state: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(state, default=_as_text).encode(), 1)


def deserialise(blob: bytes) -> dict[str, Any]:
    return json.loads(zlib.decompress(blob), object_hook=_from_text)


def _as_text(value: bytes | np.ndarray | np.generic) -> object:
    if isinstance(value, bytes):
        return {"bytes": b64encode(value).decode()}
    if isinstance(value, np.generic):
        return value.item()
    np.save(file := io.BytesIO(), value, allow_pickle=False)
    return {"array": file.getvalue()}


def _from_text(fields: dict[str, Any]) -> object:
    if "bytes" in fields:
        return b64decode(fields["bytes"])
    return np.load(io.BytesIO(fields["array"])) if "array" in fields else fields
