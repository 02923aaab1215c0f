"""Tables as spreadsheets save them: text or a workbook, with title rows, a units row and empty rows."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.errors import InputError, UsageError, parse_errors
from shoalwatch.core.limits import within_limit
from shoalwatch.formats.numbers import decimal_marks, decimal_point, plain_number
from shoalwatch.formats.times import UNITS
from shoalwatch.formats.workbook import is_workbook, read_worksheets

SEPARATORS = ",;\t|"
HEADER_WITHIN_BYTES = 8192
BETTER_HEADER_WITHIN_ROWS = 20
Row = tuple[int, list[str]]
"""A line number and its cells."""
RowScore = Callable[[list[str]], int]
"""How well a row's cells fit as a table's first row. False or 0 means not at all."""

_UNIT = re.compile(
    rf"(in_)?({'|'.join(UNITS)}|[cm]m|[km]?g|(milli|centi)?met(re|er)s|(kilo)?grams|utc(_\d+)*|gmt"
    r"|(hh?|mm?)(_mm)?(_ss)?|(dd?|mm?|y+)(_(dd?|mm?|y+)){2}(_hh_mm(_ss)?)?)"
)


def read_text(path: Path) -> str:
    with parse_errors(path):
        return _decode(within_limit(path).read_bytes())


def _decode(data: bytes, errors: str = "strict") -> str:
    import chardet  # slow to import

    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, prefer_superset=True, max_bytes=len(data) + 1)
    if not found["encoding"]:
        raise ValueError("this is not a text file")
    return data.decode(found["encoding"], errors).replace("\r\n", "\n").replace("\r", "\n")


def column_key(title: str) -> str:
    """`Soak time (min)` becomes `soak_time_min`."""
    return re.sub(r"[\W_]+", "_", title.casefold()).strip("_")


def unguarded(cell: str) -> str:
    """Less the apostrophe with which our own tables guard text that a spreadsheet would run."""
    return cell[1:] if cell[:2] in ("'-", "'+", "'=", "'@") else cell


class Table:
    """A sheet with a header. Each row maps its columns' keys to the cells that are not blank."""

    def __init__(self, path: Path, is_header: RowScore, expected: str) -> None:
        """`is_header` is asked of a row's cells, as keys."""
        self.path = path
        found = _find_table(path, lambda cells: is_header([*map(column_key, cells)]), expected, SEPARATORS)
        (self.header_line, header), *rows = found.rows
        self.notes, self._separator = found.notes, found.separator
        self.rows = [(line, cells) for line, cells in rows if cells != header and not _is_remark(cells)]
        self.titles = header
        if len(self.rows) > 1 and _is_units_row(self.rows[0][1], self.rows[1:BETTER_HEADER_WITHIN_ROWS]):
            units = self.rows[0][1]
            self.titles = [*map(_with_unit, header, chain(units, [""] * len(header)))]
            self.rows = [row for row in self.rows if row[1] != units]
        self.keys = [column_key(title) for title in self.titles]
        if repeated := [key for key, count in Counter(self.keys).items() if key and count > 1]:
            raise InputError(f"{path}, line {self.header_line}: two columns are called {repeated[0]}")
        if not self.rows:
            raise InputError(f"{path}: there are no rows under the header")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        for line, cells in self.rows:
            row = {key: cell for key, cell in zip_longest(self.keys, cells, fillvalue="") if cell}
            if "" in row and (self.keys[0] or row[""] != cells[0]):  # R and pandas leave row numbers untitled
                raise InputError(
                    f"{self.path}, line {line}: '{row['']}' stands in a column with no title. "
                    "Give the column a title, or quote text that holds the separator."
                )
            yield line, {key: unguarded(cell) for key, cell in row.items() if key}

    @cached_property
    def decimal_mark(self) -> str | None:
        """As the sheet's numbers show it. Failing that, workbooks and comma-separated text use a point."""
        if self._separator is None:
            return "."
        marks = decimal_marks(cell for _, cells in self.rows for cell in cells)
        if not marks and self._separator == ",":
            return "."
        return marks.pop() if len(marks) == 1 else None

    def column(self, title: str, option: str) -> str:
        if (key := column_key(title)) not in self.keys:
            raise UsageError(f"{option}: {self.path} has no column {title}. It has {', '.join(self.keys)}.")
        return key


def _is_remark(cells: list[str]) -> bool:
    """A comment, a footnote or a row of totals."""
    if len(cells) == 1 and re.match(r"[#`*]|(notes?|source):", cells[0], re.IGNORECASE):
        return True
    return cells[0].casefold().rstrip(":") in ("total", "totals", "grand total")


