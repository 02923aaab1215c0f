"""Write the tables and the report from the record. No model runs here."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from shoalwatch.core.analysis import Analysis, Problem
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores, in_parallel
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.measures.corrections import Corrections
from shoalwatch.measures.findings import Findings, findings_of
from shoalwatch.measures.naming import with_names
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.survey import SurveyReport
from shoalwatch.store.layout import MAXN_FRAMES, REPORT
from shoalwatch.store.record import Record
from shoalwatch.store.tables import writing_tables
from shoalwatch.video.revisit import revisit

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


def as_published(record: Record, name: str) -> Analysis:
    """A deployment with its tracks under their species' names, and any review laid over them."""
    analysis, actions = with_names(record.load(name), record.settings), record.actions(name)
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
    remove_pictures(folder, record.reviewed(), [MAXN_FRAMES])

    def illustrated(analysis: Analysis) -> Findings:
        findings = findings_of(analysis, settings)
        if not settings.live:  # a live camera has no file to go back to
            findings = _with_pictures(findings)
        report.draw(findings)
        return findings

    names = record.statuses()
    analyses = (as_published(record, name) for name in names)
    with (
        writing_tables(record, folder, listener) as tables,
        closing(in_parallel(illustrated, analyses, min(cores(), MOST_THREADS))) as ready,
    ):
        for done, (analysis, findings) in enumerate(ready, 1):
            if len(findings.analysis.pictures) > len(analysis.pictures):
                _keep_pictures(record, analysis, findings.analysis.pictures)
                listener.advance("Reading the MaxN frames", done, len(names))
            tables.add(findings)
            report.add(findings)
            summary += findings.summary
            problems += findings.analysis.problems
    report.write(summary, problems)
    return Results(
        folder,
        summary,
        problems,
        list({row.deployment: 0 for row in summary if row.status in ("partial", "unreadable")}),
    )


def _with_pictures(findings: Findings) -> Findings:
    analysis = findings.analysis
    missing = sorted(findings.samples_shown - analysis.pictures.keys())
    try:
        fetched = {
            row: to_jpeg(frame.image)
            for row, frame in revisit(analysis.deployment.parts, analysis.samples, missing)
        }
    except InputError as error:
        problem = Problem(analysis.deployment.name, "", f"a frame is not shown: {error}")
        return replace(findings, analysis=replace(analysis, problems=[*analysis.problems, problem]))
    return replace(findings, analysis=replace(analysis, pictures=analysis.pictures | fetched))


def _keep_pictures(record: Record, analysis: Analysis, pictures: dict[int, bytes]) -> None:
    """The record keeps each frame that a finding points to, so the report outlives the footage's drive."""
    first = analysis.review.first_sample if analysis.review else 0
    fetched = {first + row: jpeg for row, jpeg in pictures.items() if row not in analysis.pictures}
    record.add_pictures(analysis.deployment.name, fetched)
