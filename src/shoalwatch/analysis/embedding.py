"""Give each track an embedding. It is made from the stored thumbnail, so the footage need not be at hand."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.imaging.drawing import from_jpeg
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.embedder import WIDTH, Embedder, embedder_checksum
from shoalwatch.results.embeddings import Embeddings, embedding_counts, load_embeddings, save_embeddings
from shoalwatch.results.record import Record

_one_at_a_time = threading.Lock()
"""The app embeds what it finds missing, and so does an analysis that it has started."""


def embed_tracks(record: Record, backbone: str | Path | None = None, listener: Listener = SILENT) -> None:
    """Embed the thumbnails that have no embedding yet. The backbone is downloaded if it has to be."""
    counts = embedding_counts(record, embedder_checksum())
    missing = {name: wanted - embedded for name, (embedded, wanted) in counts.items() if embedded < wanted}
    done, total = 0, sum(missing.values())

    def report(more: int) -> None:
        listener.advance("Preparing the fish for naming", min(done + more, total), total)

    for name, count in missing.items():
        _embed_deployment(record, name, backbone, report)
        listener.finished(name)
        done += count


def _embed_deployment(
    record: Record, name: str, backbone: str | Path | None, report: Callable[[int], None]
) -> None:
    with _one_at_a_time:
        with record.transaction():
            thumbnails = _thumbnails(record, name)
            done = load_embeddings(record, name, embedder_checksum(), WIDTH)
        if not (tracks := sorted(thumbnails.keys() - set(done.tracks.tolist()))):
            return
        vectors = _embedder(backbone).embed((from_jpeg(thumbnails[track]) for track in tracks), report)
        embeddings = Embeddings(np.append(done.tracks, tracks), np.vstack([done.vectors, vectors]))
        with record.transaction():
            if thumbnails.items() <= _thumbnails(record, name).items():  # not analysed again meanwhile
                save_embeddings(record, name, embedder_checksum(), embeddings)


def _thumbnails(record: Record, name: str) -> dict[int, bytes]:
    return record.thumbnails(name) if record.includes(name) else {}


@lru_cache(1)
def _embedder(backbone: str | Path | None) -> Embedder:
    return Embedder(backbone_file(backbone))
