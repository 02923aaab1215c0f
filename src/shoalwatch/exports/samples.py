"""What may be claimed of each deployment, worked out once for all the archives."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from shoalwatch.core.analysis import Analysis, Deployment
from shoalwatch.core.coverage import Coverage, status_of
from shoalwatch.core.errors import InputError
from shoalwatch.exports.metadata import COLUMNS, cell_of, says_no, value_of
from shoalwatch.exports.request import ExportRequest
from shoalwatch.exports.taxonomy import Lineage, lineage_of
from shoalwatch.formats.deployment_sheet import SheetEntry
from shoalwatch.formats.sheet import first_of
from shoalwatch.measures.biomass import BiomassRow
from shoalwatch.measures.deployment import measure_deployment
from shoalwatch.measures.lengths import LengthRow
from shoalwatch.measures.matrix import matrix
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.results.layout import file_stem

REVIEWER = "a person, in shoalwatch's review"
"""Stands for a name that no sheet gave."""


@dataclass(frozen=True)
class Sample:
    deployment: Deployment
    values: dict[str, object]
    """Of the columns that the archive needs."""
    summary: list[SummaryRow]
    lengths: list[LengthRow]
    biomass: list[BiomassRow]
    observed_s: float
    fault: str
    """Why it is not a valid sample; empty if it is one."""
    present: dict[Lineage, SummaryRow]
    looked_for: frozenset[Lineage] = frozenset()
    """Of the taxa that the campaign saw, those that this deployment would have shown."""

    @property
    def unnamed_max_n(self) -> int:
        return max((row.max_n or 0 for row in self.summary if row.unnamed), default=0)

    def biomass_of(self, lineage: Lineage) -> BiomassRow | None:
        weighed = (row for row in self.biomass if row.biomass_g is not None)
        return next((row for row in weighed if row.taxon == self.present[lineage].taxon), None)

    def observer(self, job: str) -> str:
        return first_of(self.deployment.metadata, (f"observer_{job}", "observer"))


def read_samples(request: ExportRequest, needed: list[str], format_name: str) -> list[Sample]:
    """A deployment that lacks a needed column is named and left out, unless they all do."""
    samples = [make_sample(request, analysis, needed) for analysis in request.analyses()]
    whole = [each for each in samples if None not in each.values.values()]
    if samples and not whole:
        raise InputError(_request_for_columns(samples, format_name))
    for each in samples:
        if lacking := [column for column, value in each.values.items() if value is None]:
            causes = (f"{column}, {COLUMNS[column].form}, and {_has(each, column)}" for column in lacking)
            request.leave_out(each.deployment.name, f"{format_name} needs {'; '.join(causes)}")
    counts = matrix([row for each in samples for row in each.summary])
    seen = {row.taxon: lineage for each in whole for lineage, row in each.present.items()}
    return [
        replace(
            each,
            looked_for=frozenset(
                seen[taxon]
                for taxon, count in zip(counts.taxa, counts.rows[each.deployment.name], strict=True)
                if taxon in seen and count is not None and not each.fault
            ),
        )
        for each in whole
    ]


def campaign_prefix(request: ExportRequest, samples: list[Sample]) -> str:
    """What the files' names start with."""
    ids = {first_of(each.deployment.metadata, ("campaign_id", "campaignid", "campaign")) for each in samples}
    return file_stem(ids.pop() if len(ids) == 1 and all(ids) else request.folder_name)


def usable_lengths(request: ExportRequest, sample: Sample) -> list[tuple[Lineage, LengthRow]]:
    """Those of a valid sample's counted taxa that are not doubtful. It says how many are."""
    if sample.fault or says_no(sample.deployment.metadata, "successful_length"):
        return []
    if doubtful := sum(bool(row.doubt) for row in sample.lengths):
        request.listener.say(f"{sample.deployment.name}: {doubtful} doubtful length(s) are not written.")
    pairs = ((lineage_of(row.taxon, request.species), row) for row in sample.lengths if not row.doubt)
    return [(lineage, row) for lineage, row in pairs if lineage in sample.present]


