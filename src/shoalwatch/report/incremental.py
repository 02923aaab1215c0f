"""Bring each deployment's part of the tables and the report up to date, if it has changed."""

import gzip
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from shoalwatch.core.analysis import Analysis, Problem
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.measures.deployment import Measurements, measure_deployment
from shoalwatch.measures.review_totals import review_totals
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.section import Panel, draw_frames, make_panels, section
from shoalwatch.results import published
from shoalwatch.results.layout import MAXN_FRAMES, REPORT
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.published import Findings
from shoalwatch.results.record import Record
from shoalwatch.results.tables import deployment_rows
from shoalwatch.video.reread import reread_frames

MAX_DETAILED = 20
"""The report of more deployments than this has one picture of each."""
MAX_THREADS = 3
UNPICTURED = " without some frames"


@dataclass(frozen=True)
class Layout:
    """What the whole campaign decides of each deployment's part."""

    reviewed: bool
    detailed: bool

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(reviewed=bool(record.reviews.reviewed()), detailed=len(record.statuses()) <= MAX_DETAILED)


def current_findings(record: Record, name: str, layout: Layout) -> Findings | None:
    """Those that were last published, if nothing has changed since."""
    made_on, kept = published.load_findings(record, name) or (None, None)
    bases = _bases(record, [name] if kept else [], layout)
    return kept if any(made_on in (basis, basis + UNPICTURED) for _, basis in bases) else None


def bring_up_to_date(
    record: Record, folder: Path, layout: Layout, listener: Listener, pause: Callable[[], object]
) -> dict[str, Findings]:
    """Only a few deployments are in memory at a time."""
    present, settings = {path.name for path in folder.glob(f"{MAXN_FRAMES}/*")}, record.settings
    findings, stale, drawn = {}, [], dict[str, dict[str, str]]()
    for name, basis in _bases(record, list(record.statuses()), layout):
        pause()
        made_on, kept = published.load_findings(record, name) or (None, None)
        if kept and _is_current(record, name, made_on, basis) and present.issuperset(kept.frame_files):
            findings[name] = kept
            continue
        stale.append(name)
        if kept and kept.summary[0].deployment == name:
            drawn[name] = kept.frame_files
    remove_pictures(folder, {*stale, *record.excluded()} - drawn.keys(), [MAXN_FRAMES])

    def illustrate(loaded: tuple[str, Analysis]) -> tuple[Measurements, Findings, list[Panel]]:
        pause()
        measurements = measure_deployment(loaded[1], settings)
        pause()
        if not settings.live:  # a live camera has no file to go back to
            measurements = _with_pictures(measurements)
        frame_files = draw_frames(measurements, folder, drawn.get(loaded[1].deployment.name, {}))
        return (
            measurements,
            _findings(measurements, frame_files),
            make_panels(measurements, folder, layout.detailed),
        )

    def load() -> Iterator[tuple[str, Analysis]]:
        for name, basis in _bases(record, stale, layout):
            pause()
            yield basis, load_reviewed(record, name, thumbnails=layout.detailed)

    with closing(parallel_map(illustrate, load(), min(cores(), MAX_THREADS))) as ready:
        for done, ((basis, analysis), (measurements, own, panels)) in enumerate(ready, 1):
            pause()
            name, texts = analysis.deployment.name, deployment_rows(measurements, settings, layout.reviewed)
            pause()
            texts[REPORT] = gzip.compress(
                section(measurements, panels, own.totals, layout.detailed).encode(), 1
            )
            with record.transaction():
                if unchanged := (name, basis) in _bases(record, [name], layout):
                    _keep_pictures(record, analysis, measurements)
                pictured = settings.live or len(own.frame_files) == len(measurements.samples_shown)
                basis = (
                    (basis if pictured else basis + UNPICTURED) if unchanged else published.mark_stale(basis)
                )
                published.save_published(record, name, basis, own, texts)
            findings[name] = own
            listener.advance("Writing the tables", done, len(stale))
    return {name: findings[name] for name in record.statuses() if name in findings}


def _is_current(record: Record, name: str, made_on: str | None, basis: str) -> bool:
    """A part that lacks frames is made again only once its footage is back."""
    if made_on == basis + UNPICTURED:
        return not any(part.path.exists() for part in record.deployment(name).parts)
    return made_on == basis


def _bases(record: Record, names: list[str], layout: Layout) -> Iterator[tuple[str, str]]:
    """Another thread may take a deployment away meanwhile."""
    for name in names:
        with record.transaction() as database:
            here = database.execute("SELECT 1 FROM deployments WHERE name = ?", [name]).fetchone()
            basis = published.basis_of(record, name, layout) if here else ""
        if basis:
            yield name, basis


def _findings(measurements: Measurements, frame_files: dict[str, str]) -> Findings:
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


def _keep_pictures(record: Record, loaded: Analysis, measurements: Measurements) -> None:
    first, pictures = loaded.review.first_sample if loaded.review else 0, measurements.analysis.pictures
    if fetched := {first + row: jpeg for row, jpeg in pictures.items() if row not in loaded.pictures}:
        shown = [first + row for row in measurements.samples_shown]
        published.keep_pictures(record, loaded.deployment.name, fetched, shown)
