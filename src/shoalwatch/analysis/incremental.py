"""Bring a folder's record into line with a new run: what it keeps, does again, or refuses."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.identity import content_of, fuller_copies
from shoalwatch.analysis.reconcile import OVERWRITE_REMEDY, Reconciliation, Recorded, listed, reconcile
from shoalwatch.core.analysis import Deployment, Part, Problem, RunSettings
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.results.layout import DERIVED, RECORD
from shoalwatch.results.record import Record


@dataclass(frozen=True, kw_only=True)
class Work:
    names: list[str]
    """Of all the run's deployments, as the record has them."""
    to_analyse: list[Deployment]
    excluded: set[str]
    """Those of `to_analyse` whose footage a person has left out."""
    outdated: set[str]
    """The earlier names whose pictures no longer hold."""
    blocked: dict[Path, Problem]
    seen_before: bool
    """Whether any of the footage was in the record already."""


def check_folder(folder: Path, inputs: list[Path]) -> None:
    """Refuse a folder in which we would write over something that is not ours."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Give a folder for the results.")
    ours = [folder.resolve() / name for name in DERIVED]
    for path in inputs:
        if any(Path(os.path.realpath(path)).is_relative_to(output) for output in ours):
            raise UsageError(f"The input {path} is where results would go. Choose another folder.")
    if not (folder / RECORD).exists() and (found := [path.name for path in ours if path.exists()]):
        raise UsageError(f"{folder} holds {found[0]} but no shoalwatch record. Choose another folder.")


def prepare_record(
    record: Record, given: list[Deployment], settings: RunSettings, config: AnalysisConfig, listener: Listener
) -> Work:
    """Rename, update and drop deployments, so that only the analysis is left. A refusal changes nothing."""
    earlier = record.settings if record.has_run else settings
    changes = _changes(earlier, settings)
    stored = [record.deployment(name) for name in (*record.statuses(), *record.excluded())]
    given, fuller = _with_fullest_copies(stored, given)
    recorded = _recorded(record, stored, fuller, stale=bool(changes))
    with_results = [old for old in recorded if old.counted]
    renaming = bool(earlier.species) and earlier.species_checksum != settings.species_checksum
    if with_results and not config.overwrite:
        _refuse_changes(earlier, changes, renaming)
    plan = reconcile(recorded, given, config.overwrite)
    at_risk = with_results if renaming else [old for old in plan.removed if old.counted]
    _guard_other_footage(at_risk, given, config, listener, "results" if changes or not renaming else "names")

    if changes and with_results:
        listener.say(
            f"Dropping the {len(with_results)} earlier result(s), made with {' and '.join(changes)}."
        )
    if recorded and not changes:
        settings = replace(settings, version=earlier.version, device=earlier.device)
    with record.transaction():
        record.update_settings(_with_earlier_measures(settings, earlier))
        for old, part in fuller.items():
            record.reviews.replace_fingerprint(old, part.fingerprint)
        renamed = _apply(record, plan, listener, quiet=bool(changes))
    to_analyse = [target for target in plan.targets if not target.reuses]
    all_outdated = earlier.species_checksum != settings.species_checksum
    return Work(
        names=[target.deployment.name for target in plan.targets],
        to_analyse=[target.deployment for target in to_analyse],
        excluded={
            target.deployment.name
            for target in to_analyse
            if target.replaces and all(old.excluded for old in target.replaces)
        },
        outdated={old.name for old in (recorded if all_outdated else plan.removed)} | renamed,
        blocked=plan.blocked,
        seen_before=any(target.reuses or target.replaces for target in plan.targets),
    )


def _with_fullest_copies(
    stored: list[Deployment], given: list[Deployment]
) -> tuple[list[Deployment], dict[str, Part]]:
    """The given deployments with any cut file replaced by its recorded whole one; and the reverse."""
    old_parts, new_parts = ([part for each in side for part in each.parts] for side in (stored, given))
    in_record = fuller_copies(new_parts, old_parts)
    given = [
        replace(each, parts=[in_record.get(part.fingerprint, part) for part in each.parts]) for each in given
    ]
    return given, fuller_copies(old_parts, new_parts)


def _recorded(
    record: Record, stored: list[Deployment], fuller: dict[str, Part], stale: bool
) -> list[Recorded]:
    """A file that was cut short is known from now on by its fuller copy."""
    damaged, excluded, recorded = record.damaged(), set(record.excluded()), []
    for deployment in stored:
        parts = [
            replace(fuller.get(part.fingerprint, part), frame_interval_s=part.frame_interval_s)
            for part in deployment.parts
        ]
        recorded.append(
            Recorded(
                deployment=replace(deployment, parts=parts),
                counted=frozenset(parts[row].fingerprint for row in record.sampled_parts(deployment.name)),
                damaged=deployment.name in damaged,
                excluded=deployment.name in excluded,
                stale=stale or parts != deployment.parts,
            )
        )
    return recorded


def _refuse_changes(earlier: RunSettings, changes: list[str], renaming: bool) -> None:
    if changes:
        raise UsageError(
            f"The results in this folder were made with {' and '.join(changes)}. {OVERWRITE_REMEDY}"
        )
    if renaming and earlier.species:
        raise UsageError(
            f"The fish here were named by {earlier.species.name} ({earlier.species.checksum[:8]}). "
            "Give that as --species, or add --overwrite to replace the names. The detections are kept."
        )


def _guard_other_footage(
    at_risk: list[Recorded], given: list[Deployment], config: AnalysisConfig, listener: Listener, what: str
) -> None:
    """What is dropped must be made again, which needs its footage."""
    files = {content for deployment in given for content in content_of(deployment)}
    if not (others := [old.name for old in at_risk if old.counted - files]):
        return
    if not (config.overwrite and config.discard_others):
        raise UsageError(
            f"This run would drop the {what} of {listed(others)}, whose footage it was not given. Give that "
            "footage too, choose another folder, or add --overwrite --discard-others to let them go."
        )
    listener.say(f"Dropping the {what} of {listed(others)}, whose footage was not given. Reviews are kept.")


def _apply(record: Record, plan: Reconciliation, listener: Listener, quiet: bool) -> set[str]:
    """Returns the earlier names of the deployments that were renamed."""
    reused = {target.reuses.name: target.deployment for target in plan.targets if target.reuses}
    names = {old: new.name for old, new in reused.items() if old != new.name}
    record.remove(old.name for old in plan.removed)
    record.rename(names)
    for deployment in reused.values():
        record.update_deployment(deployment)
    for target in plan.targets:
        if target.replaces and not quiet:
            earlier = listed([old.name for old in target.replaces])
            listener.say(f"Analysing {target.deployment.name} afresh, in place of {earlier}.")
    for message in *plan.messages, *(f"{old} is now called {new}." for old, new in names.items()):
        listener.say(message)
    if reused:
        listener.say(f"Reusing {len(reused)} finished deployment(s).")
    return set(names)


def _changes(old: RunSettings, new: RunSettings) -> list[str]:
    """In words, how the earlier settings differ in anything that the detections depend on."""
    comparisons = (
        (
            old.detector_checksum != new.detector_checksum,
            f"another detector, or an earlier release of it ({old.detector}, {old.detector_checksum[:8]})",
        ),
        (
            (old.behaviour and old.behaviour.checksum) != (new.behaviour and new.behaviour.checksum),
            f"--behaviour {old.behaviour.name}" if old.behaviour else "no --behaviour",
        ),
        (old.live, "`watch`"),
        (old.skim != new.skim, "--skim" if old.skim else "no --skim"),
        (
            old.fast_detector != new.fast_detector and not (old.skim or new.skim),
            "the help of `fast`" if old.fast_detector else "one detector on every frame, as with --thorough",
        ),
        (old.rate != new.rate, f"--rate {f'{old.rate:g}' if old.rate else 'all'}"),
        (old.min_score != new.min_score, f"--min-score {old.min_score:g}"),
    )
    return [words for differs, words in comparisons if differs]


def _with_earlier_measures(new: RunSettings, old: RunSettings) -> RunSettings:
    """Once a folder has been given a line, a scale or weights, it keeps them."""
    return replace(
        new,
        line=new.line or old.line,
        pixels_per_cm=new.pixels_per_cm or old.pixels_per_cm,
        relations=new.relations or old.relations,
    )