def count_remarks(request: ExportRequest, sample: Sample, row: SummaryRow) -> list[str]:
    """What a reader must know before using a MaxN."""
    remarks = [f"a lower bound, as {sample.fault}"] if sample.fault else []
    if row.crowded:
        remarks.append("a lower bound, as the fish were too dense to count")
    if row.status == "skimmed":
        remarks.append("from key frames and the stretches around their peaks")
    if row.confirmed:
        return [*remarks, "count confirmed by a person"]
    if sample.unnamed_max_n and not row.unnamed:
        remarks.append(f"unnamed fish were also seen, up to {sample.unnamed_max_n} at once")
    if row.counted_by not in (None, "person", request.record.settings.detector):
        remarks.append(f"counted by {row.counted_by}, and not verified by {request.record.settings.detector}")
    return [*remarks, "count not confirmed by a person"]


def make_sample(request: ExportRequest, analysis: Analysis, needed: list[str]) -> Sample:
    deployment, measurements = analysis.deployment, measure_deployment(analysis, request.record.settings)
    return Sample(
        deployment=deployment,
        values={column: value_of(deployment.metadata, column, request.timezone) for column in needed},
        summary=measurements.summary,
        lengths=measurements.lengths,
        biomass=measurements.biomass,
        observed_s=analysis.analysed_s,
        fault=_fault(request, analysis, measurements.summary),
        present=_present(request, measurements.summary),
    )


def _fault(request: ExportRequest, analysis: Analysis, summary: list[SummaryRow]) -> str:
    if analysis.status == "unreadable":
        return "none of its window was observed"
    if not all(row.valid_sample for row in summary):
        if status_of(analysis.observed_share, False) == "complete":
            return "its analysis is partial (see problems.csv)"
        return f"{analysis.observed_share:.1%} of its window was observed"
    if says_no(analysis.deployment.metadata, "successful_count"):
        return "the sheet says that its count was not successful"
    return _soak_fault(request.entry_for(analysis.deployment), analysis, summary)


def _soak_fault(entry: SheetEntry, analysis: Analysis, summary: list[SummaryRow]) -> str:
    """The export's sheet may give a window that the analysis did not have.

    A start that was set in the review, or that only the analysis was given, comes first.
    """
    deployment, in_review = analysis.deployment, bool(analysis.review and analysis.review.window)
    start_s, end_s = entry.window()
    if not analysis.analysed_s:  # stills have no window
        return ""
    if in_review or not entry.times.keys() & {"start", "end"}:
        start_s, end_s = deployment.start_s, deployment.start_s + end_s - start_s
    soak = Coverage(deployment.name, start_s, end_s)
    observed_s = max(soak.seconds_in_window(deployment.start_s, deployment.start_s + analysis.window_s), 0)
    observed_s -= sum(max(soak.seconds_in_window(*gap), 0) for gap in analysis.gaps)
    if end_s < math.inf and status_of(observed_s / (end_s - start_s), False) != "complete":
        return f"{observed_s:.0f} s of the sheet's {end_s - start_s:.0f} s soak were observed"
    peaks_s = (deployment.start_s + row.max_n_time_s for row in summary if row.max_n_time_s is not None)
    if not in_review and not all(start_s - 1e-3 <= time_s < end_s for time_s in peaks_s):
        return "a MaxN lies outside the sheet's window. Analyse it again with that sheet"
    return ""


def _present(request: ExportRequest, summary: list[SummaryRow]) -> dict[Lineage, SummaryRow]:
    """Unnamed fish beside named ones may be the same fish, so they are no further taxon.

    Of two names for one taxon the larger MaxN stands, as a sum of MaxN is no MaxN.
    """
    seen = sorted((row for row in summary if row.max_n), key=lambda row: -(row.max_n or 0))
    present: dict[Lineage, SummaryRow] = {}
    for row in [row for row in seen if not row.unnamed] or seen:
        present.setdefault(lineage_of(row.taxon, request.species), row)
    return dict(sorted(present.items()))


def _has(sample: Sample, column: str) -> str:
    return f"{sample.deployment.name} has {cell_of(sample.deployment.metadata, column) or 'none'}"


def _request_for_columns(samples: list[Sample], format_name: str) -> str:
    cases = defaultdict(list)
    for each in samples:
        for column in (column for column, value in each.values.items() if value is None):
            cases[column].append(_has(each, column))
    lines = (
        f"  {column}, {COLUMNS[column].form}: {'; '.join(own[:3])}{'; ...' * bool(own[3:])}"
        for column, own in cases.items()
    )
    return "\n".join(
        [f"{format_name} needs these columns. Give them in a sheet, with --deployments:", *lines]
    )
