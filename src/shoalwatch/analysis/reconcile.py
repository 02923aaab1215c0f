"""Match a run's deployments to those in its folder by their content, and decide what becomes of each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from shoalwatch.analysis.identity import content_of, has_window, overlap
from shoalwatch.core.analysis import Deployment, Problem
from shoalwatch.core.errors import UsageError

OVERWRITE_REMEDY = "Choose another folder, or add --overwrite to replace them."


@dataclass(frozen=True, eq=False, kw_only=True)
class Recorded:
    """A deployment in the record."""

    deployment: Deployment
    counted: frozenset[str]
    """The fingerprints of the files from which any frame was analysed."""
    damaged: bool
    excluded: bool
    stale: bool
    """Its results were made with other settings, or from files of which fuller copies have come."""

    @property
    def name(self) -> str:
        return self.deployment.name


@dataclass(kw_only=True)
class Target:
    """A deployment that the folder is to hold."""

    deployment: Deployment
    reuses: Recorded | None = None
    """Whose results still hold for it. If there is none, it is to be analysed."""
    replaces: list[Recorded] = field(default_factory=list)


@dataclass
class Reconciliation:
    targets: list[Target] = field(default_factory=list)
    removed: list[Recorded] = field(default_factory=list)
    blocked: dict[Path, Problem] = field(default_factory=dict)
    """Footage that could be counted only by counting some twice, or by losing earlier results."""
    messages: list[str] = field(default_factory=list)


def reconcile(recorded: list[Recorded], given: list[Deployment], overwrite: bool) -> Reconciliation:
    """Afterwards no footage is in two deployments, and no two deployments have one name."""
    result, unmatched = Reconciliation(), dict.fromkeys(recorded)
    by_name, by_footage = (
        {old.name: old for old in recorded},
        {_footage(old.deployment): old for old in recorded},
    )
    changed = []
    for new in given:
        if not content_of(new):
            if (old := by_name.get(new.name)) and old.counted:  # in the sheet, but on another card
                result.targets += [] if old.stale else [_described(old, new)]
            else:
                result.targets.append(Target(deployment=new))
        elif (old := by_footage.get(_footage(new))) in unmatched and old:
            del unmatched[old]
            result.targets.append(_same_footage(old, new))
        else:
            changed.append(new)
    for olds, news in _overlapping_groups(list(unmatched), changed):
        _regroup(olds, news, overwrite, result)
    order = {deployment.parts[0].path: position for position, deployment in enumerate(given)}
    result.targets.sort(key=lambda target: order.get(target.deployment.parts[0].path, len(order)))
    _settle_names(recorded, result)
    return result


def _footage(deployment: Deployment) -> tuple:
    """All that its results depend on, besides the run's settings."""
    files = tuple((part.fingerprint, part.frame_interval_s) for part in deployment.parts)
    return files, deployment.start_s, deployment.duration_s


def _described(old: Recorded, new: Deployment) -> Target:
    return Target(
        deployment=replace(old.deployment, metadata=new.metadata or old.deployment.metadata), reuses=old
    )


def _same_footage(old: Recorded, new: Deployment) -> Target:
    new = _with_sheet_of(old.deployment, new)
    if old.stale or (old.damaged and not old.excluded):
        return Target(deployment=new, replaces=[old])
    return Target(deployment=new, reuses=old)


def _with_sheet_of(old: Deployment, new: Deployment) -> Deployment:
    """What a sheet said holds until a sheet says otherwise."""
    new = replace(new, metadata=new.metadata or old.metadata)
    return replace(new, name=old.name, from_sheet=True) if old.from_sheet and not new.from_sheet else new


def _overlapping_groups(
    olds: list[Recorded], news: list[Deployment]
) -> Iterator[tuple[list[Recorded], list[Deployment]]]:
    """Each new deployment, with all of either kind that are linked to it by shared footage."""
    olds_by_file, news_by_file = defaultdict(list), defaultdict(list)
    for old in olds:
        for content in content_of(old.deployment):
            olds_by_file[content].append(old)
    for new in news:
        for content in content_of(new):
            news_by_file[content].append(new)

    def linked(old: Recorded, new: Deployment) -> bool:
        return (
            old.name == new.name or overlap(old.deployment, new) or not _is_another_drop(old.deployment, new)
        )

    done = set[str]()
    for start in (new for new in news if new.name not in done):
        group_olds, group_news = dict[Recorded, None](), [start]
        done.add(start.name)
        for new in group_news:
            sharing = dict.fromkeys(old for content in content_of(new) for old in olds_by_file[content])
            for old in (old for old in sharing if old not in group_olds and linked(old, new)):
                group_olds[old] = None
                for other in (
                    each for content in content_of(old.deployment) for each in news_by_file[content]
                ):
                    if other.name not in done and linked(old, other):
                        done.add(other.name)
                        group_news.append(other)
        yield list(group_olds), group_news


