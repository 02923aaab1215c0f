"""The columns and the rows of the CSV tables."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import repeat

import numpy as np

from shoalwatch.core.analysis import Analysis, Event, Problem, RunSettings, SpeciesPrediction
from shoalwatch.core.review import NameSource
from shoalwatch.measures.activity import ACTIVITY as ACTIVITY_ROW
from shoalwatch.measures.biomass import BiomassRow
from shoalwatch.measures.deployment import Measurements
from shoalwatch.measures.lengths import LengthRow
from shoalwatch.measures.matrix import Matrix
from shoalwatch.measures.provenance import model_name_sources, name_sources, namer
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.measures.timeline import Timeline
from shoalwatch.results.layout import ACTIVITY, BIOMASS, DETECTIONS, EVENTS, LENGTHS, NAMES, PASSAGE
from shoalwatch.results.table_files import Rows, as_text, escaped, gzipped_csv

DETECTION_COLUMNS = (
    "deployment", "file", "frame", "time_s", "track", "left", "top", "right", "bottom", "score",
    "taxon", "counted",
)  # fmt: skip
COVERAGE_COLUMNS = "status", "observed_share", "crowded"
"""They end each table of totals, which mean little without them."""
BATCH_ROWS = 2000
WORDS = "false", "true"

Table = tuple[list[str], Rows]
"""A header, and rows."""


def deployment_headers(reviewed: bool) -> dict[str, list[str]]:
    """Once a folder has a review, a last column `confirmed` says what a person vouches for."""
    return {
        DETECTIONS: [*DETECTION_COLUMNS, *["named_by", "confirmed"] * reviewed],
        ACTIVITY: ["deployment", *(ACTIVITY_ROW.names or ())],
        EVENTS: ["deployment", *Event._fields[:4], *["confirmed"] * reviewed],
        NAMES: ["deployment", "track", *SpeciesPrediction._fields],
        PASSAGE: ["deployment", "taxon", "direction", "count", *COVERAGE_COLUMNS],
        LENGTHS: [*LengthRow._fields],
        BIOMASS: [*BiomassRow._fields, *COVERAGE_COLUMNS],
    }


def deployment_rows(measurements: Measurements, settings: RunSettings, reviewed: bool) -> dict[str, bytes]:
    """One deployment's part of each table that applies to it, as gzipped CSV."""
    analysis, name = measurements.analysis, measurements.analysis.deployment.name
    tables: dict[str, Rows] = {
        ACTIVITY: (
            (name, int(time_s), *(None if math.isnan(value) else float(f"{value:.5g}") for value in row))
            for time_s, *row in measurements.activity.tolist()
        ),
        EVENTS: (
            (name, *map(_rounded, event[:4]), *[WORDS[event.confirmed]] * reviewed)
            for event in analysis.events
        ),
    }
    if settings.species:
        tables[NAMES] = ((name, track, *each) for track, each in analysis.names.items())
    coverage = _cells(measurements.summary[0], COVERAGE_COLUMNS)
    if measurements.passage:
        tables[PASSAGE] = ([*row, *coverage] for row in measurements.passage_rows)
    if measurements.lengths:
        tables |= {
            LENGTHS: measurements.lengths,
            BIOMASS: ([*row, *coverage] for row in measurements.biomass),
        }
    detections = gzipped_csv(_detection_rows(analysis, settings, reviewed))
    return {DETECTIONS: detections} | {table: gzipped_csv(escaped(rows)) for table, rows in tables.items()}


def summary_table(summary: list[SummaryRow], timeline: Timeline, reviewed: bool) -> Table:
    """Where the sheet gives no `date_time`, it is that at which the files say that the footage starts."""
    metadata = {row.deployment: row.metadata for row in summary}
    for name, given in metadata.items():
        start = None if timeline.source(name) == "sheet" else timeline.start(name)
        if start and given.get("date", "") in start.isoformat():  # the sheet's date is the surer
            metadata[name] = given | {"date_time": start.isoformat(timespec="seconds")}
    last = ["confirmed"] * reviewed
    own = [
        each.name for each in fields(SummaryRow) if each.name not in ("metadata", "confirmed", "all_examined")
    ]
    extra = list(dict.fromkeys(key for given in metadata.values() for key in given))
    header = [*own, *(f"sheet_{key}" if key in own + last else key for key in extra), *last]
    return header, (
        [
            *_cells(row, own),
            *map(metadata[row.deployment].get, extra),
            *[WORDS[row.confirmed]] * reviewed,
        ]
        for row in summary
    )


def matrix_table(matrix: Matrix) -> Table:
    return ["deployment", *matrix.taxa], ([name, *counts] for name, counts in matrix.rows.items())


def problems_table(problems: list[Problem]) -> Table:
    header = [column.name for column in fields(Problem)]
    return header, ([_rounded(getattr(problem, column)) for column in header] for problem in problems)


def _cells(row: SummaryRow, columns: Iterable[str]) -> list[object]:
    return [WORDS[cell] if isinstance(cell := getattr(row, column), bool) else cell for column in columns]


def _rounded(cell: object) -> object:
    return round(float(cell), 3) if isinstance(cell, float) else cell


def _detection_rows(
    analysis: Analysis, settings: RunSettings, reviewed: bool
) -> Iterator[tuple[object, ...]]:
    """These are most of the output, so their text is escaped once and not in every row."""
    tracked, name = analysis.tracked, as_text(analysis.deployment.name)
    namers = [namer(settings, source) for source in NameSource]
    files, taxa, words, named_by = (
        np.array([*map(as_text, texts)], object)
        for texts in ([part.name for part in analysis.deployment.parts], analysis.taxa, WORDS, namers)
    )
    sources = name_sources(analysis) * model_name_sources(analysis.taxa, tracked.detections.classes)
    checked = analysis.review.checked if analysis.review else np.zeros(len(tracked), bool)
    confirmed = checked & (~tracked.counted | np.isin(sources, [NameSource.NOBODY, NameSource.PERSON]))
    listed = np.flatnonzero((tracked.detections.scores >= settings.min_score) | tracked.counted)
    for rows in np.array_split(listed, len(listed) // BATCH_ROWS + 1):
        some = tracked[rows]
        samples, found = analysis.samples[some.samples], some.detections
        columns = [
            files[samples["part"]],
            *(samples["frame"], samples["time_s"].round(3), some.tracks, *found.boxes.T, found.scores),
            taxa[found.classes],
            words[some.counted.astype(int)],
            *[named_by[sources[rows]], words[confirmed[rows].astype(int)]] * reviewed,
        ]
        yield from zip(repeat(name), *(column.tolist() for column in columns), strict=False)
