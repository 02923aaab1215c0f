"""Numbers as people type them in a sheet: with either decimal mark, thousands separators, or `n/a`."""

import math
import re
from collections.abc import Iterable

_MISSING = frozenset(
    {"", "n/a", "#n/a", "n.a.", "na", "nan", "null", "none", "nd", "n.d.", "missing", "unknown", "?", "."}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "\\n"}
)
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(
    "[-+]?[1-9]\\d{0,2}(?P<separator>[.,'\N{RIGHT SINGLE QUOTATION MARK}\\s])\\d{3}(?:(?P=separator)\\d{3})*"
    "(?:(?!(?P=separator))(?P<mark>[.,])\\d+)?"
)
_TO_ASCII = {ord(sign) + 0xFEE0: sign for sign in "0123456789+-.,"} | {ord("\N{MINUS SIGN}"): "-"}
"""From the full-width forms that East Asian keyboards type, and the typographer's minus."""
_OTHER_MARK = {".": ",", ",": "."}


class AmbiguousNumberError(ValueError):
    """A number such as `1,250`, in a sheet that does not show which decimal mark it uses."""


def is_missing(cell: str) -> bool:
    """Whether a cell that should hold a number, a time or a file says that there is none."""
    return cell.casefold() in _MISSING


def decimal_point(cell: str) -> str:
    """A number with a decimal comma gets a point. Other text stays as it is."""
    return cell.replace(",", ".") if re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", cell) else cell


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells show beyond doubt."""
    marks = set()
    for cell in cells:
        if ("." not in cell and "," not in cell) or _TWO_READINGS.fullmatch(cell):
            continue
        if grouped := _GROUPED.fullmatch(cell):
            marks.add(grouped["mark"] or _OTHER_MARK[grouped["separator"]])
        elif decimal := _DECIMAL.fullmatch(cell):
            marks.add(decimal[1])
    return marks


def plain_number(cell: str, decimal_mark: str | None = None) -> str:
    """A number with a decimal point and no thousands separators. Other text stays as it is.

    `decimal_mark` is the sheet's, if it is known. It decides `1,250` and `1.250`; without it both stay.
    """
    text = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if doubtful := _TWO_READINGS.fullmatch(text):
        return text.replace(doubtful[1], "." if doubtful[1] == decimal_mark else "") if decimal_mark else text
    if grouped := _GROUPED.fullmatch(text):
        return text.replace(grouped["separator"], "").replace(",", ".")
    return text.replace(",", ".") if _DECIMAL.fullmatch(text) or text.lstrip("-").isdecimal() else cell


def number(cell: str, decimal_mark: str | None = None) -> float:
    """`1,250` could be either of two numbers, and is refused unless the decimal mark is known."""
    text = plain_number(cell, decimal_mark)
    if "," in text and _TWO_READINGS.fullmatch(text):
        raise AmbiguousNumberError(
            f"'{cell}' could be thousands or a fraction: leave out the comma, or use a point"
        )
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"'{cell}' is not a number")
    return value


def whole_number(cell: str | float, what: str) -> int:
    value = number(cell) if isinstance(cell, str) else float(cell)
    if not value.is_integer():
        raise ValueError(f"the {what} {cell} is not a whole number")
    return int(value)


def split_unit(cell: str) -> tuple[str, str]:
    """`41.5 cm` becomes `41.5` and `cm`. With no unit, the second is empty."""
    match = re.fullmatch(r"(.*\d)\s*([a-zA-Z]+)\.?", cell)
    return (match[1], match[2].lower()) if match else (cell, "")
