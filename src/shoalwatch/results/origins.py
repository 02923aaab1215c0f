"""The deployments as they were when actions were made in them, matched to today's by their footage."""

import json
import math

from shoalwatch.core.errors import UsageError
from shoalwatch.results.database import Store
from shoalwatch.results.retiming import Clock, Retiming, Span, retiming, starts_apart

_FINGERPRINT = "substr(footage, 1, instr(footage || '@', '@') - 1)"


def present_clock(record: Store, name: str) -> Clock:
    """Time-lapse under another interval is other footage, since its times point at other frames."""
    query = """SELECT fingerprint, frame_interval_s, offset_s, start_s, duration_s
        FROM files JOIN deployments ON id = deployment WHERE deployments.name = ? ORDER BY part"""
    if not (files := record.database.execute(query, [name]).fetchall()):
        raise UsageError(f"There is no deployment called {name} in this folder.")
    footage = [f"{each}@{interval_s}" if each and interval_s else each for each, interval_s, *_ in files]
    footage[0] = footage[0] or f"deployment {name}"
    starts = starts_apart([file[2] for file in files]) if files[1:] else [0.0]
    start_s, duration_s = files[0][3:]
    return Clock(
        name, list(zip(footage, starts, strict=True)), Span(start_s, start_s + (duration_s or math.inf))
    )


def retimings(record: Store, name: str) -> dict[int, Retiming]:
    """For each origin that shares footage with a deployment, how its actions come to that deployment."""
    present, found = present_clock(record, name), {}
    for origin, made in _origins_sharing(record, present).items():
        other = made.deployment != name and _exists(record, made.deployment)
        found[origin] = retiming(made, present, present_clock(record, made.deployment) if other else None)
    return found


def reviewed_at_another_interval(record: Store, name: str) -> bool:
    """Whether actions stand that were made in a deployment's files, but with other times for its frames."""
    query = f"""SELECT DISTINCT footage FROM origin_files WHERE {_FINGERPRINT} IN (
        SELECT fingerprint FROM files JOIN deployments ON id = deployment
        WHERE deployments.name = ? AND fingerprint != ''
    ) AND EXISTS (SELECT 1 FROM actions WHERE actions.origin = origin_files.origin AND undone = 0)"""
    reviewed = {footage for (footage,) in record.database.execute(query, [name])}
    return bool(reviewed) and reviewed.isdisjoint(present_clock(record, name).footage)


def origin_of(record: Store, name: str) -> int:
    """For an action that is made now."""
    present = present_clock(record, name)
    for origin, made in _origins_sharing(record, present).items():
        if (made.deployment, made.files) == (name, present.files):
            return origin
    with record.transaction() as database:
        origin = database.execute("INSERT INTO origins (deployment) VALUES (?)", [name]).lastrowid or 0
        rows = [(origin, part, *file) for part, file in enumerate(present.files)]
        database.executemany("INSERT INTO origin_files VALUES (?, ?, ?, ?)", rows)
    return origin


def heirs(record: Store, origin: int) -> list[str]:
    """Today's deployments that may have some of an origin's footage."""
    query = f"""SELECT name FROM deployments WHERE name = (SELECT deployment FROM origins WHERE id = :origin)
        OR id IN (SELECT deployment FROM files WHERE fingerprint != '' AND fingerprint IN (
            SELECT {_FINGERPRINT} FROM origin_files WHERE origin = :origin
        )) ORDER BY id"""
    return [name for (name,) in record.database.execute(query, {"origin": origin})]


def _origins_sharing(record: Store, present: Clock) -> dict[int, Clock]:
    query = """SELECT id, deployment, footage, start_s FROM origins JOIN origin_files ON origin = id
        WHERE id IN (SELECT origin FROM origin_files WHERE footage IN (SELECT value FROM json_each(?)))
        ORDER BY id, part"""
    clocks: dict[int, Clock] = {}
    for origin, deployment, footage, start_s in record.database.execute(query, [json.dumps(present.footage)]):
        clocks.setdefault(origin, Clock(deployment, [])).files.append((footage, start_s))
    return clocks


def _exists(record: Store, name: str) -> bool:
    return bool(record.database.execute("SELECT 1 FROM deployments WHERE name = ?", [name]).fetchone())
