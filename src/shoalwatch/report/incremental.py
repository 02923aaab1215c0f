"""Bring each deployment's part of the tables and the report up to date, if it has changed."""

import gzip
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from shoalwatch.core.analysis import Analysis, Problem
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.measures.deployment import Measurements, measure_deployment
from shoalwatch.measures.review_totals import review_totals
from shoalwatch.measures.timeline import Timeline
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.section import Panel, draw_frames, make_panels, section
from shoalwatch.results import published
from shoalwatch.results.layout import MAXN_FRAMES, REPORT
from shoalwatch.results.lines import CountingLines
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.published import Findings
from shoalwatch.results.record import Record
from shoalwatch.results.tables import deployment_rows
from shoalwatch.video.reread import reread_frames

MAX_DETAILED = 20
"""The report of more deployments than this has one picture of each."""
MAX_ILLUSTRATED = 1000
"""That of more than this has none. Nor has that of many clips with a line, which is about their passage."""
SAMPLES_SAVED_TOGETHER = 2000
"""A transaction for each short clip would cost more than the work on it."""
MAX_THREADS = 3
UNPICTURED = " without some frames"


@dataclass(frozen=True)
class Layout:
    """What the whole campaign decides of each deployment's part."""

    reviewed: bool
    detailed: bool
    illustrated: bool
    """Whether each deployment has a section in the report, and pictures of its MaxN frames."""
    lines: CountingLines = field(repr=False)

    @classmethod
    def of(cls, record: Record, timeline: Timeline | None = None) -> Self:
        count, lines = len(record.statuses()), CountingLines(record, timeline)
        return cls(
            reviewed=record.reviews.any_reviewed(),
            detailed=count <= MAX_DETAILED,
            illustrated=count <= (MAX_DETAILED if lines.any_shared() else MAX_ILLUSTRATED),
            lines=lines,
        )


def current_findings(record: Record, name: str, layout: Layout) -> Findings | None:
    """Those that were last published, if nothing has changed since."""
    made_on, kept = published.load_findings(record, name) or (None, None)
    bases = _bases(record, [name] if kept else [], layout)
    return kept if any(made_on in (basis, basis + UNPICTURED) for _, basis in bases) else None


class _Part(NamedTuple):
    """One deployment's part, ready to be saved."""

    basis: str
    loaded: Analysis
    measurements: Measurements
    findings: Findings
    texts: dict[str, bytes]


def bring_up_to_date(
    record: Record, folder: Path, layout: Layout, listener: Listener, pause: Callable[[], object]
) -> dict[str, Findings]:
    """Only a few long deployments, or a batch of short clips, are in memory at a time."""
    present = {path.name for path in folder.glob(f"{MAXN_FRAMES}/*")}
    findings, stale, drawn = {}, [], dict[str, dict[str, str]]()
    for name in record.statuses():
        pause()
        made_on, kept = published.load_findings(record, name) or (None, None)
        if kept and present.issuperset(kept.frame_files) and _is_current(record, name, made_on, layout):
            findings[name] = kept
            continue
        stale.append(name)
        if kept and kept.summary[0].deployment == name and layout.illustrated:
            drawn[name] = kept.frame_files
    remove_pictures(folder, {*stale, *record.excluded()} - drawn.keys(), [MAXN_FRAMES])

    def load() -> Iterator[tuple[str, Analysis]]:
        for name, basis in _bases(record, stale, layout):
            pause()
            yield basis, load_reviewed(record, name, thumbnails=layout.detailed)

    if layout.illustrated:
        parts = _illustrated_parts(record, folder, layout, load(), drawn, pause)
    else:
        parts = _plain_parts(record, layout, load())
    with closing(parts):
        done = 0
        for batch in _batches(parts, 0 if layout.illustrated else SAMPLES_SAVED_TOGETHER):
            with record.transaction():
                for part in batch:
                    _save(record, part, layout)
            findings |= {part.loaded.deployment.name: part.findings for part in batch}
            listener.advance("Writing the tables", done := done + len(batch), len(stale))
    return {name: findings[name] for name in record.statuses() if name in findings}


def _plain_parts(
    record: Record, layout: Layout, loaded: Iterator[tuple[str, Analysis]]
) -> Generator[_Part, None, None]:
    for basis, analysis in loaded:
        measurements = measure_deployment(
            analysis, record.settings, layout.lines.of(analysis.deployment.name)
        )
        texts = deployment_rows(measurements, record.settings, layout.reviewed)
        yield _Part(basis, analysis, measurements, _findings(measurements, {}), texts)


