"""The sheet of `--deployments`: which files belong together, when to count, and any metadata."""

import math
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path

from shoalwatch.core.errors import parse_errors
from shoalwatch.formats.dates import (
    TimeOfDay,
    date_readings,
    find_zone,
    iso_date_time,
    parse_timezone,
    time_of_day,
)
from shoalwatch.formats.numbers import is_missing, plain_number, split_unit
from shoalwatch.formats.sheet_column import Column
from shoalwatch.formats.sheet_layout import SheetLayout
from shoalwatch.formats.sheet_meanings import (
    DECIMAL_MARKS,
    TIME_ROLES,
    Answers,
    ColumnReading,
    Question,
    parse_answers,
)
from shoalwatch.formats.sheet_roles import is_right_side
from shoalwatch.formats.sheet_windows import cell_seconds

COPIED_ROLES = "metadata", "zone", "side", "calibration"
"""Their cells go to the results as metadata."""


@dataclass
class SheetEntry:
    """What the sheet says of one deployment, over one row or several."""

    name: str
    files: list[str] = field(default_factory=list)
    times: dict[str, float] = field(default_factory=dict)
    """In seconds: any of the window's `start`, `duration` and `end`, and a time-lapse's `interval`."""
    metadata: dict[str, str] = field(default_factory=dict)
    right_files: list[str] = field(default_factory=list)
    """The second camera of a stereo pair."""
    calibration: list[str] = field(default_factory=list)
    """The pair's rig file, or its two cameras' files."""

    def window(self) -> tuple[float, float]:
        start_s = self.times.get("start", 0.0)
        return start_s, self.times.get("end", start_s + self.times.get("duration", math.inf))


@dataclass(frozen=True)
class DeploymentSheet:
    entries: list[SheetEntry]
    columns: list[ColumnReading]
    notes: list[str] = field(default_factory=list)
    short_window_questions: list[Question] = field(default_factory=list)
    """About windows of a few seconds with no unit. They need asking only if the footage is long."""

    def describe(self) -> list[str]:
        """How the sheet was read, in a few lines for the person who runs the analysis."""
        others = [f"'{column.title}'" for column in self.columns if column.meaning == "metadata"]
        return [
            *self.notes,
            *(f"{column}." for column in self.columns if column.meaning != "metadata"),
            *[f"Copied to the results as metadata: {', '.join(others)}."] * bool(others),
        ]


def read_deployment_sheet(path: Path, timezone: str | None = None, columns: Answers = ()) -> DeploymentSheet:
    """Read a sheet as its keeper typed it.

    Args:
        path: A text table or a workbook.
        timezone: The zone of every time of day that gives none itself.
        columns: What columns mean, where that was asked or was misjudged.

    Raises:
        SheetQuestionError: Some columns have more than one reading. It lists the choices.
    """
    zone = parse_timezone(timezone) if timezone else None
    layout = SheetLayout(path, parse_answers(columns))
    entries: dict[str, SheetEntry] = {}
    values: dict[str, dict[str, dict[str, None]]] = {}
    for line, row in layout.rows:
        with parse_errors(path, f"line {line}"):
            name = next((row[each.key] for each in layout.with_role("deployment") if each.key in row), "")
            files, right_files = _files(row, layout)
            if not name and (not files or layout.with_role("deployment")):
                raise ValueError("the row names no deployment. Repeat the name on each of its rows.")
            key = (name or ";".join(files)).casefold()
            entry = entries.setdefault(key, SheetEntry(name))
            entry.files += files
            entry.right_files += right_files
            rigs = (file for _, cell in _cells(row, layout, "calibration") for file in _split_files(cell))
            entry.calibration = [*dict.fromkeys([*entry.calibration, *rigs])]
            _add_times(entry.times, row, layout)
            for title, value in _metadata(row, layout, zone).items():
                values.setdefault(key, {}).setdefault(title, {})[value] = None
    for key, entry in entries.items():
        entry.metadata = {title: "; ".join(each) for title, each in values.get(key, {}).items()}
        if not entry.files:  # the right camera is all that there is
            entry.files, entry.right_files = entry.right_files, []
    return DeploymentSheet(
        list(entries.values()), layout.readings(), layout.table.notes, layout.short_window_questions
    )


