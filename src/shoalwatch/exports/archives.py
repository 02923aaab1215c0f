"""MaxN for the archives: CheckEM and GlobalArchive, and Darwin Core for OBIS. No metadata is ever made up."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from shoalwatch.core.errors import InputError
from shoalwatch.core.taxa import FISH, UNKNOWN, name_key
from shoalwatch.exports.request import ExportRequest
from shoalwatch.formats.sheet import decimal_point, first_of
from shoalwatch.formats.species_list import Species
from shoalwatch.measures.biomass import LengthRow
from shoalwatch.measures.deployment import measure_deployment
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.results.layout import file_stem
from shoalwatch.results.table_files import write_table

STATUSES = {each.casefold(): each for each in ("Fished", "No-take", "I", "II", "III", "IV", "V", "VI")}


def _between(low: float, high: float) -> Callable[[str], float | None]:
    def checked(text: str) -> float | None:
        return value if low <= (value := float(decimal_point(text))) <= high else None

    return checked


COLUMNS: dict[str, tuple[tuple[str, ...], str, Callable[[str], object]]] = {
    "latitude_dd": (("latitude", "lat", "decimallatitude"), "in decimal degrees", _between(-90, 90)),
    "longitude_dd": (
        ("longitude", "lon", "long", "decimallongitude"),
        "in decimal degrees",
        _between(-180, 180),
    ),
    "date": (
        ("date_time", "datetime"),
        "such as 2025-06-01",
        lambda text: datetime.fromisoformat(text) and text,
    ),
    "date_time": (
        ("datetime",),
        "with its zone, such as 2025-06-01T09:30+02:00",
        lambda text: text if datetime.fromisoformat(text).tzinfo else None,
    ),
    "status": (
        (),
        "Fished, No-take, or I to VI",
        lambda text: STATUSES.get(text.casefold().replace(" ", "-")),
    ),
    "depth_m": (("depth",), "in metres", _between(0, 11_000)),
}
"""For each column that an archive needs: its other titles, its form, and its value, or None if wrong."""


@dataclass(frozen=True)
class Sample:
    name: str
    facts: dict[str, object]
    metadata: dict[str, str]
    summary: list[SummaryRow]
    lengths: list[LengthRow]


def write_checkem(request: ExportRequest, folder: Path) -> None:
    needed = ["latitude_dd", "longitude_dd", "date_time", "status", "depth_m"]
    samples, optional = _samples(request, needed, "checkem"), ["site", "location", "visibility_m"]
    campaigns = {first_of(each.metadata, ("campaign_id", "campaignid", "campaign")) for each in samples}
    prefix = file_stem(campaigns.pop() if len(campaigns) == 1 and all(campaigns) else request.campaign)
    metadata, counts, lengths = [], dict[tuple[str, ...], int](), []
    for each in samples:
        counted = (
            each.summary[0].max_n is not None
            and each.metadata.get("successful_count", "yes").casefold() != "no"
        )
        done = {"count": counted, "length": counted and bool(each.lengths)}
        observers = [
            first_of(each.metadata, (f"observer_{job}", "observer")) or request.credit if ok else ""
            for job, ok in done.items()
        ]
        metadata.append(
            [
                each.name,
                *each.facts.values(),
                *("Yes" if ok else "No" for ok in done.values()),
                *observers,
                *map(each.metadata.get, optional),
            ]
        )
        for row in each.summary if counted else []:
            if row.max_n:  # the archive sums repeated rows, and a sum of MaxN is no MaxN
                key = each.name, *_ranks(request, row.taxon)
                counts[key] = max(counts.get(key, 0), row.max_n)
        lengths += [
            [each.name, *_ranks(request, row.taxon), 1, round(10 * row.length_cm, 1)]
            for row in each.lengths * counted
        ]
    if any(key[1] == "Unknown" != key[2] for key in counts):
        request.listener.say(
            "Some families are written as Unknown. A --species-list with `family` fills them in."
        )
    flags, ranks = (
        [f"{what}_{job}" for what in ("successful", "observer") for job in ("count", "length")],
        ["opcode", "family", "genus", "species", "code"],
    )
    tables = {
        "Metadata": (["opcode", *needed, *flags, *optional], metadata),
        "Count": ([*ranks, "count"], [[*key, count] for key, count in counts.items()]),
    }
    for name, (header, rows) in (
        tables | ({"Length": ([*ranks, "count", "length_mm"], lengths)} if lengths else {})
    ).items():
        write_table(folder / f"{prefix}_{name}.csv", header, rows, None, request.listener)


def write_darwin_core(request: ExportRequest, folder: Path) -> None:
    """An absence is stated only for a whole deployment, and for a taxon that the campaign saw elsewhere."""
    samples = _samples(request, ["date", "latitude_dd", "longitude_dd"], "darwin-core")
    seen = {row.taxon for each in samples for row in each.summary if row.max_n} - {UNKNOWN}
    header = [
        "occurrenceID", "eventID", "eventDate", "decimalLatitude", "decimalLongitude", "scientificName",
        "scientificNameID", "verbatimIdentification", "occurrenceStatus", "basisOfRecord",
        "individualCount", "organismQuantity", "organismQuantityType", "identificationVerificationStatus",
        "identificationRemarks", "locality",
    ]  # fmt: skip
    rows = []
    for each in samples:
        for row in each.summary:
            if row.max_n or (row.status == "complete" and row.taxon in seen):
                event, species = f"{request.campaign}:{each.name}", _species(request, row.taxon)
                name = (
                    "Pisces" if row.taxon in (FISH, UNKNOWN) else re.sub(r" spp?\.?$", "", species.scientific)
                )
                identity = (
                    name,
                    species.aphia_id and f"urn:lsid:marinespecies.org:taxname:{species.aphia_id}",
                    row.taxon,
                )
                amount = (
                    "present" if row.max_n else "absent",
                    "MachineObservation",
                    row.max_n,
                    row.max_n,
                    "MaxN",
                )
                status = "ValidatedByHuman" if row.confirmed else "PredictedByMachine"
                rows.append(
                    [
                        f"{event}:{row.taxon}",
                        event,
                        *each.facts.values(),
                        *identity,
                        *amount,
                        status,
                        request.credit,
                        each.metadata.get("site"),
                    ]
                )
    write_table(folder / "occurrence.csv", header, rows, None, request.listener)


def _samples(request: ExportRequest, needed: list[str], format_name: str) -> list[Sample]:
    samples, lacking = [], dict[str, list[str]]()
    for analysis in request.analyses():
        name, metadata, facts = analysis.deployment.name, analysis.deployment.metadata, {}
        for column in needed:
            others, _, checked = COLUMNS[column]
            text = first_of(metadata, (*others, column) if column == "date" else (column, *others))
            try:
                facts[column] = checked(text)
            except ValueError:
                facts[column] = None
            if facts[column] is None:
                lacking.setdefault(column, []).append(f"{name} has {text}" if text else f"{name} has none")
        measurements = measure_deployment(analysis, request.record.settings)
        samples.append(Sample(name, facts, metadata, measurements.summary, measurements.lengths))
    if lacking:
        asked = (
            f"  {column}, {COLUMNS[column][1]}: {'; '.join(cases[:3])}{'; ...' * bool(cases[3:])}"
            for column, cases in lacking.items()
        )
        raise InputError(
            "\n".join(
                [f"{format_name} needs these columns. Give them in a sheet, with --deployments:", *asked]
            )
        )
    return samples


def _species(request: ExportRequest, taxon: str) -> Species:
    listed = request.species.get(name_key(taxon), Species(taxon))
    return listed._replace(scientific=listed.scientific or taxon.replace("_", " "))


def _ranks(request: ExportRequest, taxon: str) -> tuple[str, ...]:
    """Family, genus, species and code. What is not known is Unknown, or spp, as the archive has it."""
    species = _species(request, taxon)
    genus, _, epithet = ("" if taxon in (FISH, UNKNOWN) else species.scientific).partition(" ")
    family, genus = (genus, "") if genus.endswith("idae") else (species.family, genus)
    return family or "Unknown", genus or "Unknown", epithet or "spp", species.code or species.aphia_id
