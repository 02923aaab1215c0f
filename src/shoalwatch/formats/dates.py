"""Dates, times of day and time zones, as people type them and as spreadsheets store them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from shoalwatch.core.errors import UsageError

DATE_ORDERS = "dmy", "mdy", "ymd"
ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "sast": 2,
    "eat": 3, "awst": 8, "sgt": 8, "jst": 9, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12,
    "nzdt": 13, "hst": -10, "akst": -9, "akdt": -8, "pdt": -7, "mdt": -6, "edt": -4,
}  # fmt: skip
"""Only abbreviations with one meaning. CST, EST, BST and IST each have several."""
_SERIAL_DAY_ZERO = datetime(1899, 12, 30)
_EARLIEST_YEAR = 1980
_OFFSET = r"(?:utc|gmt)?\s*([-+])\s*(\d{1,2})(?::?(\d\d))?"
_TIME = re.compile(
    r"(?P<hour>\d{1,2})(?:[:.h]?(?P<minute>[0-5]\d)(?:[:.]?(?P<second>[0-5]\d)(?:[.,]\d+)?)?)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?|h(?:rs?)?\b)?\s*(?P<zone>[-+(a-z].*)?"
)
_NUMERIC_DATE = re.compile(
    r"(?:(\d{1,4})[-/._ ] ?(\d{1,2})[-/._ ] ?(\d{1,4})\.?|(\d{8}|\d{6}))(?:(?:t|[,_\s]+(?:at )?)(\d.*))?"
)
_WORDED_DATE = re.compile(r"(.*?[a-z]{3}.*?)(?:[,\s]+(?:at )?(\d{1,2}(?::\d\d|\s*[ap]\.?m\b).*))?")


class TimeOfDay(NamedTuple):
    time: time
    zone: str
    """As it was typed after the time, or empty."""


def parse_timezone(text: str) -> tzinfo:
    if not (zone := find_zone(text)):
        raise UsageError(
            f"--timezone is {text}. Give a place, such as Australia/Perth, or an offset, such as +08:00."
        )
    return zone


@lru_cache(maxsize=1000)
def find_zone(text: str) -> tzinfo | None:
    """`UTC+8` is eight hours ahead of Greenwich, as people mean it."""
    text = text.strip("() ").lower().replace("\N{MINUS SIGN}", "-")
    if offset := re.fullmatch(_OFFSET, text) or re.fullmatch(r"()(\d{1,2})(?::(\d\d))?", text):
        hours, minutes = int(offset[2]), int(offset[3] or 0)
        sign = -1 if offset[1] == "-" else 1
        return (
            timezone(sign * timedelta(hours=hours, minutes=minutes)) if hours < 15 and minutes < 60 else None
        )
    if text in ZONE_HOURS:
        return timezone(timedelta(hours=ZONE_HOURS[text]))
    places = (name for name in available_timezones() if name.lower() == text.replace(" ", "_"))
    return next(map(ZoneInfo, places), None) if "/" in text else None


def time_of_day(text: str) -> TimeOfDay:
    """Read 09:30, 9.30, 9h30, 0930, 9:30 pm, or a spreadsheet's fraction of a day."""
    text = text.strip().lower()
    if re.fullmatch(r"0[.,](\d|\d{3,})", text):
        return TimeOfDay(_from_serial(float(text.replace(",", "."))).time(), "")
    match = _TIME.fullmatch(text)
    if not match or not (match["minute"] or match["half"]) or int(match["hour"]) > 23:
        raise ValueError(f"'{text}' is not a time of day such as 09:30")
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"] == "p")
    return TimeOfDay(time(hour, int(match["minute"] or 0), int(match["second"] or 0)), match["zone"] or "")


@lru_cache(maxsize=10_000)
def date_readings(text: str) -> tuple[dict[str, date], TimeOfDay | None]:
    """The date under each order of day, month and year that makes one, and the time of day if it has one."""
    text = text.strip().lower()
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        moment = _from_serial(float(text.replace(",", ".")))
        if _is_recent(moment.date()):
            at = None if moment.time() == time() else TimeOfDay(moment.time(), "")
            return dict.fromkeys(DATE_ORDERS, moment.date()), at
    readings, typed_time = {}, None
    if numeric := _NUMERIC_DATE.fullmatch(text):
        readings, typed_time = _numeric_readings(numeric), numeric[5]
    elif worded := _WORDED_DATE.fullmatch(text):
        readings, typed_time = dict.fromkeys(DATE_ORDERS, _worded_date(worded[1])), worded[2]
    if not readings:
        raise ValueError(f"'{text}' is not a date: write it year-month-day")
    return readings, time_of_day(typed_time) if typed_time else None


def possible_orders(cells: Iterable[str]) -> set[str]:
    """The orders under which every date of a column is one. Cells that are no date are left out of it."""
    orders = set(DATE_ORDERS)
    for cell in set(cells):
        try:
            orders &= date_readings(cell)[0].keys()
        except ValueError:
            continue
    return orders


def iso_date_time(day: date, at: TimeOfDay, zone: tzinfo | None) -> str:
    """The time's own zone comes before `zone`, the campaign's."""
    own = find_zone(at.zone) if at.zone else None
    if at.zone and not (own or zone) and at.zone.strip("()") != "local":
        raise ValueError(
            f"the time zone '{at.zone.upper()}' is unknown or has several meanings. "
            "Give it as an option, such as --timezone America/New_York or --timezone=-05:00"
        )
    moment = datetime.combine(day, at.time, own or zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise ValueError(
            f"the clocks changed at {moment:%Y-%m-%d %H:%M} in {moment.tzinfo}. "
            f"Type the offset after the time, such as {moment:%H:%M %z}"
        )
    return moment.isoformat()


def _from_serial(days: float) -> datetime:
    return _SERIAL_DAY_ZERO + timedelta(seconds=round(days * 86_400))


def _is_recent(day: date) -> bool:
    return _EARLIEST_YEAR <= day.year <= date.today().year + 1


def _numeric_readings(match: re.Match[str]) -> dict[str, date]:
    readings = {}
    for order in DATE_ORDERS:
        fields = match.group(1, 2, 3)
        if digits := match[4]:
            first = len(digits) - 4 if order == "ymd" else 2
            fields = digits[:first], digits[first : first + 2], digits[first + 2 :]
        named = dict(zip(order, fields, strict=True))
        if len(named["y"]) not in (2, 4) or len(named["d"]) > 2:
            continue
        year = int(named["y"])
        if len(named["y"]) == 2:
            year += 1900 if year >= _EARLIEST_YEAR % 100 else 2000
        try:
            day = date(year, int(named["m"]), int(named["d"]))
        except ValueError:
            continue
        if order == "ymd" and len(named["y"]) == 4 and year > 1900 and (not digits or _is_recent(day)):
            return dict.fromkeys(DATE_ORDERS, day)
        readings[order] = day
    # A year in two digits stands last, as in 21/06/25, unless the first field is a later year that has come.
    year_last = readings.get("dmy") or readings.get("mdy")
    if "ymd" in readings and year_last and _is_recent(year_last) and not match[4]:
        year_first = readings["ymd"]
        if not year_last < year_first <= date.today():
            del readings["ymd"]
    return {order: day for order, day in readings.items() if _is_recent(day)} or readings


def _worded_date(text: str) -> date:
    try:
        # A field that the text lacks comes out differently under two defaults.
        one, other = (
            parser.parse(text, default=default, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"'{text}' is not a date: write it year-month-day") from error
    if one != other:
        raise ValueError(f"'{text}' is not a whole date: write it year-month-day")
    return one
