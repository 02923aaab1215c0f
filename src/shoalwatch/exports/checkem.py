"""MaxN and lengths for CheckEM and GlobalArchive.

CheckEM drops rows whose family is Unknown, and reads a taxon that a successful sample lacks as a zero.
"""

from pathlib import Path

from shoalwatch.exports.request import ExportRequest
from shoalwatch.exports.samples import (
    REVIEWER,
    Sample,
    campaign_prefix,
    count_remarks,
    read_samples,
    usable_lengths,
)
from shoalwatch.exports.taxonomy import PISCES, Lineage
from shoalwatch.measures.lengths import LengthRow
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
        measured = usable_lengths(request, each)
        metadata.append(_metadata_row(request, each, _fault(each, named), [row for _, row in measured]))
        for lineage, row in each.present.items() if each in valid else []:
            remarks = "; ".join(count_remarks(request, each, row))
            provenance = {"counted_by": row.counted_by, "named_by": row.named_by, "count_comment": remarks}
            total = each.biomass_of(lineage) if measured else None
            biomass = {"biomass_g": total and total.biomass_g} if request.record.settings.relations else {}
            cells = {"count": row.max_n, **provenance, **biomass}
            counts.append(_taxon_cells(each, lineage, with_codes) | cells)
        lengths += [_taxon_cells(each, lineage, with_codes) | _length_cells(row) for lineage, row in measured]
    _report(request, metadata, taxa, named)
    prefix = campaign_prefix(request, samples)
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


def _length_cells(row: LengthRow) -> Row:
    return {
        "count": 1,
        "length_mm": row.length_mm,
        "measured_by": row.measured_by,
        "range_mm": row.range_mm,
        "rms_mm": row.rms_mm,
        "precision_mm": row.precision_mm,
        "mass_g": row.weight_g,
    }


def _metadata_row(request: ExportRequest, sample: Sample, fault: str, lengths: list[LengthRow]) -> Row:
    by_people = {
        "count": [row.confirmed for row in sample.present.values() or sample.summary],
        "length": [row.by_person for row in lengths],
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
        **dict(zip(("family", "genus", "species"), lineage.archive_names, strict=True)),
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
