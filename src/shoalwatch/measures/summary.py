"""A deployment's results in a row for each taxon."""

from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

import numpy as np

from shoalwatch.core.analysis import Analysis, Status
from shoalwatch.measures.abundance import Abundance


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
    """Whether a person confirmed the MaxN."""


def summarise(analysis: Analysis, abundance: dict[str, Abundance]) -> list[SummaryRow]:
    deployment = analysis.deployment
    if analysis.status == "unreadable":
        return [
            SummaryRow(
                deployment.name, taxon, window_start_s=deployment.start_s, metadata=deployment.metadata
            )
            for taxon in analysis.taxa
        ]
    fish, rows = analysis.tracked[analysis.tracked.counted], []
    for label, (taxon, seen) in enumerate(abundance.items()):
        peak = analysis.samples[seen.max_n_sample]
        rows.append(
            SummaryRow(
                deployment.name,
                taxon,
                seen.max_n,
                _milliseconds(seen.max_n_time_s),
                round(seen.mean_count, 6),
                _milliseconds(seen.first_arrival_s),
                len(np.unique(fish.tracks[fish.detections.classes == label])),
                _milliseconds(analysis.analysed_s),
                analysis.status,
                deployment.start_s,
                deployment.parts[peak["part"]].name if seen.max_n else None,
                int(peak["frame"]) if seen.max_n else None,
                deployment.metadata,
                seen.confirmed,
            )
        )
    return [*map(_as_skimmed, rows)] if analysis.skimmed else rows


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
