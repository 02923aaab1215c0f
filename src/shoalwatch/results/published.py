"""Each deployment's part of the tables and the report, kept so that only what has changed is done again."""

import hashlib
import json
from dataclasses import asdict, dataclass

from shoalwatch.core.analysis import Problem
from shoalwatch.core.version import code_checksum
from shoalwatch.measures.review_totals import ReviewTotals
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.results.record import Record
from shoalwatch.results.suggestions import load_suggestions

_JOINED = "JOIN deployments ON id = deployment WHERE name = ?"


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What the campaign's tables and the top of the report need of one deployment."""

    summary: list[SummaryRow]
    problems: list[Problem]
    totals: ReviewTotals
    window_s: float
    frame_files: list[str]
    """Its pictures of MaxN frames."""
    lengths: dict[str, int]
    """How many fish were measured, by each method."""
    lacks_outlines: bool
    """Whether it has a scale and fish, but the detector gave nothing to measure."""
    has_line: bool


def basis_of(record: Record, name: str, layout: object) -> str:
    """A checksum of all that a deployment's part depends on. `layout` is whatever the campaign decides."""
    with record.transaction() as database:
        inputs = (
            layout,
            record.settings,
            record.deployment(name),
            database.execute("SELECT * FROM deployments WHERE name = ?", [name]).fetchone(),
            database.execute(f"SELECT problems.* FROM problems {_JOINED}", [name]).fetchall(),
            record.reviews.version(name),
            [species.name for species in record.reviews.species_list().values()],
            load_suggestions(record, name),
        )
    return code_checksum() + hashlib.sha256(repr(inputs).encode()).hexdigest()


def load_findings(record: Record, name: str, basis: str) -> Findings | None:
    query = f"SELECT findings FROM published {_JOINED} AND basis = ?"
    with record.transaction() as database:
        row = database.execute(query, [name, basis]).fetchone()
    return row and _parse(row[0])


def load_texts(record: Record, name: str) -> dict[str, bytes]:
    with record.transaction() as database:
        return dict(database.execute(f"SELECT file, gzipped FROM published_texts {_JOINED}", [name]))


def save_published(
    record: Record, name: str, basis: str, findings: Findings, texts: dict[str, bytes]
) -> None:
    with record.transaction() as database:
        for (key,) in database.execute("SELECT id FROM deployments WHERE name = ?", [name]).fetchall():
            database.execute("DELETE FROM published WHERE deployment = ?", [key])
            database.execute(
                "INSERT INTO published VALUES (?, ?, ?)", [key, basis, json.dumps(asdict(findings))]
            )
            rows = [(key, *each) for each in texts.items()]
            database.executemany("INSERT INTO published_texts VALUES (?, ?, ?)", rows)


def cached_summary(record: Record) -> list[SummaryRow]:
    """The rows that this release last published. They may be out of date, and some may be missing."""
    query = """SELECT name, findings FROM published JOIN deployments ON id = deployment
        WHERE basis LIKE ? || '%'"""
    with record.transaction() as database:
        texts, names = dict(database.execute(query, [code_checksum()])), record.statuses()
    rows = (row for name in names if name in texts for row in _parse(texts[name]).summary)
    return [row for row in rows if row.deployment in names]


def _parse(text: str) -> Findings:
    values = json.loads(text)
    values["summary"] = [SummaryRow(**row) for row in values["summary"]]
    values["problems"] = [Problem(**problem) for problem in values["problems"]]
    return Findings(**values | {"totals": ReviewTotals(**values["totals"])})
