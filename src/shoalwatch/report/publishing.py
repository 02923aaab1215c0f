"""Write the tables and the report from the record. No model runs here."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from shoalwatch.core.analysis import Problem
from shoalwatch.core.listener import Listener
from shoalwatch.measures.biomass import BiomassRow
from shoalwatch.measures.lengths import LengthRow
from shoalwatch.measures.matrix import Matrix, matrix
from shoalwatch.measures.passage_totals import PassageTotals, passage_totals
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.report.incremental import Layout, bring_up_to_date
from shoalwatch.report.survey import write_report
from shoalwatch.results import tables
from shoalwatch.results.layout import MATRIX, PROBLEMS, REPORT, SUMMARY
from shoalwatch.results.passage_tables import passage_tables
from shoalwatch.results.published import load_texts
from shoalwatch.results.record import Record
from shoalwatch.results.table_files import writing_tables
from shoalwatch.results.timeline import load_timeline
from shoalwatch.results.uncounted import repeated_deployments, unfinished_deployments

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
    lengths: list[LengthRow] = field(default_factory=list)
    biomass: list[BiomassRow] = field(default_factory=list)
    passage: PassageTotals = field(default_factory=PassageTotals)
    """With a line: every crossing, and each camera's totals by hour and by day."""

    @property
    def report(self) -> Path:
        return self.folder / REPORT


def publish(
    record: Record, folder: Path, listener: Listener, pause: Callable[[], object] = lambda: None
) -> Results:
    """Only the deployments that have changed are loaded. Threads that call it take turns.

    `pause` is called between short pieces of the work, from any thread. It may wait, or raise to give up.
    """
    with _ONE_AT_A_TIME:
        timeline = load_timeline(record)
        layout = Layout.of(record, timeline)
        findings = bring_up_to_date(record, folder, layout, listener, pause)
        summary = [row for each in findings.values() for row in each.summary]
        problems = [*(problem for each in findings.values() for problem in each.problems), *record.skipped()]
        problems += unfinished_deployments(record) + repeated_deployments(record)
        passages = {name: each.passage for name, each in findings.items() if each.passage}
        passage = passage_totals(passages, timeline)
        problems += timeline.problems + passage.problems if passages else []
        counts, sections = matrix(summary), []
        with writing_tables(record, folder, listener) as files:
            headers = tables.deployment_headers(layout.reviewed)
            for name in findings:
                pause()
                texts = load_texts(record, name)
                sections.append(texts.pop(REPORT, b""))
                for table, gzipped in texts.items():
                    files.add_gzipped(table, headers[table], gzipped)
            for table, (header, rows) in passage_tables(passage, layout.reviewed).items() if passages else []:
                files.add_rows(table, header, rows)
            files.add_rows(SUMMARY, *tables.summary_table(summary, timeline, layout.reviewed))
            files.add_rows(MATRIX, *tables.matrix_table(counts))
            files.add_rows(PROBLEMS, *tables.problems_table(problems))
            write_report(
                record,
                folder,
                findings=findings,
                summary=summary,
                matrix=counts,
                problems=problems,
                passage=passage,
                zone=timeline.zone,
                gzipped_sections=sections if layout.illustrated else None,
            )
    incomplete = [name for name, each in findings.items() if not each.summary[0].valid_sample]
    return Results(
        folder=folder,
        summary=summary,
        problems=problems,
        incomplete=incomplete,
        lengths=[row for each in findings.values() for row in each.lengths],
        biomass=[row for each in findings.values() for row in each.biomass],
        matrix=counts,
        passage=passage,
    )
