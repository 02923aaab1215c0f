"""MaxN and lengths for CheckEM and GlobalArchive.

CheckEM drops rows whose family is Unknown, and reads a taxon that a successful sample lacks as a zero.
"""

from pathlib import Path

from shoalwatch.exports.metadata import says_no
from shoalwatch.exports.request import ExportRequest
from shoalwatch.exports.samples import REVIEWER, Sample, count_remarks, read_samples
from shoalwatch.exports.taxonomy import PISCES, Lineage, lineage_of
from shoalwatch.formats.sheet import first_of
from shoalwatch.measures.biomass import LengthRow
from shoalwatch.results.layout import file_stem
from shoalwatch.results.table_files import write_table

NEEDED = ["latitude_dd", "longitude_dd", "date_time", "status", "depth_m"]
OPTIONAL = ["site", "location", "visibility_m"]

Row = dict[str, object]


def write_checkem(request: ExportRequest, folder: Path) -> None:
    samples = read_samples(request, NEEDED, "checkem")
    valid = [each for each in samples if not each.fault]
    taxa = {lineage for each in valid for lineage in each.present}
    named = {lineage for lineage in taxa if lineage.scientific_name != PISCES}
    # CheckEM looks a code up by the name if there is no such column, but not if a cell is blank.
    with_codes = bool(taxa) and all(lineage.code or lineage.aphia_id for lineage in taxa) and taxa == named
    metadata, counts, lengths = list[Row](), list[Row](), list[Row]()
    for each in samples:
        measured = _lengths(request, each)
        metadata.append(_metadata_row(request, each, _fault(each, named), [row for _, row in measured]))
        for lineage, row in each.present.items() if each in valid else []:
            remarks = "; ".join(count_remarks(request, each, row))
            provenance = {"counted_by": row.counted_by, "named_by": row.named_by, "count_comment": remarks}
            counts.append(_taxon_cells(each, lineage, with_codes) | {"count": row.max_n} | provenance)
        for lineage, length in measured:
            cells = {
                "count": 1,
                "length_mm": round(10 * length.length_cm, 1),
                "measured_by": length.measured_by,
            }
            lengths.append(_taxon_cells(each, lineage, with_codes) | cells)
    _report(request, metadata, taxa, named)
    campaigns = {
        first_of(each.deployment.metadata, ("campaign_id", "campaignid", "campaign")) for each in samples
    }
    prefix = file_stem(campaigns.pop() if len(campaigns) == 1 and all(campaigns) else request.folder_name)
    for name, rows in (
        {"Metadata": metadata, "Count": counts} | ({"Length": lengths} if lengths else {})
    ).items():
        header = [*rows[0]] if rows else ["opcode", "family", "genus", "species", "count"]
        write_table(
            folder / f"{prefix}_{name}.csv", header, (row.values() for row in rows), None, request.listener
        )


def _fault(sample: Sample, named: set[Lineage]) -> str:
    """Why the zeros that CheckEM would add to this sample, or its counts, would be false."""
    if sample.fault:
        return sample.fault
    if any(row.crowded for row in sample.summary):
        return "its fish were too dense to count"
    if 0 < sum(row.max_n or 0 for row in sample.summary if not row.unnamed) < sample.unnamed_max_n:
        return "most of its fish are not named"
    return "not all of its fish are named" if named - sample.looked_for - set(sample.present) else ""


def _lengths(request: ExportRequest, sample: Sample) -> list[tuple[Lineage, LengthRow]]:
    """Those of the taxa that are counted."""
    if sample.fault or says_no(sample.deployment.metadata, "successful_length"):
        return []
    pairs = ((lineage_of(row.taxon, request.species), row) for row in sample.lengths)
    return [(lineage, row) for lineage, row in pairs if lineage in sample.present]


def _metadata_row(request: ExportRequest, sample: Sample, fault: str, lengths: list[LengthRow]) -> Row:
    by_people = {
        "count": [row.confirmed for row in sample.present.values() or sample.summary],
        "length": [row.measured_by == "clicks" for row in lengths],
    }
    done = {"count": not fault, "length": not fault and bool(lengths)}
    observers = {
        job: sample.observer(job) or "; ".join([REVIEWER] * any(flags) + [request.credit] * (not all(flags)))
        for job, flags in by_people.items()
    }
    return {
        "opcode": sample.deployment.name,
        **sample.values,
        **{f"successful_{job}": "Yes" if done[job] else "No" for job in done},
        **{f"observer_{job}": observers[job] if done[job] else "" for job in done},
        **{column: sample.deployment.metadata.get(column) for column in OPTIONAL},
        "observed_min": round(sample.observed_s / 60, 2),
        "sample_comment": fault,
    }


def _taxon_cells(sample: Sample, lineage: Lineage, with_code: bool) -> Row:
    return {
        "opcode": sample.deployment.name,
        "family": lineage.family or PISCES,
        "genus": lineage.genus or "Unknown",
        "species": lineage.epithet or "spp",
        **({"code": lineage.code or lineage.aphia_id} if with_code else {}),
    }


def _report(request: ExportRequest, metadata: list[Row], taxa: set[Lineage], named: set[Lineage]) -> None:
    say = request.listener.say
    for row in metadata:
        if row["sample_comment"]:
            say(f"{row['opcode']}: successful_count is No, because {row['sample_comment']}.")
    if taxa - named:
        say(f"Unnamed fish are written as {PISCES} Unknown spp. CheckEM checks species, so name them first.")
    if lacking := sorted(each.scientific_name for each in named if not each.family):
        say(
            f"The family of {', '.join(lacking[:3])}{' and others' * bool(lacking[3:])} is written as "
            f"{PISCES}, because CheckEM drops Unknown. A --species-list with `family` fills it in."
        )
