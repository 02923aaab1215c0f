"""Tables as spreadsheets save them: any separator, a title above the header, empty rows."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from shoalwatch.core.errors import InputError, reading

SEPARATORS = ",;\t|"
Row = tuple[int, list[str]]
"""A line number and its cells."""


def read_text(path: Path) -> str:
    with reading(path):
        return path.read_text("utf-8-sig")


def column_key(title: str) -> str:
    """`Soak time (min)` becomes `soak_time_min`."""
    return re.sub(r"[\W_]+", "_", title.casefold()).strip("_")


def decimal_point(cell: str) -> str:
    """A number with a decimal comma gets a point. Other text stays as it is."""
    return cell.replace(",", ".") if re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", cell) else cell


def whole_number(cell: str | float, what: str) -> int:
    if not float(cell).is_integer():
        raise ValueError(f"the {what} {cell} is not a whole number")
    return int(float(cell))


def numeric_rows(path: Path, also_spaces: bool = False) -> list[Row]:
    """The rows of a table of numbers that has no fixed header. Lines that start with # are comments."""

    def is_data(cells: list[str]) -> bool:
        numbers = [bool(re.fullmatch(r"-?[\d.,]+", cell)) for cell in cells]
        return not cells[0].startswith("#") and len(cells) > 2 and (numbers[0] or sum(numbers) > 3)

    rows = rows_from(path, is_data, "rows of boxes", SEPARATORS + " " * also_spaces)
    return [(line, [*map(decimal_point, cells)]) for line, cells in rows if not cells[0].startswith("#")]


def rows_from(
    path: Path, is_first: Callable[[list[str]], bool], expected: str, separators: str = SEPARATORS
) -> list[Row]:
    """The table's rows, from the first that `is_first` accepts. Empty rows are left out.

    The separator is the one that finds such a row soonest, and of those the one that finds most cells.
    """
    text = read_text(path)
    starts = []
    for separator in separators:
        first = next((row for row in _rows(path, text, separator) if is_first(row[1])), None)
        if first:
            starts.append((first[0], -len(first[1]), separators.index(separator)))
    if not starts:
        raise InputError(f"{path}: found no {expected}")
    line, _, choice = min(starts)
    return [row for row in _rows(path, text, separators[choice]) if row[0] >= line]


def _rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip().replace("\N{NO-BREAK SPACE}", " ") for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error
