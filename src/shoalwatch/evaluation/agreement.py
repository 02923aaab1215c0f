"""Compare a results folder with a lab's own EventMeasure tables of the same drops."""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from shoalwatch.core.analysis import Deployment
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import FISH, is_unnamed, name_key
from shoalwatch.formats.eventmeasure import alike_drops
from shoalwatch.formats.eventmeasure_tables import EventMeasureExport, LabCounts, LabLength
from shoalwatch.measures.deployment import Measurements, measure_deployment
from shoalwatch.metrics.agreement import Agreement, CountPair, LengthPair
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.record import open_results


def compare_with_lab(results: Path, tables: Path, listener: Listener) -> Agreement:
    export, agreement = EventMeasureExport(tables), Agreement()
    lengths = export.lengths() if export.has("_Lengths") else {}
    counts = export.counts() if export.has("_Points") or not lengths else {}
    opcodes = list(dict.fromkeys([*counts, *lengths]))
    with open_results(results) as record:
        names = list(record.statuses())
        matched = {name: _opcode_of(record.deployment(name), opcodes, counts) for name in names}
        claims = Counter(matched.values())
        matched = {name: opcode for name, opcode in matched.items() if opcode and claims[opcode] == 1}
        if not matched:
            raise InputError(
                f"No deployment in {results} ({_some(names)}) is a drop of {tables} ({_some(opcodes)}). "
                "Name each drop's folder after its OpCode."
            )
        for done, (name, opcode) in enumerate(matched.items(), 1):
            ours = measure_deployment(load_reviewed(record, name, thumbnails=False), record.settings)
            if ours.summary[0].valid_sample:
                _add(agreement, ours, str(opcode), counts.get(str(opcode)), lengths.get(str(opcode), []))
            else:
                agreement.notes.append(f"{name} is left out, since it is {ours.summary[0].status}.")
            listener.advance("Comparing", done, len(matched))
    if alone := [name for name in names if name not in matched]:
        agreement.notes.append(f"{len(alone)} deployment(s) match no one OpCode: {_some(alone)}.")
    if alone := [opcode for opcode in opcodes if opcode not in matched.values()]:
        agreement.notes.append(f"{len(alone)} of the lab's drops were not compared: {_some(alone)}.")
    for note in agreement.notes:
        listener.say(note)
    return agreement


def _opcode_of(deployment: Deployment, opcodes: list[str], counts: dict[str, LabCounts]) -> str | None:
    """By its name or, failing that, by the files in which the analyst marked fish."""
    files = {part.path.name.casefold() for part in deployment.parts}
    found = alike_drops(deployment.metadata.get("opcode") or deployment.name, opcodes) or [
        opcode for opcode, drop in counts.items() if drop.files <= files
    ]
    return found[0] if len(found) == 1 else None


def _add(
    agreement: Agreement, ours: Measurements, opcode: str, lab: LabCounts | None, lengths: list[LabLength]
) -> None:
    """Where none of our fish has a name, all fish are compared as one."""
    name, tracked = ours.analysis.deployment.name, ours.analysis.tracked
    named = {name_key(row.taxon): row for row in ours.summary if not row.unnamed}
    if lab:
        most = int(np.bincount(tracked.samples[tracked.counted]).max(initial=0))
        agreement.all_fish.append(CountPair(name, opcode, FISH, lab.all_fish, most))
    if lab and named:
        unseen = 0 if ours.summary[0].all_examined else None
        for taxon, count in lab.max_n.most_common():
            if not is_unnamed(taxon):
                row = named.get(name_key(taxon))
                agreement.by_taxon.append(CountPair(name, opcode, taxon, count, row.max_n if row else unseen))
        agreement.by_taxon.extend(
            CountPair(name, opcode, row.taxon, 0, row.max_n)
            for key, row in named.items()
            if row.max_n and key not in map(name_key, lab.max_n)
        )
    usable = [row for row in ours.lengths if not row.doubt]
    by_name = not all(is_unnamed(row.taxon) for row in usable)
    labs = defaultdict[str, list[float]](list)
    for length in lengths:
        labs[length.taxon if by_name else FISH] += [length.length_mm] * length.fish
    for taxon, theirs in labs.items():
        own = [row.length_mm for row in usable if not by_name or name_key(row.taxon) == name_key(taxon)]
        if own and any(theirs):
            agreement.lengths.append(
                LengthPair(
                    deployment=name,
                    opcode=opcode,
                    taxon=taxon,
                    lab_fish=len(theirs),
                    our_fish=len(own),
                    lab_mean_mm=fmean(theirs),
                    our_mean_mm=fmean(own),
                )
            )


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + ", ..." * (len(names) > 5)
