"""`report.html`: the campaign's findings and methods, and then each deployment's section."""

import gzip
from collections import Counter
from collections.abc import Iterable
from datetime import tzinfo
from pathlib import Path

from markupsafe import Markup

from shoalwatch.core.analysis import Problem, RunSettings
from shoalwatch.measures.matrix import Matrix
from shoalwatch.measures.passage_totals import PassageTotals
from shoalwatch.measures.provenance import PERSON, SUGGESTION
from shoalwatch.measures.review_totals import ReviewTotals
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.models.card import SHIPPED, read_card, shipped_names
from shoalwatch.report.campaign import Campaign
from shoalwatch.report.lengths import length_report
from shoalwatch.report.pages import write_page
from shoalwatch.report.passage import RunView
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
    passage: PassageTotals,
    zone: tzinfo | None,
    gzipped_sections: Iterable[bytes] | None,
) -> None:
    """With no `gzipped_sections`, the deployments are too many to be shown one by one."""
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
        found_windows=sum(each.found_window for each in findings.values()),
        max_ns=len(seen),
        confirmed=sum(row.confirmed for row in seen),
        unverified=sum(bool(fast) and row.counted_by not in (settings.detector, PERSON) for row in seen),
        suggested=sum(row.named_by == SUGGESTION for row in seen),
        confirmed_empty=len({row.deployment for row in summary if row.confirmed and not row.max_n}),
        totals=sum((each.totals for each in findings.values()), ReviewTotals()),
        lengths=length_report(
            summary,
            (row for each in findings.values() for row in each.lengths),
            (row for each in findings.values() for row in each.biomass),
        ),
        has_line=any(each.passage for each in findings.values()),
        runs=[*map(RunView, passage.cameras)],
        crossings=Counter(each.crossing.verdict for each in passage.crossings),
        zone=f"in the time zone {zone}" if zone else "by the camera's clock",
        renamings=record.reviews.vocabulary.renamings,
        excluded=record.excluded(),
        scores=_published_scores(settings),
        sections=(Markup(gzip.decompress(each).decode()) for each in gzipped_sections or []),
        illustrated=gzipped_sections is not None,
    )


def _published_scores(settings: RunSettings) -> dict[str, str]:
    """Those on the detector's card, if it is one that this release ships."""
    if settings.detector not in shipped_names():
        return {}
    card = read_card(SHIPPED / settings.detector, "detector")
    return card.scores if card.checksum == settings.detector_checksum else {}
