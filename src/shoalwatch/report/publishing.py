"""Write the tables and the report from the record. No model runs here."""

import gzip
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from shoalwatch.core.analysis import Analysis, Problem
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.measures.deployment import Measurements, measure_deployment
from shoalwatch.measures.matrix import Matrix, matrix
from shoalwatch.measures.review_totals import review_totals
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.section import Finding, draw_frames, section
from shoalwatch.report.survey import write_report
from shoalwatch.results import tables
from shoalwatch.results.layout import LENGTHS, MATRIX, MAXN_FRAMES, PROBLEMS, REPORT, SUMMARY
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.published import Findings, basis_of, load_findings, load_texts, save_published
from shoalwatch.results.record import Record
from shoalwatch.results.table_files import writing_tables
from shoalwatch.video.reread import reread_frames

MAX_THREADS = 3
MAX_DETAILED = 20
"""The report of more deployments than this has one picture of each."""
NO_OUTLINES = (
    "a scale is set, but no fish was measured, since the detector gives boxes and not outlines. "
    "Click each fish's snout and tail in the review, or use a detector with masks"
)
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Results:
    """What a folder holds after a run, earlier runs' deployments included."""

    folder: Path
    summary: list[SummaryRow]
    problems: list[Problem]
    incomplete: list[str]
    """The deployments of this run that are partial or unreadable."""
    matrix: Matrix = field(default_factory=lambda: Matrix([], {}))

    @property
    def report(self) -> Path:
        return self.folder / REPORT


@dataclass(frozen=True)
class _Layout:
    """What the whole campaign decides of each deployment's part."""

    reviewed: bool
    detailed: bool


def publish(record: Record, folder: Path, listener: Listener) -> Results:
    """Only the deployments that have changed are loaded, and only a few are in memory at a time."""
    with _ONE_AT_A_TIME:
        names = list(record.statuses())
        layout = _Layout(reviewed=bool(record.reviews.reviewed()), detailed=len(names) <= MAX_DETAILED)
        findings = _bring_up_to_date(record, folder, names, layout, listener)
        summary = [row for each in findings.values() for row in each.summary]
        problems = [*(problem for each in findings.values() for problem in each.problems), *record.skipped()]
        if any(each.lacks_outlines for each in findings.values()):
            problems += (
                [] if any(each.lengths for each in findings.values()) else [Problem("", LENGTHS, NO_OUTLINES)]
            )
        counts, sections = matrix(summary), []
        with writing_tables(record, folder, listener) as files:
            headers = tables.deployment_headers(layout.reviewed)
            for name in findings:
                texts = load_texts(record, name)
                sections.append(texts.pop(REPORT, b""))
                for table, gzipped in texts.items():
                    files.add_gzipped(table, headers[table], gzipped)
            files.add_rows(SUMMARY, *tables.summary_table(summary, layout.reviewed))
            files.add_rows(MATRIX, *tables.matrix_table(counts))
            files.add_rows(PROBLEMS, *tables.problems_table(problems))
            write_report(
                record,
                folder,
                findings=findings,
                summary=summary,
                matrix=counts,
                problems=problems,
                gzipped_sections=sections,
            )
    incomplete = [name for name, each in findings.items() if not each.summary[0].valid_sample]
    return Results(folder=folder, summary=summary, problems=problems, incomplete=incomplete, matrix=counts)


def _bring_up_to_date(
    record: Record, folder: Path, names: list[str], layout: _Layout, listener: Listener
) -> dict[str, Findings]:
    drawn, findings = {path.name for path in folder.glob(f"{MAXN_FRAMES}/*")}, {}
    for name, basis in _bases(record, names, layout):
        if (kept := load_findings(record, name, basis)) and drawn.issuperset(kept.frame_files):
            findings[name] = kept
    stale = [name for name in names if name not in findings]
    remove_pictures(folder, [*stale, *record.excluded()], [MAXN_FRAMES])

    def illustrated(loaded: tuple[str, Analysis]) -> tuple[Measurements, list[Finding], list[str]]:
        measurements = measure_deployment(loaded[1], record.settings)
        if not record.settings.live:  # a live camera has no file to go back to
            measurements = _with_pictures(measurements)
        return measurements, *draw_frames(measurements, folder, layout.detailed)

    loading = (
        (basis, load_reviewed(record, name, thumbnails=layout.detailed))
        for name, basis in _bases(record, stale, layout)
    )
    with closing(parallel_map(illustrated, loading, min(cores(), MAX_THREADS))) as ready:
        for done, ((basis, analysis), (measurements, shown, frame_files)) in enumerate(ready, 1):
            name, own = analysis.deployment.name, _findings(measurements, frame_files)
            texts = tables.deployment_rows(measurements, record.settings, layout.reviewed)
            texts[REPORT] = gzip.compress(
                section(measurements, shown, own.totals, layout.detailed).encode(), 1
            )
            with (
                record.transaction()
            ):  # an edit meanwhile, or footage that was away, leaves it to be done again
                unchanged = name in record.statuses() and basis == basis_of(record, name, layout)
                if unchanged:
                    _keep_pictures(record, analysis, measurements.analysis.pictures)
                whole = record.settings.live or len(frame_files) == len(measurements.samples_shown)
                save_published(record, name, basis if unchanged and whole else "", own, texts)
            findings[name] = own
            listener.advance("Writing the tables", done, len(stale))
    return {name: findings[name] for name in record.statuses() if name in findings}


def _bases(record: Record, names: list[str], layout: _Layout) -> Iterator[tuple[str, str]]:
    """Another thread may take a deployment away meanwhile."""
    for name in names:
        with record.transaction() as database:
            here = database.execute("SELECT 1 FROM deployments WHERE name = ?", [name]).fetchone()
            basis = basis_of(record, name, layout) if here else ""
        if basis:
            yield name, basis


def _findings(measurements: Measurements, frame_files: list[str]) -> Findings:
    analysis, tracked = measurements.analysis, measurements.analysis.tracked
    unmeasurable = tracked.counted.any() and tracked.detections.outlines is None
    return Findings(
        summary=measurements.summary,
        problems=analysis.problems,
        totals=review_totals(analysis),
        window_s=analysis.window_s,
        frame_files=frame_files,
        lengths=dict(Counter(row.measured_by for row in measurements.lengths)),
        lacks_outlines=bool(measurements.pixels_per_cm and unmeasurable),
        has_line=measurements.line is not None,
    )


def _with_pictures(measurements: Measurements) -> Measurements:
    analysis = measurements.analysis
    missing = sorted(measurements.samples_shown - analysis.pictures.keys())
    try:
        frames = reread_frames(analysis.deployment.parts, analysis.samples, missing)
        fetched = {row: to_jpeg(frame.image) for row, frame in frames}
    except InputError as error:
        problem = Problem(analysis.deployment.name, "", f"a frame is not shown: {error}")
        return replace(measurements, analysis=replace(analysis, problems=[*analysis.problems, problem]))
    return replace(measurements, analysis=replace(analysis, pictures=analysis.pictures | fetched))


def _keep_pictures(record: Record, analysis: Analysis, pictures: dict[int, bytes]) -> None:
    """The record keeps each frame that a finding points to, so the report outlives the footage's drive."""
    first = analysis.review.first_sample if analysis.review else 0
    fetched = {first + row: jpeg for row, jpeg in pictures.items() if row not in analysis.pictures}
    record.add_pictures(analysis.deployment.name, fetched)
