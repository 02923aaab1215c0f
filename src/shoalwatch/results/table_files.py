"""Put CSV files in place, without losing a table that someone has edited or has open."""

import csv
import gzip
import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.files import sha256
from shoalwatch.core.listener import Listener
from shoalwatch.results.record import Record

Rows = Iterable[Iterable[object]]
_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[-+](?!(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$)")


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def escaped(rows: Rows) -> Rows:
    return (map(as_text, row) for row in rows)


def gzipped_csv(rows: Rows) -> bytes:
    """Of rows whose text is already escaped."""
    packed = io.BytesIO()
    with gzip.GzipFile(fileobj=packed, mode="wb", compresslevel=1) as file:
        _write_rows(file, rows)  # type: ignore[arg-type]
    return packed.getvalue()


def write_table(
    path: Path, header: Sequence[object], rows: Rows, ours: str | None, listener: Listener
) -> None:
    """A different table of that name is set aside, unless its checksum is `ours`."""
    with _unfinished(path) as fresh:
        with fresh.open("wb") as file:
            _write_rows(file, escaped([header]))
            _write_rows(file, escaped(rows))
        try:
            _place(fresh, path, ours, listener)
        except PermissionError as error:
            raise _locked([path.name]) from error


class TableFiles:
    """A results folder's tables, while they are being written."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self.files: dict[str, tuple[Path, BinaryIO]] = {}

    def add_rows(self, name: str, header: Sequence[object], rows: Rows) -> None:
        _write_rows(self._file(name, header), escaped(rows))

    def add_gzipped(self, name: str, header: Sequence[object], gzipped: bytes) -> None:
        shutil.copyfileobj(gzip.GzipFile(fileobj=io.BytesIO(gzipped)), self._file(name, header))

    def _file(self, name: str, header: Sequence[object]) -> BinaryIO:
        if name not in self.files:
            fresh = self._stack.enter_context(_unfinished(self._folder / name))
            self.files[name] = fresh, self._stack.enter_context(fresh.open("wb"))
            _write_rows(self.files[name][1], escaped([header]))
        return self.files[name][1]


@contextmanager
def writing_tables(record: Record, folder: Path, listener: Listener) -> Iterator[TableFiles]:
    """The tables take their places together, once all are whole. Those that no longer apply go."""
    checksums, locked = record.written_checksums(), []
    with ExitStack() as stack:
        yield (tables := TableFiles(folder, stack))
        for _, file in tables.files.values():
            file.close()
        for name in dict.fromkeys([*tables.files, *checksums]):
            path, ours = folder / name, checksums.get(name)
            try:
                if name not in tables.files:
                    if path.exists() and sha256(path) == ours:
                        path.unlink()
                elif (checksum := _place(tables.files[name][0], path, ours, listener)) != ours:
                    record.note_written(name, checksum)
            except PermissionError:
                locked.append(name)
    if locked:
        raise _locked(locked)


@contextmanager
def _unfinished(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    fresh = path.with_name(f".part-{path.name}")
    try:
        yield fresh
    finally:
        fresh.unlink(missing_ok=True)


def _write_rows(file: BinaryIO, rows: Rows) -> None:
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    try:
        csv.writer(text).writerows(rows)
    finally:
        text.detach()


def _place(fresh: Path, path: Path, ours: str | None, listener: Listener) -> str:
    """Returns the table's checksum. One that has not changed is left alone, since it may be open."""
    new, old = sha256(fresh), sha256(path) if path.exists() else None
    if old not in (None, new, ours):
        why = "edited" if ours else "earlier"
        names = (path.with_stem(f"{path.stem}-{why}-{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        listener.say(f"The {why} {path.name} is kept as {kept.name}.")
    if old != new:
        fresh.replace(path)
    return new


def _locked(names: list[str]) -> ShoalwatchError:
    return ShoalwatchError(
        f"{' and '.join(names)} could not be brought up to date: another program, such as Excel, has "
        f"{'them' if names[1:] else 'it'} open. Close that program and try again. No result is lost."
    )
