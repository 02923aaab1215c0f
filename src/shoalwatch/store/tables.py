"""The CSV tables, written afresh from the record."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from itertools import count
from pathlib import Path

from shoalwatch.core.analysis import Analysis, Problem
from shoalwatch.core.files import replacing, sha256
from shoalwatch.core.listener import Listener
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.store.layout import DETECTIONS, PROBLEMS, SUMMARY
from shoalwatch.store.record import ROWS_AT_ONCE, Record

DETECTION_COLUMNS = (
    "deployment", "file", "frame", "time_s", "track", "left", "top", "right", "bottom", "score",
    "taxon", "counted",
)  # fmt: skip
_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[-+](?!(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$)")


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def write_tables(
    record: Record, folder: Path, summary: list[SummaryRow], problems: list[Problem], listener: Listener
) -> None:
    min_score = record.settings.min_score
    detections = (row for analysis in record.analyses() for row in _detection_rows(analysis, min_score))
    problem_rows = ([*map(as_text, astuple(problem))] for problem in problems)
    tables: dict[str, tuple[Sequence[object], Iterable[Sequence[object]]]] = {
        SUMMARY: _summary_table(summary),
        DETECTIONS: (DETECTION_COLUMNS, detections),
        PROBLEMS: ([column.name for column in fields(Problem)], problem_rows),
    }
    for name, (header, rows) in tables.items():
        path = folder / name
        with replacing(path) as fresh:
            with fresh.open("w", encoding="utf-8", newline="") as file:
                writer = csv.writer(file)
                writer.writerow(header)
                writer.writerows(rows)
            checksum = sha256(fresh)
            if path.exists() and sha256(path) not in (checksum, record.written_checksums().get(name)):
                _set_aside(path, listener)
        record.note_written(name, checksum)


def _set_aside(path: Path, listener: Listener) -> None:
    names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    listener.say(f"{path.name} had been edited. That version is kept as {kept.name}.")


def _summary_table(summary: list[SummaryRow]) -> tuple[list[object], list[list[object]]]:
    own = [column.name for column in fields(SummaryRow) if column.name != "metadata"]
    extra = list(dict.fromkeys(key for row in summary for key in row.metadata))
    header = [*own, *(f"sheet_{key}" if key in own else key for key in extra)]
    rows = ([*(getattr(row, column) for column in own), *map(row.metadata.get, extra)] for row in summary)
    return [*map(as_text, header)], [[*map(as_text, row)] for row in rows]


def _detection_rows(analysis: Analysis, min_score: float) -> Iterator[tuple[object, ...]]:
    name, taxa = as_text(analysis.deployment.name), [as_text(taxon) for taxon in analysis.taxa]
    files = [as_text(part.name) for part in analysis.deployment.parts]
    listed = analysis.sightings[analysis.sightings.found.scores >= min_score]
    for start in range(0, len(listed), ROWS_AT_ONCE):
        some = listed[start : start + ROWS_AT_ONCE]
        samples, found = analysis.samples[some.samples], some.found
        numbers = samples["frame"], samples["time_s"].round(3), some.tracks, *found.boxes.T, found.scores
        columns = (column.tolist() for column in (samples["part"], *numbers, found.classes, some.counted))
        for part, *values, label, counted in zip(*columns, strict=True):
            yield name, files[part], *values, taxa[label], "true" if counted else "false"
