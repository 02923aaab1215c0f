"""Tables as spreadsheets save them: any separator, a title above the header, empty rows."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from shoalwatch.core.errors import InputError, UsageError, parse_errors
from shoalwatch.core.limits import within_limit

SEPARATORS = ",;\t|"
HEADER_WITHIN = 8192
Row = tuple[int, list[str]]
"""A line number and its cells."""


def read_text(path: Path) -> str:
    with parse_errors(path):
        return within_limit(path).read_text("utf-8-sig")


def column_key(title: str) -> str:
    """`Soak time (min)` becomes `soak_time_min`."""
    return re.sub(r"[\W_]+", "_", title.casefold()).strip("_")


def decimal_point(cell: str) -> str:
    """A number with a decimal comma gets a point. Other text stays as it is."""
    return cell.replace(",", ".") if re.fullmatch(r"[-+]?\d+,\d+([eE][-+]?\d+)?", cell) else cell


def unguarded(cell: str) -> str:
    """Less the apostrophe with which our own tables guard text that a spreadsheet would run."""
    return re.sub("^'(?=[-+=@])", "", cell)


def number(cell: str) -> float:
    """With a decimal point or comma. `1,250` could be either of two numbers, and is refused."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(f"'{cell}' could be thousands or a fraction: leave out the comma, or use a point")
    try:
        value = float(decimal_point(cell))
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


class Table:
    """A sheet with a header. Each row maps its columns' keys to the cells that are not blank."""

    def __init__(self, path: Path, is_header: Callable[[list[str]], bool], expected: str) -> None:
        """`is_header` is asked of a row's cells, as keys."""
        self.path = path
        (line, titles), *rows = rows_from(path, lambda cells: is_header([*map(column_key, cells)]), expected)
        self.keys = [column_key(title) for title in titles]
        if repeated := next((key for key in self.keys if key and self.keys.count(key) > 1), None):
            raise InputError(f"{path}, line {line}: two columns are called {repeated}")
        self.rows = [(line, cells) for line, cells in rows if cells != titles and not _is_remark(cells)]
        if not self.rows:
            raise InputError(f"{path}: there are no rows under the header")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        for line, cells in self.rows:
            row = {key: cell for key, cell in zip_longest(self.keys, cells, fillvalue="") if cell}
            if "" in row and (self.keys[0] or row[""] != cells[0]):  # R and pandas leave row numbers untitled
                raise InputError(
                    f"{self.path}, line {line}: a value stands in a column with no title. "
                    "Quote text that holds the separator."
                )
            yield (
                line,
                {key: unguarded(cell) for key, cell in row.items() if key},
            )

    def column(self, title: str, option: str) -> str:
        if (key := column_key(title)) not in self.keys:
            raise UsageError(f"{option}: {self.path} has no column {title}. It has {', '.join(self.keys)}.")
        return key


def _is_remark(cells: list[str]) -> bool:
    """A comment or a row of totals."""
    return (len(cells) == 1 and cells[0].startswith(("#", "`"))) or column_key(cells[0]) in (
        "total",
        "totals",
    )


def has_header(path: Path, is_header: Callable[[list[str]], bool]) -> bool:
    """Whether one of a file's first lines is such a header. It decides only which reader to use."""
    with parse_errors(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(HEADER_WITHIN).replace("\0", "").splitlines()
    return any(is_header([*map(column_key, re.split(f"[{SEPARATORS}]", line))]) for line in lines)


def first_of(row: dict[str, str], keys: Iterable[str]) -> str:
    return next((row[key] for key in keys if key in row), "")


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
