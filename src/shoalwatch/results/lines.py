"""The counting line that a deployment shares with its camera's other clips, or with the whole folder."""

import json
from contextlib import suppress

from shoalwatch.core.actions import SetLine, parse_action
from shoalwatch.core.errors import UsageError
from shoalwatch.measures.line import CountingLine, parse_line, side_named
from shoalwatch.measures.timeline import Timeline
from shoalwatch.results.origins import heirs
from shoalwatch.results.record import Record
from shoalwatch.results.timeline import load_timeline

_CAMERA_LINES = """SELECT origin, action FROM actions
    WHERE undone = 0 AND kind = 'line' AND json_extract(action, '$.whole_camera') ORDER BY id"""


class CountingLines:
    """One that a person drew for the camera comes first, then the sheet's, and then the folder's."""

    def __init__(self, record: Record, timeline: Timeline | None = None) -> None:
        self._record, self._timeline, self._drawn = record, timeline, dict[str, SetLine]()
        with record.transaction() as database:
            for origin, text in database.execute(_CAMERA_LINES).fetchall():
                if isinstance(action := parse_action(text), SetLine):
                    self._drawn |= dict.fromkeys(map(self.timeline.camera, heirs(record, origin)), action)

    @property
    def timeline(self) -> Timeline:
        """Loaded only if it is needed, which in most folders it is not."""
        self._timeline = self._timeline or load_timeline(self._record)
        return self._timeline

    def is_drawn(self, name: str) -> bool:
        """Whether a person drew a line for this deployment's camera."""
        return bool(self._drawn_for(name).value)

    def any_shared(self) -> bool:
        query = "SELECT name FROM deployments WHERE json_extract(metadata, '$.line') IS NOT NULL"
        if self._record.settings.line or any(each.value for each in self._drawn.values()):
            return True
        with self._record.transaction() as database:
            return any(self.of(name) for (name,) in database.execute(query).fetchall())

    def of(self, name: str) -> CountingLine | None:
        settings, query = self._record.settings, "SELECT metadata FROM deployments WHERE name = ?"
        with self._record.transaction() as database:
            sheet = json.loads((database.execute(query, [name]).fetchone() or ["{}"])[0])
        ends, upstream = settings.line, side_named(sheet.get("upstream", "")) or settings.upstream
        with suppress(UsageError):  # a column of that title may as well number a transect
            ends = list(parse_line(sheet.get("line", "")))
        if (drawn := self._drawn_for(name)).value:
            ends, upstream = drawn.value, drawn.upstream or upstream
        return CountingLine(ends, upstream) if ends else None

    def _drawn_for(self, name: str) -> SetLine:
        none = SetLine(value=None)
        return self._drawn.get(self.timeline.camera(name), none) if self._drawn else none
