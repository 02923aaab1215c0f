"""What an export is made from, and what it had to leave out."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

from shoalwatch.core.analysis import Analysis, Deployment, Problem
from shoalwatch.core.listener import Listener
from shoalwatch.exports.metadata import updated
from shoalwatch.formats.deployment_sheet import SheetEntry
from shoalwatch.formats.media import best_matches, by_name, portable
from shoalwatch.formats.species_list import Species
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.record import Record


@dataclass(frozen=True)
class ExportRequest:
    record: Record
    folder_name: str
    entries: list[SheetEntry]
    """Of a sheet that was given to the export."""
    timezone: tzinfo | None
    species: dict[str, Species]
    listener: Listener
    problems: list[Problem] = field(default_factory=list)

    @property
    def credit(self) -> str:
        settings = self.record.settings
        models = [settings.detector, *([settings.species.name] if settings.species else [])]
        return f"shoalwatch {settings.version} ({', '.join(models)})"

    def analyses(self) -> Iterator[Analysis]:
        """The included deployments, with their reviews and the sheet's metadata."""
        for name in self.record.statuses():
            analysis = load_reviewed(self.record, name)
            metadata = updated(analysis.deployment.metadata, self.entry_for(analysis.deployment).metadata)
            yield replace(analysis, deployment=replace(analysis.deployment, metadata=metadata))

    def entry_for(self, deployment: Deployment) -> SheetEntry:
        """The entry with its name, or else the one whose name or file fits it and no other deployment."""
        return self._entries_by_deployment.get(deployment.name) or SheetEntry(deployment.name)

    @cached_property
    def _entries_by_deployment(self) -> dict[str, SheetEntry]:
        """Cards repeat their file names, so a row that fits two deployments, or the reverse, is not used."""
        names = [*self.record.statuses(), *self.record.excluded()]
        exact, holders = {name.casefold(): name for name in names}, defaultdict(set)
        for name in names:
            for path in Path(name), *(Path(part.name) for part in self.record.deployment(name).parts):
                holders[path].add(name)
        index, named, fitting = by_name(list(holders)), {}, defaultdict(list)
        for entry in self.entries:
            if name := exact.get(entry.name.casefold(), ""):
                named[name] = entry
                continue
            matches = (
                best_matches(written, index.get(portable(written).name.casefold(), []))
                for written in (*entry.files[:1], entry.name)
            )
            paths = next(filter(None, matches), list[Path]())
            fitting[tuple({name for path in paths for name in holders[path]})].append(entry)
        found = {fits[0]: rows[0] for fits, rows in fitting.items() if len(fits) == len(rows) == 1} | named
        used = {id(entry) for entry in found.values()}
        if unused := [entry.name or entry.files[0] for entry in self.entries if id(entry) not in used]:
            some = ", ".join(unused[:5]) + ", ..." * bool(unused[5:])
            self.listener.say(f"{len(unused)} row(s) of the sheet fit no single deployment: {some}.")
        return found

    def leave_out(self, deployment: str, cause: str, file: str = "") -> None:
        self.problems.append(problem := Problem(deployment, file, cause))
        self.listener.say(f"Left out {problem}")
