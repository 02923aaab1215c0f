"""The sheet of `--deployments`: which files belong together, when to count, and any metadata."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from shoalwatch.core.errors import parse_errors
from shoalwatch.formats.sheet import Table, decimal_point
from shoalwatch.formats.times import UNITS, day_comes_first, iso_date, seconds

NAME_COLUMNS = "deployment", "deployment_id", "deployment_name", "opcode", "sample"
FILE_COLUMNS = "file", "files", "filename", "file_name", "filenames", "video", "videos", "path"
DATE_COLUMNS = "date", "date_time", "datetime"
_TIME_COLUMN = re.compile(
    rf"(?:soak_(?=start|end|duration))?(start|end|duration|soak)(?:_time)?(?:_({'|'.join(UNITS)}))?"
)
_LOOKS_LIKE_A_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\b(19|20)\d\d\b.*\d:\d\d")


@dataclass
class SheetEntry:
    """What the sheet says of one deployment, over one row or several."""

    name: str
    files: list[str] = field(default_factory=list)
    times: dict[str, float] = field(default_factory=dict)
    """Any of `start`, `duration` and `end`, in seconds on the deployment's clock."""
    metadata: dict[str, str] = field(default_factory=dict)
    right_files: list[str] = field(default_factory=list)
    """The second camera of a stereo pair."""


@dataclass(frozen=True)
class DeploymentSheet:
    entries: list[SheetEntry]
    columns: list[str]

    def __iter__(self) -> Iterator[SheetEntry]:
        return iter(self.entries)


def read_deployment_sheet(path: Path, timezone: str | None = None) -> DeploymentSheet:
    def is_header(keys: list[str]) -> bool:
        return len(keys) > 1 and any(key in NAME_COLUMNS + FILE_COLUMNS for key in keys)

    table = Table(path, is_header, "header row with `deployment` or `file` and another column")
    day_first = day_comes_first([cell for _, cells in table.rows for cell in cells])
    entries: dict[str, SheetEntry] = {}
    for line, row in table:
        with parse_errors(path, f"line {line}"):
            name = next((row.pop(key) for key in NAME_COLUMNS if key in row), "")
            listed = next((row.pop(key) for key in FILE_COLUMNS if key in row), "")
            if not name and (not listed or set(table.keys) & set(NAME_COLUMNS)):
                raise ValueError("the row names no deployment. Repeat the name on each of its rows.")
            entry = entries.setdefault((name or listed).casefold(), SheetEntry(name))
            entry.files += [file.strip() for file in re.split(r"[;|\n]", listed) if file.strip()]
            for key, cell in row.items():
                _add_cell(entry, key, cell, day_first)
            _check_window(entry.times)
    return DeploymentSheet(list(entries.values()), [])


def _add_cell(entry: SheetEntry, key: str, cell: str, day_first: bool | None) -> None:
    column = _TIME_COLUMN.fullmatch(key)
    if key in DATE_COLUMNS or (column and _LOOKS_LIKE_A_DATE.search(cell)):
        value = iso_date(cell, day_first)
    elif column:
        kind, unit = column.groups()
        # Soak times are habitually in minutes, and everything else here in seconds: so ask.
        time_s = seconds(cell, UNITS[unit] if unit else None if kind == "soak" else 1)
        if entry.times.setdefault("duration" if kind == "soak" else kind, time_s) != time_s:
            raise ValueError(f"{key} is {cell}, but this deployment was already given another value")
        return
    else:
        value = cell if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell) else decimal_point(cell)  # thousands?
    if entry.metadata.setdefault(key, value) != value:
        entry.metadata[key] += f"; {value}"


def _check_window(times: dict[str, float]) -> None:
    if "end" in times:
        span = times["end"] - times.get("start", 0)
        if abs(times.get("duration", span) - span) > 0.5:
            raise ValueError("its start, end and duration disagree")
        if span <= 0:
            raise ValueError("its end is not after its start")
    if times.get("duration") == 0:
        raise ValueError("its duration is zero")
