"""`report.html`: the campaign's findings and methods, and then each deployment's section."""

import gzip
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup

from shoalwatch.core.analysis import Problem, RunSettings
from shoalwatch.measures.matrix import Matrix
from shoalwatch.measures.provenance import PERSON, SUGGESTION
from shoalwatch.measures.review_totals import ReviewTotals
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.models.card import SHIPPED, read_card, shipped_names
from shoalwatch.report.campaign import Campaign
from shoalwatch.report.pages import write_page
from shoalwatch.results.layout import REPORT
from shoalwatch.results.published import Findings
from shoalwatch.results.record import Record


def write_report(
    record: Record,
    folder: Path,
    *,
    findings: dict[str, Findings],
    summary: list[SummaryRow],
    matrix: Matrix,
    problems: list[Problem],
    gzipped_sections: Iterable[bytes],
) -> None:
    settings, seen = record.settings, [row for row in summary if row.max_n]
    fast = settings.fast_detector
    write_page(
        "survey.html",
        folder / REPORT,
        settings=settings,
        campaign=Campaign(summary, matrix, record.reviews.taxa()),
        problems=problems,
        places={name: place for place, name in enumerate(findings)},
        observed_s=sum(each.summary[0].analysed_s or 0 for each in findings.values()),
        windows_s=sorted(each.window_s for each in findings.values() if each.window_s),
        max_ns=len(seen),
        confirmed=sum(row.confirmed for row in seen),
        unverified=sum(bool(fast) and row.counted_by not in (settings.detector, PERSON) for row in seen),
        suggested=sum(row.named_by == SUGGESTION for row in seen),
        confirmed_empty=len({row.deployment for row in summary if row.confirmed and not row.max_n}),
        totals=sum((each.totals for each in findings.values()), ReviewTotals()),
        lengths=sum((Counter(each.lengths) for each in findings.values()), Counter[str]()),
        has_line=any(each.has_line for each in findings.values()),
        renamings=record.reviews.vocabulary.renamings,
        excluded=record.excluded(),
        scores=_published_scores(settings),
        sections=(Markup(gzip.decompress(each).decode()) for each in gzipped_sections),
    )


def _published_scores(settings: RunSettings) -> dict[str, str]:
    """Those on the detector's card, if it is one that this release ships."""
    if settings.detector not in shipped_names():
        return {}
    card = read_card(SHIPPED / settings.detector, "detector")
    return card.scores if card.checksum == settings.detector_checksum else {}
