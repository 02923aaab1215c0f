"""Match a run's deployments to those in its folder by their content, and decide what becomes of each."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import scipy

from shoalwatch.analysis.identity import content_of, content_of_all, has_window, overlap, shares_files
from shoalwatch.analysis.recorded import Recorded
from shoalwatch.analysis.targets import Reconciliation, Target, listed, settle_names
from shoalwatch.core.analysis import Deployment, Problem
from shoalwatch.core.errors import UsageError

OVERWRITE_REMEDY = "Choose another folder, or add --overwrite to replace them."

_Group = tuple[list[Recorded], list[Deployment]]


def reconcile(recorded: list[Recorded], given: list[Deployment], overwrite: bool) -> Reconciliation:
    """Afterwards no footage is in two deployments, and no two deployments have one name."""
    recorded, result = _without_reassigned_names(recorded, given), Reconciliation()
    by_footage, changed = defaultdict(list), []
    for old in sorted(recorded, key=lambda old: (not old.excluded, old.deployment.from_sheet)):
        by_footage[_footage(old.deployment)].append(old)
    for new in filter(content_of, given):
        if (same := by_footage.get(_footage(new))) and not _starts_otherwise(same[-1], new, overwrite):
            *repeats, old = by_footage.pop(_footage(new))  # earlier releases could count footage twice
            result.targets.append(Target.succeeding(old, _with_sheet_of(old.deployment, new)))
            result.removed += repeats
            result.messages += [
                f"{each.name} was the same footage as {old.name}, and has gone." for each in repeats
            ]
        else:
            changed.append(new)
    for olds, news in _groups([old for same in by_footage.values() for old in same], changed):
        _regroup(olds, news, overwrite, result)
    _add_absent(recorded, [new for new in given if not content_of(new)], result)
    if any(new.from_sheet for new in given):
        _drop_withdrawn_rows(recorded, result)
    order = {deployment.parts[0].path: position for position, deployment in enumerate(given)}
    result.targets.sort(key=lambda target: order.get(target.deployment.parts[0].path, len(order)))
    settle_names(recorded, result)
    return result


def _footage(deployment: Deployment) -> tuple:
    """All that its results depend on, besides the run's settings."""
    files = tuple((part.fingerprint, part.frame_interval_s) for part in deployment.parts)
    return files, deployment.start_s, deployment.duration_s


def _starts_otherwise(old: Recorded, new: Deployment, overwrite: bool) -> bool:
    """No start and a start of 0 differ only where there is a touchdown. A 0 holds until it is overwritten."""
    if new.requested.start_s == 0:
        return old.trimmed
    return overwrite and old.deployment.requested.start_s == 0


def _with_sheet_of(old: Deployment, new: Deployment) -> Deployment:
    """What a sheet said holds until a sheet says otherwise."""
    new = replace(new, metadata=new.metadata or old.metadata)
    return replace(new, name=old.name, from_sheet=True) if old.from_sheet and not new.from_sheet else new


def _without_reassigned_names(recorded: list[Recorded], given: list[Deployment]) -> list[Recorded]:
    """A corrected sheet may give a row other footage. What the row said then leaves the footage it had."""
    reassigned = {new.name for new in given if new.from_sheet and content_of(new)}
    unlisted = content_of_all(new for new in given if not new.from_sheet)
    return [
        replace(old, deployment=replace(old.deployment, from_sheet=False, metadata={}))
        if old.name in reassigned and set(content_of(old.deployment)) <= unlisted
        else old
        for old in recorded
    ]


def _add_absent(recorded: list[Recorded], absent: list[Deployment], result: Reconciliation) -> None:
    """The files of these are missing or empty. A row of the sheet may have been counted from another card."""
    taken, wanted = result.earlier(), {target.deployment.name for target in result.targets}
    by_name = {old.name: old for old in recorded if old not in taken}
    by_path = {
        old.deployment.parts[0].path: old for old in by_name.values() if not content_of(old.deployment)
    }
    for new in absent:
        missing = not any(part.fingerprint for part in new.parts)
        if missing and new.name in wanted:
            result.messages.append(f"The sheet's files for {new.name} were not found, so it keeps its own.")
        elif not (old := by_name.get(new.name) if missing else by_path.pop(new.parts[0].path, None)):
            result.targets.append(Target(deployment=new))
        elif old.stale or not content_of(old.deployment):
            result.targets.append(Target(deployment=new, replaces=[old]))
        elif old.finished:
            described = replace(old.deployment, metadata=new.metadata or old.deployment.metadata)
            result.targets.append(Target(deployment=described, reuses=old))


def _drop_withdrawn_rows(recorded: list[Recorded], result: Reconciliation) -> None:
    """A row for which no footage was ever found goes once the sheet no longer has it, as after a typing slip.

    If rows with footage are lacking too, this is another card's sheet and not a corrected one.
    """
    decided = result.earlier()
    lacking = [old for old in recorded if old.deployment.from_sheet and old not in decided]
    if lacking and not any(content_of(old.deployment) for old in lacking):
        result.removed += lacking
        result.messages.append(
            f"{listed([old.name for old in lacking])}: no longer in the sheet, so dropped."
        )