def _cells(row: dict[str, str], layout: SheetLayout, *roles: str) -> list[tuple[Column, str]]:
    columns = (column for role in roles for column in layout.with_role(role))
    return [(column, row[column.key]) for column in columns if not is_missing(row.get(column.key, ""))]


def _files(row: dict[str, str], layout: SheetLayout) -> tuple[list[str], list[str]]:
    """Those of the left or only camera, and those of the right."""
    left, right = (
        [file for _, cell in _cells(row, layout, role) for file in _split_files(cell)]
        for role in ("file", "right-file")
    )
    is_right = layout.with_role("deployment") and any(
        is_right_side(cell) for _, cell in _cells(row, layout, "side")
    )
    return ([], left + right) if is_right else (left, right)


def _split_files(cell: str) -> list[str]:
    """A comma parts files only after an ending, since a name can hold one."""
    parted = re.sub(r"(\.[A-Za-z]\w{2,3}) *, *(?=.*\.\w{3,4}$)", r"\1;", cell) if "," in cell else cell
    return [file.strip() for file in re.split(r"[;|\n]", parted) if file.strip()]


def _add_times(times: dict[str, float], row: dict[str, str], layout: SheetLayout) -> None:
    for column, cell in _cells(row, layout, *TIME_ROLES):
        meaning = layout.meanings[column.key]
        time_s = cell_seconds(cell, meaning, layout.table.decimal_mark)
        if times.setdefault(meaning.role, time_s) != time_s:
            raise ValueError(f"{column.title} is {cell}, but this deployment was already given another value")
    if "end" in times:
        span = times["end"] - times.get("start", 0)
        if abs(times.get("duration", span) - span) > 0.5:
            raise ValueError("its start, end and duration disagree")
        if span <= 0:
            raise ValueError("its end is not after its start")
    for role in "duration", "interval":
        if times.get(role) == 0:
            raise ValueError(f"its {role} is zero")


def _metadata(row: dict[str, str], layout: SheetLayout, zone: tzinfo | None) -> dict[str, str]:
    """In the order of the sheet's columns, with `date` and `date_time` added where the sheet implies them."""
    dated = _dates(row, layout, zone)
    metadata = {}
    for column in layout.columns:
        meaning, cell = layout.meanings[column.key], row.get(column.key)
        if (key := layout.metadata_key(column)) in dated:
            metadata[key] = dated[key]
        elif cell and meaning.role in COPIED_ROLES and not layout.is_blank(column, cell):
            mark = DECIMAL_MARKS.get(meaning.decimals, layout.table.decimal_mark)
            metadata[key] = _plain_value(column.key, cell, mark)
    return metadata | dated


def _plain_value(key: str, cell: str, decimal_mark: str | None) -> str:
    amount, unit = split_unit(cell)
    if unit and (key.endswith(f"_{unit}") or (key, unit) == ("depth", "m")):
        cell = amount
    if key.startswith(("lat", "lon", "decimall")):  # degrees are never in thousands
        decimal_mark = "," if "," in cell else "."
    return plain_number(unicodedata.normalize("NFC", cell), decimal_mark)


def _dates(row: dict[str, str], layout: SheetLayout, campaign_zone: tzinfo | None) -> dict[str, str]:
    """The row's dates and times of day in ISO 8601, and the first date joined with the first time."""
    for _, cell in _cells(row, layout, "zone"):
        if not (campaign_zone := find_zone(cell)):
            raise ValueError(f"'{cell}' is not a time zone such as Australia/Perth or +08:00")
    dated: dict[str, str] = {}
    joined: TimeOfDay | None = None
    for column, cell in _cells(row, layout, "time"):
        at = time_of_day(cell)
        dated[layout.metadata_key(column)] = (
            f"{at.time.isoformat().removesuffix(':00')} {at.zone.upper()}".strip()
        )
        if column is layout.main_time:
            joined = at._replace(zone=at.zone or column.parsed.zone)
    for column, cell in _cells(row, layout, "date"):
        day, own = layout.date_of(column, cell), date_readings(cell)[1]
        zone = find_zone(column.parsed.zone) or campaign_zone
        key = layout.metadata_key(column)
        dated[key] = iso_date_time(day, own, zone) if own else day.isoformat()
        if column is layout.main_date:
            if key not in ("date", "date_time", "datetime"):
                dated.setdefault("date_time" if own else "date", dated[key])
            if joined and not own:
                dated["date_time"] = iso_date_time(day, joined, zone)
    return dated
