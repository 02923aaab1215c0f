"""What an export is made from, and what it had to leave out."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

from shoalwatch.core.analysis import Analysis, Deployment, Problem
from shoalwatch.core.listener import Listener
from shoalwatch.formats.deployment_sheet import SheetEntry
from shoalwatch.formats.media import best_matches, portable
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
            metadata = analysis.deployment.metadata | self.entry_for(analysis.deployment).metadata
            yield replace(analysis, deployment=replace(analysis.deployment, metadata=metadata))

    def entry_for(self, deployment: Deployment) -> SheetEntry:
        """The entry with its name, or else the one whose name or file fits it and no other deployment."""
        return self._entries_by_deployment.get(deployment.name) or SheetEntry(deployment.name)

    @cached_property
    def _entries_by_deployment(self) -> dict[str, SheetEntry]:
        names = {Path(name): name for name in self.record.statuses()}
        exact = {name.casefold(): name for name in names.values()}
        found = {}
        for entry in sorted(self.entries, key=lambda entry: entry.name.casefold() in exact):
            written = [entry.name, *(str(portable(file).with_suffix("")) for file in entry.files[:1])]
            fitting = (best_matches(text, list(names)) for text in written if text)
            name = exact.get(entry.name.casefold()) or next(
                (names[each[0]] for each in fitting if len(each) == 1), ""
            )
            found[name] = entry
        return found

    def leave_out(self, deployment: str, cause: str, file: str = "") -> None:
        self.problems.append(problem := Problem(deployment, file, cause))
        self.listener.say(f"Left out {problem}")
