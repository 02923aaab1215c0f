"""Lengths of time and dates, as people type them."""

import math
import re
from datetime import datetime

from dateutil import parser

from shoalwatch.core.errors import UsageError

UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.\d\d0)(?!\d)")
_NUMERIC_DATE = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.]\d{2,4}(?!\d)")


def seconds(value: str | float, bare_unit: int | None = 1) -> float:
    """Read 90, 90s, 1.5m, 1h 30min, 1:30 or 0:01:30.

    `bare_unit` is the seconds in a number with no unit. With None, a value that needs it is refused.
    """
    time_s = _typed_seconds(value, bare_unit) if isinstance(value, str) else float(value)
    if not 0 <= time_s < math.inf:
        raise ValueError(f"{value} is not a length of time")
    return time_s


def _typed_seconds(value: str, bare_unit: int | None) -> float:
    text = value.strip().lower().replace(",", ".")
    if _THOUSANDS.match(value.strip()):
        raise ValueError(
            f"'{value}' could be thousands or a fraction: leave out the separator or a last digit"
        )
    if re.fullmatch(_NUMBER + r"(e[-+]?\d\d?)?", text):
        if bare_unit is None:
            raise ValueError(f"'{value}' has no unit: write {value}min or {value}s")
        return float(text) * bare_unit
    if re.fullmatch(r"\d+(:[0-5]?\d){1,2}(\.\d+)?", text):
        fields = [float(field) for field in text.split(":")]
        if len(fields) == 2 and bare_unit in (None, 3600) and fields[0] < 24:
            raise ValueError(f"'{value}' could be hours or minutes: write {value}:00 or 0:{value}")
        return sum(field * 60**power for power, field in enumerate(reversed(fields)))
    terms = re.findall(rf"({_NUMBER}) *([a-z]+) *|(.)", text)
    if not terms or any(unit not in UNITS for _, unit, _ in terms):
        raise ValueError(f"'{value}' is not a length of time such as 90s, 5m, 1h30m or 0:01:30")
    return sum(float(number) * UNITS[unit] for number, unit, _ in terms)


def option_seconds(option: str, value: str | float, may_be_zero: bool = False) -> float:
    try:
        time_s = seconds(value)
    except ValueError as error:
        raise UsageError(f"{option}: {error}.") from error
    if not time_s and not may_be_zero:
        raise UsageError(f"{option} must be longer than zero.")
    return time_s


def clock(time_s: float) -> str:
    """1:05.2, or 1:02:05.2 past the hour."""
    minutes, tenths = divmod(round(time_s * 10), 600)
    lead = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{lead}:{tenths / 10:04.1f}"


def day_comes_first(column: list[str]) -> bool | None:
    """Whether a column of dates such as 03/04/2025 puts the day first, if any of them shows it."""
    fields = [match.groups() for text in column if (match := _NUMERIC_DATE.match(text))]
    evidence = {int(first) > 12 for first, second in fields if max(int(first), int(second)) > 12}
    return evidence.pop() if len(evidence) == 1 else None


def iso_date(text: str, day_first: bool | None) -> str:
    """A date, or a date and time, in ISO 8601."""
    numeric = _NUMERIC_DATE.match(text)
    if numeric and day_first is None and numeric[1] != numeric[2] and max(map(int, numeric.groups())) <= 12:
        raise ValueError(f"the date '{text}' could have its day or its month first: write it year-month-day")
    try:
        # A field that the text lacks comes out differently under two defaults.
        one, other = (
            parser.parse(text, default=default, dayfirst=bool(numeric and day_first))
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))
        )
    except (ValueError, ArithmeticError) as error:
        raise ValueError(f"'{text}' is not a date: write it year-month-day") from error
    if one.date() != other.date():
        raise ValueError(f"'{text}' is not a whole date: write it year-month-day")
    return one.isoformat() if one == other else one.date().isoformat()
