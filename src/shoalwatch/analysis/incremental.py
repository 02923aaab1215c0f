"""Bring a folder's record into line with a new run: what it keeps, does again, or refuses."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.discovery import SECOND_CAMERA, Discovery
from shoalwatch.analysis.identity import content_of, content_of_all, fuller_copies
from shoalwatch.analysis.reconcile import OVERWRITE_REMEDY, reconcile
from shoalwatch.analysis.recorded import Recorded, read_recorded, with_fuller_copies, without_second_camera
from shoalwatch.analysis.remembered import with_remembered, with_remembered_settings
from shoalwatch.analysis.targets import Reconciliation, Target, listed
from shoalwatch.core.analysis import Deployment, Part, Problem, RunSettings
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.results.layout import DERIVED, RECORD
from shoalwatch.results.record import Record
from shoalwatch.results.uncounted import load_second_camera, save_second_camera


@dataclass(frozen=True, kw_only=True)
class Work:
    names: list[str]
    """Of all the run's deployments, as the record has them."""
    to_analyse: list[Target]
    outdated: set[str]
    """The earlier names whose pictures no longer hold."""
    blocked: dict[Path, Problem]
    second_camera: dict[Path, Problem]
    """Inputs that the sheet of an earlier run showed to be a stereo pair's second camera."""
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
    record: Record, discovery: Discovery, settings: RunSettings, config: AnalysisConfig, listener: Listener
) -> Work:
    """Rename, update and drop deployments, so that only the analysis is left. A refusal changes nothing."""
    earlier = record.settings if record.has_run else settings
    changes, recorded = _changes(earlier, settings), read_recorded(record)
    given = with_remembered(discovery.deployments, [old.deployment for old in recorded], config)
    listed_files = content_of_all(each for each in given if each.from_sheet)
    second_camera = (load_second_camera(record) | discovery.second_camera) - listed_files
    passed_over = [each for each in given if _is_among(each, second_camera)]
    given = [each for each in given if not _is_among(each, second_camera)]
    fuller = fuller_copies(_parts(old.deployment for old in recorded), _parts(given))
    recorded = [without_second_camera(with_fuller_copies(old, fuller), second_camera) for old in recorded]
    migrated = _migrated_and_given(record, recorded, given)
    stale = {old.name for old in recorded if changes and old.finished} | (
        migrated if config.overwrite else set()
    )
    recorded = [replace(old, stale=True) if old.name in stale else old for old in recorded]

    with_results = [old for old in recorded if old.counted]
    renaming = bool(earlier.species) and earlier.species_checksum != settings.species_checksum
    if with_results and not config.overwrite:
        _refuse_changes(earlier, changes, renaming)
    plan = reconcile(recorded, given, config.overwrite)
    losing = with_results if renaming else plan.removed
    at_risk = [old for old in losing if old.counted - second_camera]
    _guard_other_footage(at_risk, given, config, listener, "results" if changes or not renaming else "names")

    if changes and with_results:
        listener.say(
            f"Dropping the {len(with_results)} earlier result(s), made with {' and '.join(changes)}."
        )
    if migrated and not config.overwrite:
        listener.say(
            f"{len(migrated)} deployment(s) were counted by an earlier release, which took dark or frozen "
            "footage for zero fish. Add --overwrite to count them again; their reviews are kept."
        )
    if any(old.finished for old in recorded) and not changes:
        settings = replace(settings, version=earlier.version, device=earlier.device)
    with record.transaction():
        record.update_settings(with_remembered_settings(settings, earlier))
        for old, part in fuller.items():
            record.reviews.replace_fingerprint(old, part.fingerprint)
        _note_second_camera(record, recorded, second_camera, listener)
        renamed = _apply(record, plan, listener, quiet=bool(changes))
    all_outdated = earlier.species_checksum != settings.species_checksum
    return Work(
        names=[target.deployment.name for target in plan.targets],
        to_analyse=[target for target in plan.targets if not target.reuses],
        outdated={old.name for old in (recorded if all_outdated else plan.removed)} | renamed,
        blocked=plan.blocked,
        second_camera={part.path: Problem("", part.name, SECOND_CAMERA) for part in _parts(passed_over)},
        seen_before=bool(plan.earlier()),
    )


def _parts(deployments: Iterable[Deployment]) -> list[Part]:
    return [part for deployment in deployments for part in deployment.parts]


def _is_among(deployment: Deployment, files: set[str]) -> bool:
    return bool(own := content_of(deployment)) and files.issuperset(own)


def _migrated_and_given(record: Record, recorded: list[Recorded], given: list[Deployment]) -> set[str]:
    files, migrated = content_of_all(given), record.migrated()
    return {old.name for old in recorded if old.name in migrated and old.counted and old.counted <= files}


def _note_second_camera(
    record: Record, recorded: list[Recorded], second_camera: set[str], listener: Listener
) -> None:
    """One that was counted as a deployment of its own is left out, once, so that `include` holds."""
    newly_known = second_camera - load_second_camera(record)
    save_second_camera(record, second_camera)
    for old in (old for old in recorded if _is_among(old.deployment, newly_known)):
        record.set_excluded(old.name, True)
        listener.say(f"{old.name} is now left out: {SECOND_CAMERA}.")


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
    files = content_of_all(given)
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
        name = target.deployment.name
        if (earlier := [old.name for old in target.replaces if old.finished]) and not quiet:
            listener.say(f"Analysing {name} afresh, in place of {listed(earlier)}.")
        if (left_out := [old.name for old in target.replaces if old.excluded]) and not target.excluded:
            listener.say(f"{name} takes in the footage of {listed(left_out)}, which was left out.")
    if left_out := [target.deployment.name for target in plan.targets if target.excluded]:
        listener.say(f"Still left out, until you use `include`: {listed(left_out)}.")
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
