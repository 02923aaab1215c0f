"""The deployments that a folder is to hold after a run, and the names that they get."""

from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from shoalwatch.analysis.recorded import Recorded
from shoalwatch.core.analysis import Deployment, Problem


@dataclass(kw_only=True)
class Target:
    deployment: Deployment
    reuses: Recorded | None = None
    """Whose results still hold for it. If there is none, it is to be analysed."""
    replaces: list[Recorded] = field(default_factory=list)

    @classmethod
    def succeeding(cls, old: Recorded, deployment: Deployment) -> "Target":
        """For the same footage and window."""
        if old.needs_analysis:
            return cls(deployment=deployment, replaces=[old])
        return cls(deployment=deployment, reuses=old)

    @property
    def earlier(self) -> list[Recorded]:
        return [self.reuses] if self.reuses else self.replaces

    @property
    def excluded(self) -> bool:
        return bool(self.earlier) and all(old.excluded for old in self.earlier)


@dataclass
class Reconciliation:
    targets: list[Target] = field(default_factory=list)
    removed: list[Recorded] = field(default_factory=list)
    blocked: dict[Path, Problem] = field(default_factory=dict)
    """Footage that could be counted only by counting some twice, or by losing earlier results."""
    messages: list[str] = field(default_factory=list)

    def earlier(self) -> set[Recorded]:
        """Those whose fate is decided."""
        return {old for target in self.targets for old in target.earlier} | set(self.removed)


def settle_names(recorded: list[Recorded], result: Reconciliation) -> None:
    """Other footage that already has a name keeps it, and the newcomer's gets a number.

    A deployment of which nothing could be read gives way, as to a repaired copy.
    """
    reused, succeeded = {target.reuses for target in result.targets}, result.earlier()
    wanted = {target.deployment.name for target in result.targets}
    taken, result.removed = set(), []
    for old in (old for old in recorded if old not in reused):
        if old in succeeded or old.stale or (old.damaged and not old.counted and old.name in wanted):
            result.removed.append(old)
        else:
            taken.add(old.name)

    def holds_its_name(target: Target) -> bool:
        return any(old.name == target.deployment.name for old in target.earlier)

    for target in sorted(result.targets, key=holds_its_name, reverse=True):
        name = target.deployment.name
        if name in taken:
            numbered = (f"{name}-{number}" for number in count(2))
            own = [old.name for old in target.earlier if old.name.startswith(name)]
            free = next(each for each in chain(own, numbered) if each not in taken and each not in wanted)
            target.deployment = replace(target.deployment, name=free)
            if free not in own:
                result.messages.append(f"Other footage is already called {name}, so this is called {free}.")
        taken.add(target.deployment.name)


def listed(names: list[str], limit: int = 10) -> str:
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
