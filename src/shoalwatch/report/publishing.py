"""Write the tables and the report from the record. No model runs here."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from shoalwatch.core.analysis import Analysis, Problem
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.measures.deployment import Measurements, measure_deployment
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.survey import SurveyReport
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.layout import MAXN_FRAMES, REPORT
from shoalwatch.results.record import Record
from shoalwatch.results.species import apply_species
from shoalwatch.results.tables import writing_tables
from shoalwatch.video.reread import reread_frames

MOST_THREADS = 3


@dataclass(frozen=True)
class Results:
    """What a folder holds after a run, earlier runs' deployments included."""

    folder: Path
    summary: list[SummaryRow]
    problems: list[Problem]
    incomplete: list[str]
    """The deployments of this run that are partial or unreadable."""

    @property
    def report(self) -> Path:
        return self.folder / REPORT


def load_reviewed(record: Record, name: str) -> Analysis:
    """A deployment with its tracks under their species' names, and any review laid over them."""
    analysis, actions = apply_species(record.load(name), record.settings), record.reviews.actions(name)
    if not actions or analysis.status == "unreadable":
        return analysis
    corrections = Corrections(analysis, actions)
    analysis = corrections.analysis()
    if corrections.unmatched:
        cause = (
            f"{corrections.unmatched} action(s) of its review are kept, but match nothing in this analysis"
        )
        return replace(analysis, problems=[*analysis.problems, Problem(name, "", cause)])
    return analysis


def publish(record: Record, folder: Path, listener: Listener) -> Results:
    """Each deployment is loaded once, and only a few are in memory at a time."""
    settings = record.settings
    report, summary, problems = SurveyReport(settings, folder), [], []
    remove_pictures(folder, record.reviews.reviewed(), [MAXN_FRAMES])

    def illustrated(analysis: Analysis) -> Measurements:
        measurements = measure_deployment(analysis, settings)
        if not settings.live:  # a live camera has no file to go back to
            measurements = _with_pictures(measurements)
        report.draw(measurements)
        return measurements

    names = record.statuses()
    analyses = (load_reviewed(record, name) for name in names)
    with (
        writing_tables(record, folder, listener) as tables,
        closing(parallel_map(illustrated, analyses, min(cores(), MOST_THREADS))) as ready,
    ):
        for done, (analysis, measurements) in enumerate(ready, 1):
            if len(measurements.analysis.pictures) > len(analysis.pictures):
                _keep_pictures(record, analysis, measurements.analysis.pictures)
                listener.advance("Reading the MaxN frames", done, len(names))
            tables.add(measurements)
            report.add(measurements)
            summary += measurements.summary
            problems += measurements.analysis.problems
    report.write(summary, problems)
    return Results(
        folder,
        summary,
        problems,
        list({row.deployment: 0 for row in summary if row.status in ("partial", "unreadable")}),
    )


def _with_pictures(measurements: Measurements) -> Measurements:
    analysis = measurements.analysis
    missing = sorted(measurements.samples_shown - analysis.pictures.keys())
    try:
        fetched = {
            row: to_jpeg(frame.image)
            for row, frame in reread_frames(analysis.deployment.parts, analysis.samples, missing)
        }
    except InputError as error:
        problem = Problem(analysis.deployment.name, "", f"a frame is not shown: {error}")
        return replace(measurements, analysis=replace(analysis, problems=[*analysis.problems, problem]))
    return replace(measurements, analysis=replace(analysis, pictures=analysis.pictures | fetched))


def _keep_pictures(record: Record, analysis: Analysis, pictures: dict[int, bytes]) -> None:
    """The record keeps each frame that a finding points to, so the report outlives the footage's drive."""
    first = analysis.review.first_sample if analysis.review else 0
    fetched = {first + row: jpeg for row, jpeg in pictures.items() if row not in analysis.pictures}
    record.add_pictures(analysis.deployment.name, fetched)
