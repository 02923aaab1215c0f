"""The footage that a folder knows of and does not count, or should not."""

import os
from pathlib import Path

from shoalwatch.core.analysis import Problem
from shoalwatch.results.record import Record


def update_skipped(record: Record, skipped: dict[Path, Problem], rescanned: list[Path]) -> None:
    """Note these inputs. Those that were noted at or below the `rescanned` paths are forgotten."""
    with record.transaction() as database:
        for (path,) in database.execute("SELECT path FROM skipped").fetchall():
            if any(Path(os.fsdecode(path)).is_relative_to(root) for root in rescanned):
                database.execute("DELETE FROM skipped WHERE path = ?", [path])
        rows = ((os.fsencode(path), each.deployment, each.file, each.cause) for path, each in skipped.items())
        database.executemany("INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?)", rows)


def load_second_camera(record: Record) -> set[str]:
    """The fingerprints of the files that a sheet has shown to be of a deployment's second camera."""
    with record.transaction() as database:
        return {fingerprint for (fingerprint,) in database.execute("SELECT fingerprint FROM second_camera")}


def save_second_camera(record: Record, fingerprints: set[str]) -> None:
    with record.transaction() as database:
        database.execute("DELETE FROM second_camera")
        database.executemany("INSERT INTO second_camera VALUES (?)", zip(fingerprints))


def unfinished_deployments(record: Record) -> list[Problem]:
    """Those that a run has set out to analyse, and that are in no table yet."""
    cause = "it has not been analysed to the end. If the run was stopped, start it again"
    with record.transaction() as database:
        names = database.execute("SELECT name FROM unfinished WHERE NOT excluded ORDER BY id")
        return [Problem(name, "", cause) for (name,) in names]


def repeated_deployments(record: Record) -> list[Problem]:
    """Those whose footage and window are an earlier one's. Only earlier releases made them."""
    query = """SELECT name, first_value(name) OVER (PARTITION BY footage, start_s, duration_s ORDER BY id)
        FROM (
            SELECT *, (SELECT group_concat(fingerprint, '') FROM files WHERE deployment = id) AS footage
            FROM deployments WHERE NOT excluded AND status != 'unreadable'
        ) WHERE footage != ''"""
    with record.transaction() as database:
        return [
            Problem(name, "", f"it is the same footage as {first}, so leave one of the two out")
            for name, first in database.execute(query)
            if name != first
        ]
