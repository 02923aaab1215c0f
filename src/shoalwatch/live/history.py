"""A camera's history: its recent minutes, and every hour, lasting event and crossing."""

import math
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.live.observer import LiveEvent
from shoalwatch.measures.minutes import Minute

HISTORY = "history.sqlite"
FORMAT_VERSION = 1
MAX_MINUTES = 35 * 1440
"""A count and not an age, so that a clock that is set years ahead deletes nothing."""
MEASURES = "activity", "fish", "speed", "height", "nearest_neighbour", "polarisation"

_COLUMNS = ", ".join(Minute._fields)
_MEANS = ", ".join(f"sum({name} * seen_s) / sum(seen_s * ({name} IS NOT NULL))" for name in MEASURES)
_SUM_UP_HOUR = f"""
    REPLACE INTO hours (unix_s, seen_s, startles, {", ".join(MEASURES)})
    SELECT :hour, sum(seen_s), sum(startles), {_MEANS}
    FROM minutes WHERE unix_s BETWEEN :hour AND :hour + 3599
"""


class TimedCrossing(NamedTuple):
    unix_s: float
    direction: str
    taxon: str


class History:
    """Each call makes its own connection, so that threads and processes can share the file."""

    def __init__(self, folder: Path, camera: str) -> None:
        self.folder, self.camera = folder, camera
        folder.mkdir(parents=True, exist_ok=True)
        with self.transaction() as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise ShoalwatchError(f"{folder / HISTORY} is from a newer shoalwatch. Upgrade to open it.")
            if not version:
                schema = Path(__file__).with_name("history.sql").read_text("utf-8")
                database.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT_VERSION}; COMMIT")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.folder / HISTORY, timeout=10)) as database, database:
                yield database
        except sqlite3.Error as error:
            remedy = " Move it away to start a new one." if type(error) is sqlite3.DatabaseError else ""
            raise ShoalwatchError(f"{self.folder / HISTORY} cannot be used: {error}.{remedy}") from error

    def query(self, statement: str, *values: object) -> list[tuple]:
        with self.transaction() as database:
            return database.execute(statement, values).fetchall()

    def add_minutes(self, minutes: list[Minute]) -> None:
        """Their hours are brought up to date. The oldest minutes go, with the brief events among them."""
        places = ", ".join("?" * len(Minute._fields))
        with self.transaction() as database:
            database.executemany(f"REPLACE INTO minutes ({_COLUMNS}) VALUES ({places})", minutes)
            hours = {minute.unix_s // 3600 * 3600 for minute in minutes}
            database.executemany(_SUM_UP_HOUR, ({"hour": hour} for hour in hours))
            too_old = "SELECT unix_s FROM minutes ORDER BY unix_s DESC LIMIT 1 OFFSET ?"
            for (unix_s,) in database.execute(too_old, [MAX_MINUTES]).fetchall():
                before_s = min(unix_s // 3600 * 3600, *hours)
                database.execute("DELETE FROM minutes WHERE unix_s < ?", [before_s])
                database.execute("DELETE FROM events WHERE start_s < ? AND end_s = start_s", [before_s])

    def rows(self, table: Literal["minutes", "hours"], start_s: float, end_s: float) -> np.ndarray:
        """In order of time, with the fields of `Minute`."""
        statement = f"SELECT {_COLUMNS} FROM {table} WHERE unix_s >= ? AND unix_s < ? ORDER BY unix_s"
        values = np.array(self.query(statement, start_s, end_s), float).reshape(-1, len(Minute._fields))
        return values.view([(name, float) for name in Minute._fields])[:, 0]

    def recent_minutes(self, since_s: float) -> list[Minute]:
        """Those from which the usual day may be learned: none from before the camera last moved."""
        since_s = max([since_s, *(unix_s for (unix_s,) in self.query("SELECT unix_s FROM moves"))])
        return [*map(Minute._make, self.rows("minutes", since_s, math.inf).tolist())]

    def add_move(self, unix_s: float) -> None:
        self.query("INSERT INTO moves VALUES (?)", unix_s)

    def save_event(self, event: LiveEvent) -> None:
        """One that ends keeps the message and the clip with which it began."""
        values = event.start_s, event.kind, event.end_s, event.message, event.score, event.clip
        self.query(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT (start_s, kind) DO UPDATE SET end_s = excluded.end_s",
            *values,
        )

    def events(
        self, start_s: float, end_s: float, without: Collection[str] = (), limit: int = -1
    ) -> list[LiveEvent]:
        """Those that overlap this time, the newest first, `without` some kinds."""
        places = ", ".join("?" * len(without))
        condition = f"start_s < ? AND (end_s IS NULL OR end_s >= ?) AND kind NOT IN ({places})"
        return self._events(f"{condition} ORDER BY start_s DESC LIMIT ?", end_s, start_s, *without, limit)

    def lasting_events(self) -> list[LiveEvent]:
        """Those that have not ended."""
        return self._events("end_s IS NULL")

    def replace_crossings(self, deployment: str, crossings: Iterable[TimedCrossing]) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM crossings WHERE deployment = ?", [deployment])
            rows = ((*crossing, deployment) for crossing in crossings)
            database.executemany("INSERT INTO crossings VALUES (?, ?, ?, ?)", rows)

    def crossings(self, start_s: float, end_s: float) -> list[TimedCrossing]:
        statement = "SELECT unix_s, direction, taxon FROM crossings WHERE unix_s >= ? AND unix_s < ?"
        return [*map(TimedCrossing._make, self.query(statement, start_s, end_s))]

    def _events(self, condition: str, *values: object) -> list[LiveEvent]:
        names = "start_s", "kind", "end_s", "message", "score", "clip"
        rows = self.query(f"SELECT {', '.join(names)} FROM events WHERE {condition}", *values)
        return [LiveEvent(camera=self.camera, **dict(zip(names, row, strict=True))) for row in rows]
