"""What an export is made from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.listener import Listener
from shoalwatch.formats.species_list import Species
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.record import Record


@dataclass(frozen=True)
class ExportRequest:
    record: Record
    campaign: str
    metadata: dict[str, dict[str, str]]
    """More of it, by each deployment's name in lower case."""
    species: dict[str, Species]
    listener: Listener

    @property
    def credit(self) -> str:
        settings = self.record.settings
        models = [settings.detector, *([settings.species.name] if settings.species else [])]
        return f"shoalwatch {settings.version} ({', '.join(models)})"

    def analyses(self) -> Iterator[Analysis]:
        for name in self.record.statuses():
            analysis = load_reviewed(self.record, name)
            metadata = analysis.deployment.metadata | self.metadata.get(name.casefold(), {})
            yield replace(analysis, deployment=replace(analysis.deployment, metadata=metadata))
