"""MaxN as a Darwin Core table of occurrences, for OBIS, with any lengths beside it."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from shoalwatch.core.taxa import FISH
from shoalwatch.exports.darwin_measurements import MEASUREMENT_TERMS, measurement_rows
from shoalwatch.exports.metadata import cell_of, value_of
from shoalwatch.exports.request import ExportRequest
from shoalwatch.exports.samples import REVIEWER, Sample, count_remarks, read_samples
from shoalwatch.exports.taxonomy import Lineage, lineage_of
from shoalwatch.formats.sheet import first_of
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.results.table_files import write_table

TERMS = [
    "occurrenceID", "eventID", "eventDate", "decimalLatitude", "decimalLongitude", "scientificName",
    "scientificNameID", "verbatimIdentification", "occurrenceStatus", "basisOfRecord", "individualCount",
    "organismQuantity", "organismQuantityType", "identificationVerificationStatus", "identificationRemarks",
    "locality", "fieldNumber", "family", "identifiedBy", "identificationReferences", "occurrenceRemarks",
    "minimumDepthInMeters", "maximumDepthInMeters", "samplingProtocol", "samplingEffort", "eventRemarks",
]  # fmt: skip
PROTOCOL = "MaxN from video or photographs: the most individuals of a taxon in any one frame"

Row = dict[str, object]


def write_darwin_core(request: ExportRequest, folder: Path) -> None:
    samples = read_samples(request, ["date", "latitude_dd", "longitude_dd"], "darwin-core")
    names = {lineage: row.taxon for each in samples for lineage, row in each.present.items()}
    rows, measurements, event_ids = [], list[Row](), set[str]()
    for each in samples:
        event_ids.add(event_id := _event_id(request, each, event_ids))
        if each.fault:
            request.listener.say(f"{each.deployment.name}: no absence is stated, because {each.fault}.")
        occurrences = [
            *((lineage, _presence(request, each, row)) for lineage, row in each.present.items()),
            *((lineage, _absence(request, each, names.get(lineage, FISH))) for lineage in _absent(each)),
        ]
        event = _event(request, each, event_id)
        rows += [event | _taxon(event_id, lineage) | cells for lineage, cells in occurrences]
        occurrence_ids = {lineage: _occurrence_id(event_id, lineage) for lineage in each.present}
        measurements += measurement_rows(request, each, event_id, occurrence_ids)
    write_table(
        folder / "occurrence.csv", TERMS, (map(row.get, TERMS) for row in rows), None, request.listener
    )
    if measurements:
        cells = (map(row.get, MEASUREMENT_TERMS) for row in measurements)
        write_table(
            folder / "extendedmeasurementorfact.csv", MEASUREMENT_TERMS, cells, None, request.listener
        )


def _event_id(request: ExportRequest, sample: Sample, taken: set[str]) -> str:
    """It stays the same when the folder, the deployment or its files are renamed."""
    deployment = sample.deployment
    footage = next((part.fingerprint for part in deployment.parts if part.fingerprint), deployment.name)
    keys = footage, f"{footage} {deployment.start_s} {deployment.name}"  # one file can hold two samples
    ids = (f"{request.record.campaign_id}:{hashlib.sha256(key.encode()).hexdigest()[:16]}" for key in keys)
    return next(each for each in ids if each not in taken)


def _event(request: ExportRequest, sample: Sample, event_id: str) -> Row:
    name, metadata = sample.deployment.name, sample.deployment.metadata
    if (depth := value_of(metadata, "depth_m", None)) is None and (cell := cell_of(metadata, "depth_m")):
        request.listener.say(f"{name}: its depth, {cell}, is not a number of metres, and is left blank.")
    return {
        "eventID": event_id,
        "fieldNumber": name,
        "eventDate": sample.values["date"],
        "decimalLatitude": sample.values["latitude_dd"],
        "decimalLongitude": sample.values["longitude_dd"],
        "locality": metadata.get("site"),
        "minimumDepthInMeters": depth,
        "maximumDepthInMeters": depth,
        "samplingProtocol": first_of(metadata, ("sampling_protocol", "samplingprotocol", "method"))
        or PROTOCOL,
        "samplingEffort": f"{round(sample.observed_s / 60, 2):g} minutes of video observed"
        if sample.observed_s
        else f"{len(sample.deployment.parts)} photograph(s)",
        "eventRemarks": sample.fault and f"Not a valid sample: {sample.fault}",
        "basisOfRecord": "MachineObservation",
        "organismQuantityType": "MaxN",
        "identificationReferences": request.credit,
    }


def _occurrence_id(event_id: str, lineage: Lineage) -> str:
    form = "" if lineage.is_species else lineage.epithet
    return f"{event_id}:{'_'.join(f'{lineage.scientific_name} {form}'.split())}"


def _taxon(event_id: str, lineage: Lineage) -> Row:
    return {
        "occurrenceID": _occurrence_id(event_id, lineage),
        "scientificName": lineage.scientific_name,
        "scientificNameID": lineage.aphia_id and f"urn:lsid:marinespecies.org:taxname:{lineage.aphia_id}",
        "family": lineage.family,
    }


def _presence(request: ExportRequest, sample: Sample, row: SummaryRow) -> Row:
    namers = {
        None: "not named",
        "person": "named by a person",
        "suggestion": "named by likeness to fish that a person named",
    }
    return {
        **_amount(row.taxon, row.max_n or 0, row.validated),
        "identifiedBy": (sample.observer("count") or REVIEWER)
        if row.named_by == "person"
        else request.credit,
        "identificationRemarks": namers.get(row.named_by, f"named by the model {row.named_by}"),
        "occurrenceRemarks": "; ".join(count_remarks(request, sample, row)),
    }


def _absence(request: ExportRequest, sample: Sample, taxon: str) -> Row:
    validated = _confirmed_empty(sample)
    return {
        **_amount(taxon, 0, validated),
        "identifiedBy": (sample.observer("count") or REVIEWER) if validated else request.credit,
    }


def _amount(taxon: str, max_n: int, validated: bool) -> Row:
    return {
        "verbatimIdentification": taxon,
        "occurrenceStatus": "present" if max_n else "absent",
        "individualCount": max_n,
        "organismQuantity": max_n,
        "identificationVerificationStatus": "ValidatedByHuman" if validated else "PredictedByMachine",
    }


def _confirmed_empty(sample: Sample) -> bool:
    return not sample.present and any(row.validated for row in sample.summary)


def _absent(sample: Sample) -> Iterator[Lineage]:
    """The taxa that were looked for all through the window, and to which no fish seen could belong."""
    if sample.fault or sample.unnamed_max_n or any(row.status != "complete" for row in sample.summary):
        return
    no_fish = {lineage_of(FISH, {})} if _confirmed_empty(sample) else set()
    for lineage in sorted(sample.looked_for | no_fish):
        if not any(lineage.may_include(other) or other.may_include(lineage) for other in sample.present):
            yield lineage
