"""Checksums, and writes that never leave half a file."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shoalwatch.core.errors import UsageError

FINGERPRINT_BYTES = 1 << 17


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(path: Path, size: int | None = None) -> str:
    """Knows a recording again on another drive or under another date, without reading all of it.

    Given a `size`, it is the fingerprint that the file would have if it were cut there. A file that cannot
    be opened has the empty fingerprint.
    """
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END) if size is None else size
            digest = hashlib.sha256(str(size).encode())
            for start in 0, size // 2, max(size - FINGERPRINT_BYTES, 0):
                file.seek(start)
                digest.update(file.read(min(FINGERPRINT_BYTES, size - start)))
    except OSError:
        return ""
    return digest.hexdigest()


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """A path to write to. It takes the place of `path` only once the writing has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".part-{path.name}")
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


@contextmanager
def file_lock(lock: Path, refusal: str) -> Iterator[None]:
    """Keep other programs out. The system lets go of the lock if this one dies."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        acquired = FileLock(lock).acquire(timeout=0)
    except Timeout as error:
        raise UsageError(refusal) from error
    with acquired:
        yield


def printable(name: str) -> str:
    """A file's name as text, even where its bytes are not valid UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