def _is_another_drop(old: Deployment, new: Deployment) -> bool:
    """Only a sheet can say that one file holds two deployments."""
    return old.from_sheet and new.from_sheet


def _regroup(olds: list[Recorded], news: list[Deployment], overwrite: bool, result: Reconciliation) -> None:
    """These share footage, but differ in their files or their windows."""
    old_files = {content for old in olds for content in content_of(old.deployment)}
    new_files = {content for new in news for content in content_of(new)}
    not_given = [old for old in olds if old.counted - new_files]
    sheet_left_out = any(old.deployment.from_sheet for old in olds) and not any(
        new.from_sheet for new in news
    )
    if not overwrite and any(old.counted for old in olds):
        asks_nothing_new = sheet_left_out and not any(map(has_window, news))
        if new_files <= old_files and (new_files != old_files or asks_nothing_new):
            _keep(olds, news, result)
            return
        if not_given:
            _block(not_given[0], news, result)
            return
        _refuse_other_window(olds, news, sheet_left_out)
    if len(olds) == len(news) == 1:
        news = [_with_sheet_of(olds[0].deployment, news[0])]
    result.targets += [Target(deployment=new, replaces=olds) for new in news]


def _keep(olds: list[Recorded], news: list[Deployment], result: Reconciliation) -> None:
    """The given files are all counted already. They may have moved."""
    moved = {part.fingerprint: part.path for new in news for part in new.parts if part.fingerprint}
    metadata = {new.name: new.metadata for new in news if new.metadata}
    for old in olds:
        parts = [replace(part, path=moved.get(part.fingerprint, part.path)) for part in old.deployment.parts]
        deployment = replace(
            old.deployment, parts=parts, metadata=metadata.get(old.name, old.deployment.metadata)
        )
        redo = old.stale and all(part.fingerprint in moved for part in parts if part.fingerprint)
        result.targets.append(
            Target(deployment=deployment, replaces=[old])
            if redo
            else Target(deployment=deployment, reuses=old)
        )
    if others := [new.name for new in news if new.name not in {old.name for old in olds}]:
        result.messages.append(f"{listed(others)}: already counted, in {listed([old.name for old in olds])}.")


def _block(old: Recorded, news: list[Deployment], result: Reconciliation) -> None:
    cause = (
        f"it was not analysed, as it shares footage with {old.name}, not all of whose files were given. "
        "Give all of them in one run"
    )
    result.blocked |= {new.parts[0].path: Problem(new.name, new.parts[0].name, cause) for new in news}


def _refuse_other_window(olds: list[Recorded], news: list[Deployment], sheet_left_out: bool) -> None:
    by_name = {new.name: new for new in news}
    for old in (each.deployment for each in olds if each.counted):
        if sheet_left_out and old.from_sheet:
            raise UsageError(
                f"The results for {old.name} in this folder were made with a sheet. Give it again as "
                "--deployments, or add --overwrite to replace them."
            )
        new = by_name.get(old.name)
        if (
            new
            and content_of(new) == content_of(old)
            and (old.start_s, old.end_s) != (new.start_s, new.end_s)
        ):
            length = f"for {old.duration_s:g} s" if old.duration_s else "to the end"
            raise UsageError(
                f"The results for {old.name} in this folder were made with another window "
                f"(from {old.start_s:g} s {length}). {OVERWRITE_REMEDY}"
            )


def _settle_names(recorded: list[Recorded], result: Reconciliation) -> None:
    """Other footage that already has a name keeps it, and the newcomer's gets a number."""
    reused = {target.reuses for target in result.targets}
    replaced = {old for target in result.targets for old in target.replaces}
    wanted = {target.deployment.name for target in result.targets}
    failed = {old for old in recorded if old.damaged and not old.counted and old.name in wanted}
    result.removed = [
        old for old in recorded if old not in reused and (old.stale or old in replaced or old in failed)
    ]
    taken = {old.name for old in recorded if old not in reused} - {old.name for old in result.removed}

    def holds_its_name(target: Target) -> bool:
        return any(old and old.name == target.deployment.name for old in (target.reuses, *target.replaces))

    for target in sorted(result.targets, key=holds_its_name, reverse=True):
        name = target.deployment.name
        if name in taken:
            numbered = (f"{name}-{number}" for number in count(2))
            own = [old.name for old in (target.reuses, *target.replaces) if old and old.name.startswith(name)]
            free = next(each for each in chain(own, numbered) if each not in taken and each not in wanted)
            target.deployment = replace(target.deployment, name=free)
            if free not in own:
                result.messages.append(f"Other footage is already called {name}, so this is called {free}.")
        taken.add(target.deployment.name)


def listed(names: list[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