def _illustrated_parts(
    record: Record,
    folder: Path,
    layout: Layout,
    loaded: Iterator[tuple[str, Analysis]],
    drawn: dict[str, dict[str, str]],
    pause: Callable[[], object],
) -> Generator[_Part, None, None]:
    """Pictures are made in threads. Charts are not, since Matplotlib's style is shared."""
    settings = record.settings

    def illustrate(item: tuple[str, Analysis]) -> tuple[Measurements, Findings, list[Panel]]:
        pause()
        name = item[1].deployment.name
        measurements = measure_deployment(item[1], settings, layout.lines.of(name))
        pause()
        if not settings.live:  # a live camera has no file to go back to
            measurements = _with_pictures(measurements)
        frame_files = draw_frames(measurements, folder, drawn.get(name, {}))
        panels = make_panels(measurements, folder, layout.detailed)
        return measurements, _findings(measurements, frame_files), panels

    with closing(parallel_map(illustrate, loaded, min(cores(), MAX_THREADS))) as ready:
        for (basis, analysis), (measurements, findings, panels) in ready:
            pause()
            texts = deployment_rows(measurements, settings, layout.reviewed)
            pause()
            html = section(measurements, panels, findings.totals, layout.detailed)
            yield _Part(
                basis, analysis, measurements, findings, texts | {REPORT: gzip.compress(html.encode(), 1)}
            )


def _batches(parts: Iterator[_Part], min_samples: int) -> Iterator[list[_Part]]:
    batch, samples = [], 0
    for part in parts:
        batch.append(part)
        samples += len(part.loaded.samples)
        if samples >= min_samples:
            yield batch
            batch, samples = [], 0
    yield batch


def _save(record: Record, part: _Part, layout: Layout) -> None:
    name, basis = part.loaded.deployment.name, part.basis
    if (name, basis) not in _bases(record, [name], layout):
        basis = published.mark_stale(basis)
    elif layout.illustrated:
        _keep_pictures(record, part.loaded, part.measurements)
        if not record.settings.live and len(part.findings.frame_files) < len(part.measurements.samples_shown):
            basis += UNPICTURED
    published.save_published(record, name, basis, part.findings, part.texts)


def _is_current(record: Record, name: str, made_on: str | None, layout: Layout) -> bool:
    """A part that lacks frames is made again only once its footage is back."""
    basis = dict(_bases(record, [name], layout)).get(name)
    if made_on == f"{basis}{UNPICTURED}":
        return not any(part.path.exists() for part in record.deployment(name).parts)
    return made_on == basis


def _bases(record: Record, names: list[str], layout: Layout) -> Iterator[tuple[str, str]]:
    """Another thread may take a deployment away meanwhile."""
    for name in names:
        with record.transaction() as database:
            here = database.execute("SELECT 1 FROM deployments WHERE name = ?", [name]).fetchone()
            basis = published.basis_of(record, name, (layout, layout.lines.of(name))) if here else ""
        if basis:
            yield name, basis


def _findings(measurements: Measurements, frame_files: dict[str, str]) -> Findings:
    analysis = measurements.analysis
    return Findings(
        summary=measurements.summary,
        problems=analysis.problems,
        totals=review_totals(analysis),
        window_s=analysis.window_s,
        found_window=_has_found_window(analysis),
        frame_files=frame_files,
        lengths=measurements.lengths,
        biomass=measurements.biomass,
        passage=measurements.passage,
    )


def _has_found_window(analysis: Analysis) -> bool:
    (touchdown_s, haul_s), start_s = analysis.deployment.soak, analysis.deployment.start_s
    ends = (touchdown_s, start_s), (haul_s, start_s + analysis.window_s)
    return any(found_s is not None and abs(found_s - used_s) < 1 for found_s, used_s in ends)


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


def _keep_pictures(record: Record, loaded: Analysis, measurements: Measurements) -> None:
    first, pictures = loaded.review.first_sample if loaded.review else 0, measurements.analysis.pictures
    if fetched := {first + row: jpeg for row, jpeg in pictures.items() if row not in loaded.pictures}:
        shown = [first + row for row in measurements.samples_shown]
        published.keep_pictures(record, loaded.deployment.name, fetched, shown)
