"""Lengths, weights and biomass in Darwin Core's extended measurement-or-fact table."""

from collections.abc import Iterator

from shoalwatch.exports.request import ExportRequest
from shoalwatch.exports.samples import REVIEWER, Sample, usable_lengths
from shoalwatch.exports.taxonomy import Lineage
from shoalwatch.measures.lengths import LengthRow

MEASUREMENT_TERMS = [
    "measurementID", "eventID", "occurrenceID", "measurementType", "measurementTypeID", "measurementValue",
    "measurementUnit", "measurementUnitID", "measurementAccuracy", "measurementMethod",
    "measurementDeterminedBy", "measurementRemarks",
]  # fmt: skip
Row = dict[str, object]
_NERC = "http://vocab.nerc.ac.uk/collection"
_MM = {"measurementUnit": "mm", "measurementUnitID": f"{_NERC}/P06/current/UXMM/"}
_GRAMS = {"measurementUnit": "g", "measurementUnitID": f"{_NERC}/P06/current/UGRM/"}
LENGTH: Row = {"measurementType": "length", "measurementTypeID": f"{_NERC}/P01/current/OBSINDLX/", **_MM}
WEIGHT: Row = {"measurementType": "weight", "measurementTypeID": f"{_NERC}/P01/current/SPWGXX01/", **_GRAMS}
BIOMASS: Row = {"measurementType": "biomass at MaxN", **_GRAMS}


def measurement_rows(
    request: ExportRequest, sample: Sample, event_id: str, occurrence_ids: dict[Lineage, str]
) -> Iterator[Row]:
    usable = usable_lengths(request, sample)
    for lineage, occurrence_id in occurrence_ids.items():
        facts = [fact for of, row in usable if of == lineage for fact in _of_one_fish(request, sample, row)]
        if facts and (total := sample.biomass_of(lineage)):
            interval = f"95% interval {total.biomass_low_g:g} to {total.biomass_high_g:g} g"
            cells: Row = {
                "measurementValue": total.biomass_g,
                "measurementMethod": "MaxN times the mean weight of the fish that were measured",
                "measurementDeterminedBy": request.credit,
                "measurementRemarks": f"from {total.measured} length(s); {interval}",
            }
            facts.append(("biomass", BIOMASS | cells))
        for key, fact in facts:
            yield {
                "measurementID": f"{occurrence_id}:{key}",
                "eventID": event_id,
                "occurrenceID": occurrence_id,
            } | fact


def _of_one_fish(request: ExportRequest, sample: Sample, row: LengthRow) -> Iterator[tuple[str, Row]]:
    checked = "confirmed" if row.by_person else "not confirmed"
    method = "stereo video, snout to fork of tail" if row.is_stereo else "one camera, against a scale"
    length: Row = {
        "measurementValue": row.length_mm,
        "measurementAccuracy": row.precision_mm,
        "measurementMethod": method,
        "measurementDeterminedBy": (sample.observer("length") or REVIEWER)
        if row.by_person
        else request.credit,
        "measurementRemarks": f"fish {row.track}; length {checked} by a person",
    }
    yield f"{row.track}:length", LENGTH | length
    if row.weight_g is not None:
        weight: Row = {
            "measurementValue": row.weight_g,
            "measurementMethod": "estimated from its length, as W = aL^b",
            "measurementDeterminedBy": request.credit,
            "measurementRemarks": length["measurementRemarks"],
        }
        yield f"{row.track}:weight", WEIGHT | weight
