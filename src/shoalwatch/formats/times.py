"""Lengths of time, as people type them."""

import math
import re

from shoalwatch.core.errors import UsageError
from shoalwatch.formats.numbers import AmbiguousNumberError, plain_number

UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3}|\.\d\d0)(?!\d)")
BARE_NUMBER = re.compile(_NUMBER + r"(e[-+]?\d\d?)?")
CLOCK = re.compile(r"(\d+):([0-5]?\d)(?::([0-5]?\d))?(\.\d+)?")
"""Two or three fields, and a fraction."""


def seconds(value: str | float, bare_unit: int = 1) -> float:
    """Read 90, 90s, 1.5m, 1h 30min, 1:30 or 0:01:30.

    `bare_unit` is the seconds in a number with no unit. If that is an hour, 1:30 is hours and minutes.
    """
    time_s = _typed_seconds(value, bare_unit) if isinstance(value, str) else float(value)
    if not 0 <= time_s < math.inf:
        raise ValueError(f"{value} is not a length of time")
    return time_s


def plain_time(text: str, decimal_mark: str | None = None) -> str:
    """A length of time in lower case, with a decimal point and no thousands separators."""
    amount, rest = re.split(r"(?=\s*[a-z:]|$)", text.strip().lower(), maxsplit=1)
    plain = plain_number(amount, decimal_mark)
    if not decimal_mark and plain == amount and _THOUSANDS.match(amount):
        raise AmbiguousNumberError(
            f"'{text}' could be thousands or a fraction: leave out the separator or a last digit"
        )
    return plain + rest.replace(",", ".")


def _typed_seconds(value: str, bare_unit: int) -> float:
    text = plain_time(value)
    if BARE_NUMBER.fullmatch(text):
        return float(text) * bare_unit
    if CLOCK.fullmatch(text):
        fields = [float(field) for field in text.split(":")]
        last_unit = 60 if len(fields) == 2 and bare_unit == UNITS["h"] else 1
        return last_unit * sum(field * 60**power for power, field in enumerate(reversed(fields)))
    text = re.sub(r"^(\d+ ?h ?[0-5]\d)$", r"\1m", text)
    terms = re.findall(rf"({_NUMBER}) *([a-z]+)\.? *|(.)", text)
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
