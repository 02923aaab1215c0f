"""What the record keeps for naming: each thumbnail's embedding, and a summary of each reviewed deployment."""

import io
from typing import NamedTuple

import numpy as np

from shoalwatch.results.record import Record

_TRACK_NUMBER = np.dtype("<i4")


class Embeddings(NamedTuple):
    tracks: np.ndarray
    """The model's track numbers, rising."""
    vectors: np.ndarray
    """A row of signed bytes for each."""


def save_embeddings(record: Record, name: str, model: str, embeddings: Embeddings) -> None:
    """`model` is the checksum of the graph that made them."""
    order = np.argsort(embeddings.tracks)
    blobs = embeddings.tracks[order].astype(_TRACK_NUMBER).tobytes(), embeddings.vectors[order].tobytes()
    with record.transaction() as database:
        query = "INSERT OR REPLACE INTO embeddings SELECT id, ?, ?, ? FROM deployments WHERE name = ?"
        database.execute(query, [model, *blobs, name])


def load_embeddings(record: Record, name: str, model: str, width: int) -> Embeddings:
    query = """SELECT tracks, vectors FROM embeddings JOIN deployments ON id = deployment
        WHERE name = ? AND model = ?"""
    with record.transaction() as database:
        tracks, vectors = database.execute(query, [name, model]).fetchone() or (b"", b"")
    return Embeddings(
        np.frombuffer(tracks, _TRACK_NUMBER), np.frombuffer(vectors, np.int8).reshape(-1, width)
    )


def embedding_counts(record: Record, model: str) -> dict[str, tuple[int, int]]:
    """For each included deployment, how many embeddings and how many thumbnails it has."""
    query = """SELECT name, coalesce(length(tracks), 0) / ?,
            (SELECT count(*) FROM portraits WHERE portraits.deployment = id)
        FROM deployments LEFT JOIN embeddings ON id = deployment AND model = ?
        WHERE NOT excluded ORDER BY id"""
    with record.transaction() as database:
        rows = database.execute(query, [_TRACK_NUMBER.itemsize, model]).fetchall()
    return {name: (embedded, thumbnails) for name, embedded, thumbnails in rows}


def save_track_summary(record: Record, name: str, version: int, arrays: dict[str, np.ndarray]) -> None:
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    with record.transaction() as database:
        query = "INSERT OR REPLACE INTO track_summaries SELECT id, ?, ? FROM deployments WHERE name = ?"
        database.execute(query, [version, file.getvalue(), name])


def load_track_summary(record: Record, name: str, version: int) -> dict[str, np.ndarray] | None:
    """None unless it was made from this version of the review."""
    query = """SELECT summary FROM track_summaries JOIN deployments ON id = deployment
        WHERE name = ? AND version = ?"""
    with record.transaction() as database:
        row = database.execute(query, [name, version]).fetchone()
    return dict(np.load(io.BytesIO(row[0]))) if row else None


def has_suggestions(record: Record) -> bool:
    with record.transaction() as database:
        return bool(database.execute("SELECT 1 FROM suggestions").fetchone())
