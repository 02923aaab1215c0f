"""A deployment's results in a row for each taxon."""

import math
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

import numpy as np

from shoalwatch.core.analysis import Analysis, RunSettings, Status
from shoalwatch.core.review import NameSource
from shoalwatch.core.taxa import is_unnamed
from shoalwatch.measures.abundance import Abundance
from shoalwatch.measures.provenance import PERSON, all_examined, counter, namer


@dataclass(frozen=True)
class SummaryRow:
    """A row of `summary.csv`. What was not seen is None, never 0."""

    deployment: str
    taxon: str
    max_n: int | None = None
    max_n_time_s: float | None = None
    mean_count: float | None = None
    first_arrival_s: float | None = None
    tracks: int | None = None
    analysed_s: float | None = None
    status: Status | Literal["skimmed"] = "unreadable"
    window_start_s: float = 0.0
    max_n_file: str | None = None
    max_n_frame: int | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    confirmed: bool = False
    """Whether a person confirmed the MaxN, or that there was no fish."""
    observed_share: float | None = None
    """Of the window."""
    crowded: bool = False
    """Whether some frame was too dense to count, so that the counts are too low."""
    counted_by: str | None = None
    """`person`, or the name of the detector on whose boxes the MaxN rests."""
    named_by: str | None = None
    """`person`, `suggestion` or a model's name: the least sure among the fish of the MaxN frame."""
    all_examined: bool = False
    """Whether every taxon of the campaign was looked for in this deployment. It is not a column."""

    @property
    def unnamed(self) -> bool:
        return is_unnamed(self.taxon)

    @property
    def validated(self) -> bool:
        """Whether a person stands behind both the count and the name."""
        return self.confirmed and (self.named_by == PERSON or not self.max_n)

    @property
    def valid_sample(self) -> bool:
        return self.status in ("complete", "skimmed")


def summarise(analysis: Analysis, abundance: dict[str, Abundance], settings: RunSettings) -> list[SummaryRow]:
    deployment = analysis.deployment
    blank = SummaryRow(
        deployment=deployment.name,
        taxon="",
        window_start_s=round(deployment.start_s, 6),
        metadata=deployment.metadata,
        observed_share=0.0,
    )
    if analysis.status == "unreadable":
        own = analysis.taxa[: analysis.review.model_taxa] if analysis.review else analysis.taxa
        return [replace(blank, taxon=taxon) for taxon in own]
    blank = replace(
        blank,
        analysed_s=_milliseconds(analysis.analysed_s),
        status=analysis.status,
        observed_share=math.floor(analysis.observed_share * 1000 + 1e-6) / 1000,
        crowded=bool(analysis.samples["crowded"].any()),
        all_examined=all_examined(analysis),
    )
    rows = [
        _filled(replace(blank, taxon=taxon), analysis, seen, settings) for taxon, seen in abundance.items()
    ]
    return [*map(_as_skimmed, rows)] if analysis.skimmed else rows


def _filled(row: SummaryRow, analysis: Analysis, seen: Abundance, settings: RunSettings) -> SummaryRow:
    empty = bool(analysis.review and analysis.review.confirmed_empty)
    if row.crowded and not seen.max_n and not empty:
        return row
    tracked, peak = analysis.tracked, analysis.samples[seen.max_n_sample]
    confirmed = seen.confirmed or empty
    return replace(
        row,
        max_n=seen.max_n,
        max_n_time_s=_milliseconds(seen.max_n_time_s),
        mean_count=round(seen.mean_count, 6),
        first_arrival_s=_milliseconds(seen.first_arrival_s),
        tracks=len(np.unique(tracked.tracks[tracked.counted & (tracked.detections.classes == seen.label)])),
        max_n_file=analysis.deployment.parts[peak["part"]].name if seen.max_n else None,
        max_n_frame=int(peak["frame"]) if seen.max_n else None,
        confirmed=confirmed,
        counted_by=counter(settings, confirmed, verified=peak["verified"] or not seen.max_n),
        named_by=None if row.unnamed else namer(settings, seen.named_by if seen.max_n else NameSource.MODEL),
    )


def _as_skimmed(row: SummaryRow) -> SummaryRow:
    row = replace(row, mean_count=None, first_arrival_s=None, tracks=None)
    return replace(row, status="skimmed") if row.status == "complete" else row


def _milliseconds(time_s: float | None) -> float | None:
    return None if time_s is None else round(time_s, 3)


def rows_to_show(summary: list[SummaryRow]) -> list[SummaryRow]:
    """The taxa that were seen; or one row, for a deployment with none."""
    shown = []
    for _, group in groupby(summary, lambda row: row.deployment):
        rows = list(group)
        shown += [row for row in rows if row.max_n] or [
            replace(rows[0], taxon="any") if rows[1:] else rows[0]
        ]
    return shown
