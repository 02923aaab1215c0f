"""Unfinished deployments and their checkpoints: compressed JSON that may hold arrays, and no pickles."""

import io
import json
import sqlite3
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np


class Checkpoints:
    def __init__(self, transaction: Callable[[], AbstractContextManager[sqlite3.Connection]]) -> None:
        self._transaction = transaction

    def begin(self, name: str, signature: str, excluded: bool) -> None:
        """Reserve a deployment's position in the tables. Checkpoints with another signature are dropped."""
        with self._transaction() as database:
            key, _ = self.reservation(name)
            database.execute("DELETE FROM unfinished WHERE name = ? AND signature != ?", [name, signature])
            database.execute(
                "INSERT OR IGNORE INTO unfinished VALUES (?, ?, ?, ?)", [key, name, signature, excluded]
            )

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
