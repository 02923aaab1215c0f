"""The place, time and depth that the archives ask for. None of it is ever made up."""

import re
from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import NamedTuple

from shoalwatch.formats.numbers import decimal_point
from shoalwatch.formats.sheet import first_of

STATUSES = {each.casefold(): each for each in ("Fished", "No-take", "I", "II", "III", "IV", "V", "VI")}
_ANGLE = r"""([\d.,]+)(?: *[°º](?: *([\d.,]+) *(?:['\N{PRIME}](?: *([\d.,]+) *["\N{DOUBLE PRIME}])?)?)?)?"""
"""Degrees, and perhaps minutes and seconds, as a GPS shows them."""


class Column(NamedTuple):
    titles: tuple[str, ...]
    form: str
    parse: Callable[[str, tzinfo | None], object]
    """Gives None, or raises ValueError, for a cell of another form."""


def _degrees(limit: float, letters: str) -> Callable[[str, tzinfo | None], float | None]:
    """`letters` are those of the positive and the negative half of the globe."""

    def parse(text: str, _: tzinfo | None) -> float | None:
        if not (match := re.fullmatch(rf"([-+{letters}]?) *{_ANGLE} *([{letters}]?)", text.upper())):
            return None
        before, *fields, after = match.groups("0")
        degrees, minutes, seconds = (float(decimal_point(field)) for field in fields)
        value = round(degrees + minutes / 60 + seconds / 3600, 8)
        if (before and after) or max(minutes, seconds) >= 60 or value > limit:
            return None
        return -value if before + after in ("-", letters[1]) else value

    return parse


def _depth(text: str, _: tzinfo | None) -> float | None:
    return value if 0 <= (value := float(decimal_point(text.removesuffix("m").strip()))) <= 11_000 else None


def _date(text: str, zone: tzinfo | None) -> str:
    """With its time if it has one, and with its zone if that is known."""
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or zone).isoformat() if ":" in text else text


def _zoned_time(text: str, zone: tzinfo | None) -> str | None:
    return stamp if datetime.fromisoformat(stamp := _date(text, zone)).tzinfo else None


def _status(text: str, _: tzinfo | None) -> str | None:
    return STATUSES.get(re.sub(r"^no\W?take$", "no-take", text.casefold()))


def _in_degrees(*names: str) -> list[str]:
    return [f"{name}{unit}" for name in names for unit in ("_dd", "", "_deg", "_degrees", "_decimal")]


COLUMNS = {
    "latitude_dd": Column(
        (*_in_degrees("latitude", "lat"), "decimallatitude"), "in decimal degrees", _degrees(90, "NS")
    ),
    "longitude_dd": Column(
        (*_in_degrees("longitude", "lon", "long"), "decimallongitude"),
        "in decimal degrees",
        _degrees(180, "EW"),
    ),
    "date": Column(("date_time", "datetime", "date"), "such as 2025-06-01", _date),
    "date_time": Column(
        ("date_time", "datetime", "date"),
        "with its zone, such as 2025-06-01T09:30+02:00, or with --timezone",
        _zoned_time,
    ),
    "status": Column(("status",), "Fished, No-take, or I to VI", _status),
    "depth_m": Column(
        ("depth_m", "depth", "depth_metres", "depth_meters", "water_depth_m", "water_depth"),
        "in metres",
        _depth,
    ),
}


def cell_of(metadata: dict[str, str], column: str) -> str:
    return first_of(metadata, COLUMNS[column].titles)


def value_of(metadata: dict[str, str], column: str, zone: tzinfo | None) -> object:
    """As an archive takes it; None if it is missing or of another form."""
    try:
        return COLUMNS[column].parse(cell_of(metadata, column), zone)
    except ValueError:
        return None


def updated(metadata: dict[str, str], newer: dict[str, str]) -> dict[str, str]:
    """A newer value replaces the old under whichever title that had. A date keeps its time, if it agrees."""
    outdated = {
        title
        for name, column in COLUMNS.items()
        if (cell := cell_of(newer, name))
        for title in column.titles
        if not metadata.get(title, "").startswith(f"{cell}T")
    }
    return {title: cell for title, cell in metadata.items() if title not in outdated} | newer


def says_no(metadata: dict[str, str], column: str) -> bool:
    return metadata.get(column, "").casefold() in ("no", "n", "false", "0")