def _groups(olds: list[Recorded], news: list[Deployment]) -> list[_Group]:
    """Each new deployment, with all of either kind that shared footage links it to."""
    holders = defaultdict(list)
    for number, old in enumerate(olds):
        for content in content_of(old.deployment):
            holders[content].append(number)
    links = [
        (number, place)
        for place, new in enumerate(news, len(olds))
        for number in {number for content in content_of(new) for number in holders[content]}
        if not _is_another_drop(olds[number], new)
    ]
    size, ends = len(olds) + len(news), np.array(links, int).reshape(-1, 2).T
    graph = scipy.sparse.coo_array((np.ones(len(links)), tuple(ends)), shape=(size, size))
    labels = scipy.sparse.csgraph.connected_components(graph, directed=False)[1].tolist()
    groups = defaultdict[int, _Group](lambda: ([], []))
    for old, label in zip(olds, labels, strict=False):
        groups[label][0].append(old)
    for new, label in zip(news, labels[len(olds) :], strict=True):
        groups[label][1].append(new)
    return [group for group in groups.values() if group[1]]


def _is_another_drop(old: Recorded, new: Deployment) -> bool:
    """Only a sheet can say that one file holds two deployments."""
    both_listed = old.deployment.from_sheet and new.from_sheet
    return both_listed and old.name != new.name and not overlap(old.deployment, new, old.file_spans)


def _regroup(olds: list[Recorded], news: list[Deployment], overwrite: bool, result: Reconciliation) -> None:
    """These share footage, but differ in their files or their windows."""
    old_files, new_files = content_of_all(old.deployment for old in olds), content_of_all(news)
    listed_before = [old.name for old in olds if old.deployment.from_sheet]
    sheet_left_out = bool(listed_before) and not any(new.from_sheet for new in news)
    has_results = any(old.counted for old in olds)
    if not overwrite:
        only_part = has_results and new_files < old_files
        if only_part or (sheet_left_out and new_files == old_files and _asks_nothing_new(olds, news)):
            _keep(olds, news, result)
            return
        if not_given := [old for old in olds if old.counted - new_files]:
            _block(not_given[0], news, result)
            return
        _refuse_other_window(olds, news, sheet_left_out)
    if sheet_left_out and has_results:
        result.messages.append(f"{listed(listed_before)}: the sheet's grouping and window are dropped.")
    if len(olds) == len(news) == 1:
        news = [_with_sheet_of(olds[0].deployment, news[0])]
    for new in news:
        own = olds if len(news) == 1 else [old for old in olds if shares_files(old.deployment, new)]
        result.targets.append(Target(deployment=new, replaces=own))


def _asks_nothing_new(olds: list[Recorded], news: list[Deployment]) -> bool:
    known = {file for old in olds for file in _footage(old.deployment)[0]}
    return not any(has_window(new) or not known.issuperset(_footage(new)[0]) for new in news)


def _keep(olds: list[Recorded], news: list[Deployment], result: Reconciliation) -> None:
    """The given files all have their deployments already. They may have moved."""
    moved = {part.fingerprint: part.path for new in news for part in new.parts if part.fingerprint}
    metadata = {new.name: new.metadata for new in news if new.metadata}
    for old in olds:
        parts = [replace(part, path=moved.get(part.fingerprint, part.path)) for part in old.deployment.parts]
        deployment = replace(
            old.deployment, parts=parts, metadata=metadata.get(old.name, old.deployment.metadata)
        )
        if moved.keys() >= set(content_of(deployment)):
            result.targets.append(Target.succeeding(old, deployment))
        elif old.finished:
            result.targets.append(Target(deployment=deployment, reuses=old))
            result.messages.append(f"Only part of {old.name} was given, so its results stay as they are.")
    names = [old.name for old in olds]
    if others := [new.name for new in news if new.name not in names]:
        result.messages.append(f"{listed(others)}: counted in {listed(names)}, as before.")


def _block(old: Recorded, news: list[Deployment], result: Reconciliation) -> None:
    cause = (
        f"it was not analysed, as it shares footage with {old.name}, not all of whose files were given. "
        "Give all of them in one run"
    )
    result.blocked |= {new.parts[0].path: Problem(new.name, new.parts[0].name, cause) for new in news}


def _refuse_other_window(olds: list[Recorded], news: list[Deployment], sheet_left_out: bool) -> None:
    by_name = {new.name: new for new in news}
    for old, trimmed in ((each.deployment, each.trimmed) for each in olds if each.counted):
        if sheet_left_out and old.from_sheet:
            raise UsageError(
                f"The results for {old.name} in this folder were made with a sheet. Give it again as "
                "--deployments, or add --overwrite to replace them."
            )
        new = by_name.get(old.name, old)
        same = (old.start_s, old.end_s) == (new.start_s, new.end_s) and not (
            trimmed and new.requested.start_s == 0
        )
        if content_of(new) == content_of(old) and not same:
            start = "touchdown" if trimmed and not old.start_s else f"{old.start_s:g} s"
            length = (
                f"for {old.duration_s:g} s" if old.duration_s else f"to the {'haul' if trimmed else 'end'}"
            )
            raise UsageError(
                f"The results for {old.name} in this folder were made with another window "
                f"(from {start} {length}). {OVERWRITE_REMEDY}"
            )
