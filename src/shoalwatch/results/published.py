"""Each deployment's part of the tables and the report, kept so that only what has changed is done again."""

import hashlib
import json
from dataclasses import asdict, dataclass

from shoalwatch.core.analysis import Problem
from shoalwatch.core.version import code_checksum
from shoalwatch.measures.biomass import BiomassRow
from shoalwatch.measures.crossings import Crossing
from shoalwatch.measures.lengths import LengthRow
from shoalwatch.measures.passage import Passage
from shoalwatch.measures.review_totals import ReviewTotals
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.results.proposals import saved_rows
from shoalwatch.results.record import Record
from shoalwatch.results.suggestions import load_suggestions

SPARE_PICTURES = 20
"""Of frames that held a MaxN before a review or a suggestion moved it."""
_JOINED = "JOIN deployments ON id = deployment WHERE name = ?"


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What the campaign's tables and the top of the report need of one deployment."""

    summary: list[SummaryRow]
    problems: list[Problem]
    totals: ReviewTotals
    window_s: float
    found_window: bool
    """Whether the window that was counted starts at a touchdown or ends at a haul found in the footage."""
    frame_files: dict[str, str]
    """The name of each picture of a MaxN frame, and a checksum of what it shows."""
    lengths: list[LengthRow]
    biomass: list[BiomassRow]
    passage: Passage | None
    """If it has a line."""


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
            saved_rows(record, name),
        )
    return code_checksum() + hashlib.sha256(repr(inputs).encode()).hexdigest()


def load_findings(record: Record, name: str) -> tuple[str, Findings] | None:
    """With the basis on which this code made them."""
    query = f"SELECT basis, findings FROM published {_JOINED} AND basis LIKE ? || '%'"
    with record.transaction() as database:
        row = database.execute(query, [name, code_checksum()]).fetchone()
    return row and (row[0], _parse(row[1]))


def load_texts(record: Record, name: str) -> dict[str, bytes]:
    with record.transaction() as database:
        return dict(database.execute(f"SELECT file, gzipped FROM published_texts {_JOINED}", [name]))


def mark_stale(basis: str) -> str:
    """A basis that nothing matches, under which the findings can still be read."""
    return f"{basis} stale"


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


def keep_pictures(record: Record, name: str, fetched: dict[int, bytes], shown: list[int]) -> None:
    """The record keeps the frames that findings point to, so that the report outlives the footage's drive."""
    query = f"""DELETE FROM pictures WHERE rowid IN (
        SELECT pictures.rowid FROM pictures {_JOINED} AND sample NOT IN (SELECT value FROM json_each(?))
        ORDER BY pictures.rowid DESC LIMIT -1 OFFSET {SPARE_PICTURES})"""
    with record.transaction() as database:
        record.add_pictures(name, fetched)
        database.execute(query, [name, json.dumps(shown)])


def _parse(text: str) -> Findings:
    values = json.loads(text)
    values["summary"] = [SummaryRow(**row) for row in values["summary"]]
    values["problems"] = [Problem(**problem) for problem in values["problems"]]
    values["lengths"] = [LengthRow(*row) for row in values["lengths"]]
    values["biomass"] = [BiomassRow(*row) for row in values["biomass"]]
    if passage := values["passage"]:
        values["passage"] = Passage(
            directions=tuple(passage["directions"]),
            observed=[*map(tuple, passage["observed"])],
            **{
                key: [Crossing(**each) for each in passage[key]]
                for key in ("crossings", "arriving", "leaving")
            },
        )
    return Findings(**values | {"totals": ReviewTotals(**values["totals"])})
