"""Decide what a second run into a folder keeps, does again, or refuses."""

from dataclasses import replace
from pathlib import Path

from shoalwatch.core.analysis import Deployment, RunSettings
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.results.layout import DERIVED, RECORD
from shoalwatch.results.record import Record

_REMEDY = "Choose another folder, or add --overwrite to replace them."


def check_folder(folder: Path, inputs: list[Path]) -> None:
    """Refuse a folder in which we would write over something that is not ours."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Give a folder for the results.")
    ours = [folder.resolve() / name for name in DERIVED]
    for path in inputs:
        if any(path.resolve().is_relative_to(output) for output in ours):
            raise UsageError(f"The input {path} is where results would go. Choose another folder.")
    if not (folder / RECORD).exists() and (found := [path.name for path in ours if path.exists()]):
        raise UsageError(f"{folder} holds {found[0]} but no shoalwatch record. Choose another folder.")


def work_left(
    record: Record,
    deployments: list[Deployment],
    settings: RunSettings,
    overwrite: bool,
    listener: Listener,
) -> list[Deployment]:
    """The deployments to analyse now. If it refuses, the record is as it was."""
    statuses = record.statuses()
    changes = _changes(record.settings, settings) if statuses else []
    if changes and not overwrite and set(statuses.values()) != {"unreadable"}:
        raise UsageError(f"The results in this folder were made with {' and '.join(changes)}. {_REMEDY}")
    if changes:
        listener.say(f"Dropping the {len(statuses)} earlier result(s), made with {' and '.join(changes)}.")
        if record.reviews.reviewed():
            listener.say("Their reviews are kept, and apply to the same footage once it is analysed again.")
    if changes or not statuses:
        record.restart(_with_earlier_measures(settings, record.settings) if statuses else settings)
        return deployments

    earlier = record.settings
    if (
        earlier.species
        and earlier.species.checksum != (settings.species and settings.species.checksum)
        and not overwrite
    ):
        raise UsageError(
            f"The fish here were named by {earlier.species.name} ({earlier.species.checksum[:8]}). "
            "Give that as --species, or add --overwrite to replace the names. The detections are kept."
        )
    left, kept, copies = [], [], []
    for new in deployments:
        if statuses.get(new.name, "unreadable") == "unreadable":
            left.append(new)
            continue
        old = record.deployment(new.name)
        metadata = new.metadata or old.metadata
        difference = _difference(old, new)
        if not any(part.fingerprint for part in new.parts):  # in the sheet, but on another card
            kept.append(replace(old, metadata=metadata))
        elif not difference and statuses[new.name] == "complete":
            kept.append(replace(new, metadata=metadata))
        elif statuses[new.name] == "partial" and _is_another_copy(old, new):
            listener.say(f"Trying {new.name} again: it was partial.")
            copies.append((old, new))
            left.append(replace(new, metadata=metadata))
        elif overwrite:
            listener.say(f"Replacing {new.name}, which was analysed {difference}.")
            left.append(replace(new, metadata=metadata))
        else:
            raise UsageError(f"The results for {new.name} in this folder were made {difference}. {_REMEDY}")
    for pair in copies:
        record.reviews.replace_fingerprint(*(each.parts[0].fingerprint for each in pair))
    record.update_deployments(kept)
    record.update_settings(
        replace(_with_earlier_measures(settings, earlier), version=earlier.version, device=earlier.device)
    )
    if kept:
        listener.say(f"Reusing {len(kept)} finished deployment(s).")
    return left


def _changes(old: RunSettings, new: RunSettings) -> list[str]:
    comparisons = (
        (
            old.detector_checksum != new.detector_checksum,
            f"another detector ({old.detector}, {old.detector_checksum[:8]})",
        ),
        (
            (old.behaviour and old.behaviour.checksum) != (new.behaviour and new.behaviour.checksum),
            f"--behaviour {old.behaviour.name}" if old.behaviour else "no --behaviour",
        ),
        (old.live, "`watch`"),
        (old.skim != new.skim, "--skim" if old.skim else "no --skim"),
        (
            old.scout != new.scout and not (old.skim or new.skim),
            "the help of `fast`" if old.scout else "`general` alone",
        ),
        (old.rate != new.rate, f"--rate {f'{old.rate:g}' if old.rate else 'all'}"),
        (old.min_score != new.min_score, f"--min-score {old.min_score:g}"),
    )
    return [words for differs, words in comparisons if differs]


def _is_another_copy(old: Deployment, new: Deployment) -> bool:
    """Whether the same files were copied again, and may be whole this time."""
    return [part.path.name for part in old.parts] == [part.path.name for part in new.parts] and (
        not _difference(replace(old, parts=new.parts), new)
    )


def _difference(old: Deployment, new: Deployment) -> str | None:
    if [part.fingerprint for part in old.parts] != [part.fingerprint for part in new.parts]:
        return "from other files, or from files that have changed since"
    if (old.start_s, old.duration_s) != (new.start_s, new.duration_s):
        length = f"for {old.duration_s:g} s" if old.duration_s else "to the end"
        return f"with another window (from {old.start_s:g} s {length})"
    return None


def _with_earlier_measures(new: RunSettings, old: RunSettings) -> RunSettings:
    """Once a folder has been given a line, a scale or weights, it keeps them."""
    return replace(
        new,
        line=new.line or old.line,
        pixels_per_cm=new.pixels_per_cm or old.pixels_per_cm,
        relations=new.relations or old.relations,
    )
