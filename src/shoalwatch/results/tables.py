"""The CSV tables, written afresh from the record."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, fields
from itertools import count, repeat
from pathlib import Path
from typing import Any

import numpy as np

from shoalwatch.core.analysis import Analysis, Event, Problem, RunSettings, SpeciesPrediction
from shoalwatch.core.files import atomic_write, sha256
from shoalwatch.core.listener import Listener
from shoalwatch.measures.biomass import BiomassRow, LengthRow
from shoalwatch.measures.deployment import Measurements
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.results.layout import (
    ACTIVITY,
    BIOMASS,
    DETECTIONS,
    EVENTS,
    LENGTHS,
    NAMES,
    PASSAGE,
    PROBLEMS,
    SUMMARY,
)
from shoalwatch.results.record import Record

DETECTION_COLUMNS = (
    "deployment", "file", "frame", "time_s", "track", "left", "top", "right", "bottom", "score",
    "taxon", "counted",
)  # fmt: skip
ROWS_AT_ONCE = 2000
WORDS = "false", "true"
_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[-+](?!(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$)")


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


@contextmanager
def table_writer(path: Path, header: Sequence[object], ours: str | None, listener: Listener) -> Iterator[Any]:
    """A CSV writer. A different table of that name is set aside, unless its checksum is `ours`."""
    with atomic_write(path) as fresh:
        with fresh.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(as_text, header))
            yield writer
        if path.exists() and sha256(path) not in (sha256(fresh), ours):
            why = "edited" if ours else "earlier"
            names = (path.with_stem(f"{path.stem}-{why}-{number}") for number in count(1))
            kept = path.rename(next(name for name in names if not name.exists()))
            listener.say(f"The {why} {path.name} is kept as {kept.name}.")


def write_table(
    path: Path,
    header: Sequence[object],
    rows: Iterable[Iterable[object]],
    ours: str | None,
    listener: Listener,
) -> None:
    with table_writer(path, header, ours, listener) as writer:
        writer.writerows(map(as_text, row) for row in rows)


class Tables:
    """Once a folder has a review, a last column `confirmed` says what a person vouches for."""

    def __init__(
        self, open_table: Callable[[str, Sequence[object]], Any], settings: RunSettings, reviewed: bool
    ) -> None:
        self._open, self._settings, self._confirmed = open_table, settings, ["confirmed"] * reviewed
        self._summary: list[SummaryRow] = []
        self._detections = open_table(DETECTIONS, [*DETECTION_COLUMNS, *self._confirmed])
        self._writers: dict[str, Any] = {}

    def add(self, measurements: Measurements) -> None:
        analysis, name, reviewed = (
            measurements.analysis,
            measurements.analysis.deployment.name,
            bool(self._confirmed),
        )
        self._summary += measurements.summary
        self._detections.writerows(_detection_rows(analysis, self._settings.min_score, reviewed))
        self._extend(PROBLEMS, [column.name for column in fields(Problem)], map(astuple, analysis.problems))
        seconds = (
            (name, int(time_s), *(None if math.isnan(value) else float(f"{value:.5g}") for value in row))
            for time_s, *row in measurements.activity.tolist()
        )
        self._extend(ACTIVITY, ["deployment", *(measurements.activity.dtype.names or ())], seconds)
        events = ((name, *event[:4], *[WORDS[event.confirmed]] * reviewed) for event in analysis.events)
        self._extend(EVENTS, ["deployment", *Event._fields[:4], *self._confirmed], events)
        if self._settings.species:
            self._extend(
                NAMES,
                ["deployment", "track", *SpeciesPrediction._fields],
                ((name, track, *each) for track, each in analysis.names.items()),
            )
        if measurements.passage:
            self._extend(PASSAGE, ["deployment", "taxon", "direction", "count"], measurements.passage)
        if measurements.lengths:
            self._extend(LENGTHS, LengthRow._fields, measurements.lengths)
            self._extend(BIOMASS, BiomassRow._fields, measurements.biomass)

    def finish(self) -> None:
        self._extend(SUMMARY, *_summary_table(self._summary, self._confirmed))

    def _extend(self, name: str, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
        if name not in self._writers:
            self._writers[name] = self._open(name, header)
        self._writers[name].writerows(map(as_text, row) for row in rows)


@contextmanager
def writing_tables(record: Record, folder: Path, listener: Listener) -> Iterator[Tables]:
    """The tables take their places together, once all are whole. Those that no longer apply go."""
    checksums, written = record.written_checksums(), []
    with ExitStack() as files:

        def open_table(name: str, header: Sequence[object]) -> Any:
            written.append(name)
            return files.enter_context(table_writer(folder / name, header, checksums.get(name), listener))

        yield (tables := Tables(open_table, record.settings, bool(record.reviews.reviewed())))
        tables.finish()
    for name in written:
        record.note_written(name, sha256(folder / name))
    for name in checksums.keys() - written:
        if (folder / name).exists() and sha256(folder / name) == checksums[name]:
            (folder / name).unlink()


def _summary_table(summary: list[SummaryRow], confirmed: list[str]) -> tuple[list[str], list[list[object]]]:
    own = [column.name for column in fields(SummaryRow) if column.name not in ("metadata", "confirmed")]
    extra = list(dict.fromkeys(key for row in summary for key in row.metadata))
    header = [*own, *(f"sheet_{key}" if key in own + confirmed else key for key in extra), *confirmed]
    return header, [
        [
            *(getattr(row, column) for column in own),
            *map(row.metadata.get, extra),
            *[WORDS[row.confirmed]] * len(confirmed),
        ]
        for row in summary
    ]


def _detection_rows(analysis: Analysis, min_score: float, reviewed: bool) -> Iterator[tuple[object, ...]]:
    tracked, name = analysis.tracked, as_text(analysis.deployment.name)
    files, taxa, words = (
        np.array([*map(as_text, texts)], object)
        for texts in ([part.name for part in analysis.deployment.parts], analysis.taxa, WORDS)
    )
    checked = analysis.review.checked if analysis.review else np.zeros(len(tracked), bool)
    listed = np.flatnonzero((tracked.detections.scores >= min_score) | tracked.counted)
    for rows in np.array_split(listed, len(listed) // ROWS_AT_ONCE + 1):
        some = tracked[rows]
        samples, found = analysis.samples[some.samples], some.detections
        numbers = samples["frame"], samples["time_s"].round(3), some.tracks, *found.boxes.T, found.scores
        flags = (words[flag.astype(int)] for flag in (some.counted, *[checked[rows]] * reviewed))
        yield from zip(
            repeat(name),
            *(column.tolist() for column in (files[samples["part"]], *numbers, taxa[found.classes], *flags)),
            strict=False,
        )
