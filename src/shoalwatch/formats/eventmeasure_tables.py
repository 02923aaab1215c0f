"""A campaign's MaxN and lengths, from the tables that EventMeasure's database exports."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.formats.eventmeasure import point_name, usual_names
from shoalwatch.formats.media import portable, tables_in
from shoalwatch.formats.numbers import is_missing, number, whole_number
from shoalwatch.formats.sheet import Table, has_header
from shoalwatch.video.folders import files_below

_COLUMNS = {
    "_Points": {"opcode", "filename", "frame", "imagecol"},
    "_Lengths": {"opcode", "imageptpair", "length"},
    "_ImagePtPair": {"opcode", "imageptpair", "lx", "ly", "rx", "ry"},
}
"""The columns by which each table is known, whatever its file is called."""


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]
    decimal_mark: str | None

    def text(self, key: str) -> str:
        with parse_errors(self.path, f"line {self.line}"):
            return self.cells[key]

    def numbers(self, *keys: str) -> list[float]:
        with parse_errors(self.path, f"line {self.line}"):
            return [number(self.cells[key], self.decimal_mark) for key in keys]

    def count(self, key: str, default: int | None = None) -> int:
        if default is not None and is_missing(self.cells.get(key, "")):
            return default
        with parse_errors(self.path, f"line {self.line}"):
            return whole_number(self.numbers(key)[0], key)

    @property
    def opcode(self) -> str:
        return self.text("opcode").removesuffix(".0")  # as pandas saves a whole number


@dataclass
class LabCounts:
    """What an analyst marked in one drop."""

    max_n: Counter[str] = field(default_factory=Counter)
    all_fish: int = 0
    """The most in one frame, whatever their taxa."""
    files: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class LabLength:
    """One fish that an analyst measured."""

    taxon: str
    length_mm: float
    fish: int
    """How many fish of this length it stands for."""


class EventMeasureExport:
    """The tables in a folder, or beside a given one. A folder may hold several campaigns."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        self.folder = path if path.is_dir() else path.parent
        files = tables_in(self.folder, files_below(self.folder, skip=lambda _: True))
        campaign = "" if path.is_dir() else path.stem.rpartition("_")[0]
        self._files = [file for file in files if file.name.startswith(campaign)]

    def has(self, table: str) -> bool:
        return bool(self._files_of(table))

    def counts(self) -> dict[str, LabCounts]:
        """MaxN is the most that were marked in one frame, as CheckEM works it out."""
        frames = defaultdict[tuple[str, str, int], Counter[str]](Counter)
        for row, taxon in self._named_in_period("_Points"):
            frames[row.opcode, row.text("filename"), row.count("frame")][taxon] += row.count("number", 1)
        drops = defaultdict[str, LabCounts](LabCounts)
        for (opcode, file, _), marked in frames.items():
            drop = drops[opcode]
            drop.max_n |= marked
            drop.all_fish = max(drop.all_fish, marked.total())
            drop.files.add(portable(file).name.casefold())
        return dict(drops)

    def lengths(self) -> dict[str, list[LabLength]]:
        drops = defaultdict[str, list[LabLength]](list)
        for row, taxon in self._named_in_period("_Lengths"):
            if not is_missing(row.cells.get("length", "")):
                drops[row.opcode].append(LabLength(taxon, row.numbers("length")[0], row.count("number", 1)))
        return dict(drops)

    def measurements(self) -> dict[str, list[list[float]]]:
        """For each drop, rows of Lx, Ly, Rx, Ry for both ends of a fish, then Length, MidX, MidY, MidZ."""
        ends = defaultdict[tuple[str, int], dict[int, list[float]]](dict)
        for row in self._rows("_ImagePtPair"):
            pair = ends[row.opcode, row.count("imageptpair")]
            pair[row.count("index", len(pair))] = row.numbers("lx", "ly", "rx", "ry")
        drops = defaultdict[str, list[list[float]]](list)
        for row in self._rows("_Lengths"):
            pair, rows = ends[row.opcode, row.count("imageptpair")], drops[row.opcode]
            if len(pair) == 2 and not is_missing(row.cells.get("length", "")):  # a bent fish has more points
                pixels = [value for end in pair.values() for value in end]
                rows.append(pixels + row.numbers("length", "midx", "midy", "midz"))
        return dict(drops)

    def _files_of(self, table: str) -> list[Path]:
        return [file for file in self._files if has_header(file, lambda keys: _is_header(keys, table))]

    def _rows(self, table: str) -> list[Row]:
        if not (files := self._files_of(table)):
            raise InputError(f"{self.folder} holds no {table} table. Export it from EventMeasure's database.")
        rows, homes = [], dict[str, Path]()
        for file in files:
            sheet = Table(file, lambda keys: _is_header(keys, table), f"header row of a {table} table")
            for line, cells in sheet:
                row = Row(file, line, {key.replace("_", ""): cells[key] for key in cells}, sheet.decimal_mark)
                if (home := homes.setdefault(row.opcode, file)) != file:
                    raise InputError(
                        f"OpCode {row.opcode} is in both {home.name} and {file.name}. "
                        "Give each campaign a folder of its own."
                    )
                rows.append(row)
        return rows

    def _named_in_period(self, table: str) -> Iterator[tuple[Row, str]]:
        """In a drop that has a period, what was marked outside it does not count."""
        rows = self._rows(table)
        spellings = usual_names([row.cells for row in rows])
        in_period = [not is_missing(row.cells.get("period", "")) for row in rows]
        with_period = {row.opcode for row, inside in zip(rows, in_period, strict=True) if inside}
        for row, inside in zip(rows, in_period, strict=True):
            if inside or row.opcode not in with_period:
                name = point_name(row.cells)
                yield row, spellings.get(name, name)


def _is_header(keys: list[str], table: str) -> bool:
    return {key.replace("_", "") for key in keys} >= _COLUMNS[table]
