"""The saved synchronisation and length proposals of a deployment. A person's part is in the review."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from shoalwatch.core.analysis import Deployment
from shoalwatch.core.lengths import Proposal
from shoalwatch.results.database import Store
from shoalwatch.stereo.sync import Sync


@dataclass(frozen=True)
class SavedSync:
    sync: Sync
    searched_s: tuple[float, ...] = ()
    """The times around which it was sought."""


def load_saved_sync(record: Store, deployment: Deployment) -> SavedSync | None:
    return _load(record, "syncs", "sync", deployment, SavedSync)


def save_sync(record: Store, deployment: Deployment, sync: SavedSync) -> None:
    _save(record, "syncs", deployment, _adapter(SavedSync).dump_json(sync))


def load_proposals(record: Store, deployment: Deployment) -> list[Proposal]:
    return _load(record, "length_proposals", "proposals", deployment, list[Proposal]) or []


def save_proposals(record: Store, deployment: Deployment, proposals: list[Proposal]) -> None:
    _save(record, "length_proposals", deployment, _adapter(list[Proposal]).dump_json(proposals))


def saved_rows(record: Store, name: str) -> list[tuple]:
    """All that is saved here of a deployment, for a caller that must notice any change."""
    with record.transaction() as database:
        return database.execute(
            """SELECT sync, proposals FROM deployments LEFT JOIN syncs ON syncs.deployment = id
            LEFT JOIN length_proposals ON length_proposals.deployment = id WHERE name = ?""",
            [name],
        ).fetchall()


def _load(record: Store, table: str, column: str, deployment: Deployment, kind: Any) -> Any:
    """None if nothing was saved for the footage and the calibration that the deployment now has."""
    query = f"SELECT {column} FROM {table} JOIN deployments ON id = deployment WHERE name = ? AND basis = ?"
    with record.transaction() as database:
        row = database.execute(query, [deployment.name, _basis(deployment)]).fetchone()
    return row and _adapter(kind).validate_json(row[0])


def _save(record: Store, table: str, deployment: Deployment, text: bytes) -> None:
    query = f"INSERT OR REPLACE INTO {table} SELECT id, ?, ? FROM deployments WHERE name = ?"
    with record.transaction() as database:
        database.execute(query, [_basis(deployment), text.decode(), deployment.name])


def _basis(deployment: Deployment) -> str:
    footage = [[part.fingerprint for part in parts] for parts in (deployment.parts, deployment.right_parts)]
    return hashlib.sha256(json.dumps([footage, deployment.rig], sort_keys=True).encode()).hexdigest()


@cache
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind)
