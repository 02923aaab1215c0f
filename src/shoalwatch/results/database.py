"""Open a record's SQLite file, and bring it up to this release's format."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Protocol

from shoalwatch.core.analysis import RunSettings
from shoalwatch.core.errors import ShoalwatchError

FORMAT_VERSION = 5
APPLICATION_ID = int.from_bytes(b"SHOL")
SCHEMA = Path(__file__).with_name("schema")
_AGAIN = "and run the same command again: the work so far is kept."
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program is using it. Let that run end, or stop that review.",
    sqlite3.SQLITE_FULL: f"the disk is full. Make room, {_AGAIN}",
    **dict.fromkeys(
        [sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY],
        f"it cannot be written. See that its drive is connected, writable and not full, {_AGAIN}",
    ),
}


class Store(Protocol):
    """What the parts of a record need of it."""

    database: sqlite3.Connection

    @property
    def settings(self) -> RunSettings: ...

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]: ...


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """No other program can use the file meanwhile. Threads may share the connection."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(
            sqlite3.connect(path, timeout=1, check_same_thread=False, cached_statements=0)
        ) as database:
            _prepare(database, path)
            yield database
    except sqlite3.Error as error:
        cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, error)
        raise ShoalwatchError(f"{path}: {cause}") from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise ShoalwatchError(f"{path.parent}: {_CAUSES[sqlite3.SQLITE_FULL]}") from error


def _prepare(database: sqlite3.Connection, path: Path) -> None:
    database.executescript(
        "PRAGMA foreign_keys = ON; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT"
    )
    application, version, tables = (
        database.execute(query).fetchone()[0]
        for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
    )
    if tables and application != APPLICATION_ID:
        raise ShoalwatchError(f"{path} is not a shoalwatch record. Choose another folder.")
    if version > FORMAT_VERSION:
        raise ShoalwatchError(
            f"{path} was written by a newer shoalwatch (format {version}). Upgrade to open it."
        )
    if version < FORMAT_VERSION:  # a new record takes every step, so old and new cannot differ
        files = (sorted(SCHEMA.glob(f"{step + 1}[.-]*")) for step in range(version, FORMAT_VERSION))
        steps = "".join(path.read_text("utf-8") for path in chain.from_iterable(files))
        stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        database.executescript(f"BEGIN;\n{steps} {stamp} COMMIT")
