"""Decide what a second run into a folder keeps, does again, or refuses."""

from dataclasses import replace
from pathlib import Path

from shoalwatch.analysis.config import keeping_extras
from shoalwatch.core.analysis import Deployment, RunSettings
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.models.card import shipped_names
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


def as_in_folder(
    record: Record, asked: RunSettings, detector: str | Path, own_score: bool, overwrite: bool
) -> RunSettings:
    """The settings to go on with: the folder's, where they differ in nothing that the user asked for.

    So a folder keeps an earlier release of a shipped detector, and one that was counted thoroughly stays so.
    """
    if not set(record.statuses().values()) - {"unreadable"}:
        return asked
    earlier = record.settings
    if (
        detector in shipped_names()
        and earlier.detector == asked.detector == detector
        and not overwrite
        and earlier.detector_checksum != asked.detector_checksum
    ):
        least = asked.min_score if own_score else earlier.min_score
        asked = replace(
            asked, detector_checksum=earlier.detector_checksum, min_score=least, scout=earlier.scout
        )
    thorough = replace(asked, scout=None)
    return asked if _changes(earlier, thorough) else thorough


def work_left(
    record: Record,
    deployments: list[Deployment],
    settings: RunSettings,
    overwrite: bool,
    outdated: bool,
    listener: Listener,
) -> list[Deployment]:
    """The deployments to analyse now. If it refuses, the record is as it was.

    `outdated` results are of an earlier release of a shipped detector. They are kept, but not added to.
    """
    statuses = record.statuses()
    changes = _changes(record.settings, settings) if statuses else []
    if changes and not overwrite and set(statuses.values()) != {"unreadable"}:
        raise UsageError(f"The results in this folder were made with {' and '.join(changes)}. {_REMEDY}")
    if changes:
        listener.say(f"Dropping the {len(statuses)} earlier result(s), made with {' and '.join(changes)}.")
        if record.reviews.reviewed():
            listener.say("Their reviews are kept, and apply to the same footage once it is analysed again.")
    if changes or not statuses:
        record.restart(keeping_extras(settings, record.settings) if statuses else settings)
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
    if outdated and (fresh := [each.name for each in left if statuses.get(each.name) in (None, "complete")]):
        raise UsageError(
            f"The results here were made with an earlier `{earlier.detector}`, and counts from two detectors "
            f"do not compare. Analyse {fresh[0]} into another folder, or add --overwrite to count all afresh."
        )
    if outdated:
        left, copies = [], []
    for pair in copies:
        record.reviews.replace_fingerprint(*(each.parts[0].fingerprint for each in pair))
    record.update_deployments(kept)
    record.update_settings(
        replace(keeping_extras(settings, earlier), version=earlier.version, device=earlier.device)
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