def _is_units_row(cells: list[str], below: list[Row]) -> bool:
    """A row with no numbers, and a unit where the rows below it have them."""
    units = {place for place, cell in enumerate(cells) if _UNIT.fullmatch(column_key(cell))}
    if any(re.search(r"\d", cell) for place, cell in enumerate(cells) if place not in units):
        return False
    return any(row[place][:1].isdigit() for _, row in below for place in units if place < len(row))


def _with_unit(title: str, unit: str) -> str:
    key = column_key(unit)
    is_new = title and _UNIT.fullmatch(key) and not column_key(title).endswith(f"_{key}")
    return f"{title} ({unit.strip('()[]')})" if is_new else title


def has_header(path: Path, is_header: RowScore) -> bool:
    """Whether one of a file's first lines is such a header. It decides only which reader to use."""
    if is_workbook(path):
        rows = [row for each in read_worksheets(path).values() for row in each[:100]]
    else:
        with parse_errors(path), path.open("rb") as file:
            start = file.read(HEADER_WITHIN_BYTES)
        try:
            rows = [re.split(f"[{SEPARATORS}]", line) for line in _decode(start, "replace").splitlines()]
        except ValueError:
            return False
    return any(is_header([*map(column_key, cells)]) for cells in rows)


def first_of(row: dict[str, str], keys: Iterable[str]) -> str:
    return next((row[key] for key in keys if key in row), "")


def numeric_rows(path: Path, also_spaces: bool = False) -> list[Row]:
    """The rows of a table of numbers that has no fixed header. Lines that start with # are comments."""

    def is_data(cells: list[str]) -> bool:
        numbers = [bool(re.fullmatch(r"-?[\d.,]+", cell)) for cell in cells]
        return not cells[0].startswith("#") and len(cells) > 2 and (numbers[0] or sum(numbers) > 3)

    rows = rows_from(path, is_data, "rows of boxes", SEPARATORS + " " * also_spaces)
    return [
        (line, [decimal_point(plain_number(cell)) for cell in cells])
        for line, cells in rows
        if not (cells[0].startswith("#") or _is_remark(cells))
    ]


def rows_from(path: Path, is_first: RowScore, expected: str, separators: str = SEPARATORS) -> list[Row]:
    """The table's rows, from the first that `is_first` accepts. Empty rows are left out."""
    return _find_table(path, is_first, expected, separators).rows


class NoTableError(InputError):
    """No row of the file is the header that was looked for."""


class _FoundTable(NamedTuple):
    rows: list[Row]
    separator: str | None
    """None in a workbook."""
    notes: list[str]


def _find_table(path: Path, score: RowScore, expected: str, separators: str) -> _FoundTable:
    """Each worksheet or separator is tried. The best first row wins, then the soonest, then the widest."""
    if is_workbook(path):
        sources = {
            name: partial(_tidy, [*enumerate(rows, 1)]) for name, rows in read_worksheets(path).items()
        }
    else:
        text = read_text(path)
        sources = {separator: partial(_split, path, text, separator) for separator in separators}
    firsts = {name: first for name, rows in sources.items() if (first := _first_row(rows(), score))}
    if not firsts:
        raise NoTableError(f"{path}: found no {expected}")

    def rows_of(name: str) -> list[Row]:
        return [row for row in sources[name]() if row[0] >= firsts[name][0]]

    best = min(firsts, key=lambda name: (-score(firsts[name][1]), firsts[name][0], -len(firsts[name][1])))
    if not is_workbook(path):
        return _FoundTable(rows_of(best), best, [])
    alike = [name for name, (_, cells) in firsts.items() if cells == firsts[best][1]]
    notes = [
        f"Worksheet '{name}' was read." if name in alike else f"Worksheet '{name}' was not read."
        for name in sources
        if len(sources) > 1 and any(sources[name]())
    ]
    return _FoundTable([row for name in alike for row in rows_of(name)], None, notes)


def _first_row(rows: Iterator[Row], score: RowScore) -> Row | None:
    """A note above the header can pass for one, so the next few rows may do better."""
    first = next((row for row in rows if score(row[1])), None)
    return first and max([first, *islice(rows, BETTER_HEADER_WITHIN_ROWS)], key=lambda row: score(row[1]))


def _split(path: Path, text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from _tidy((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def _tidy(rows: Iterable[Row]) -> Iterator[Row]:
    for line, row in rows:
        cells = [cell.strip() if cell.isascii() else _without_invisibles(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _without_invisibles(cell: str) -> str:
    spaced = "".join(" " if unicodedata.category(letter) == "Zs" else letter for letter in cell)
    return re.sub("[\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}]", "", spaced).strip()
