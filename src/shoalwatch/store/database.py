"""Open a record's SQLite file, and bring it up to this release's format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from shoalwatch.core.errors import ShoalwatchError

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"SHOL")
SCHEMA = Path(__file__).with_name("schema")


@contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """No other program can use the file meanwhile. Threads may share the connection."""
    try:
        with closing(
            sqlite3.connect(path, timeout=1, check_same_thread=False, cached_statements=0)
        ) as database:
            _prepare(database, path)
            yield database
    except sqlite3.Error as error:
        busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
        cause = "another program is using it. Let that run end, or stop that review" if busy else error
        raise ShoalwatchError(f"{path}: {cause}") from error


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
        steps = "".join(
            (SCHEMA / f"{step + 1}.sql").read_text("utf-8") for step in range(version, FORMAT_VERSION)
        )
        stamp = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
        database.executescript(f"BEGIN;\n{steps} {stamp} COMMIT")
