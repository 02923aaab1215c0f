"""Leave deployments out of a folder's tables and exports, and bring them back."""

from collections.abc import Iterable
from pathlib import Path

from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.publishing import Results, publish
from shoalwatch.results.record import open_results


def exclude(folder: str | Path, deployments: str | Iterable[str], *, listener: Listener = SILENT) -> Results:
    """Leave these deployments out of every table, the report and all exports.

    Nothing is deleted, and later runs leave them out too. `include` brings them back with their reviews.
    """
    return _set_excluded(Path(folder), deployments, True, listener)


def include(folder: str | Path, deployments: str | Iterable[str], *, listener: Listener = SILENT) -> Results:
    """Bring back deployments that were left out."""
    return _set_excluded(Path(folder), deployments, False, listener)


def _set_excluded(
    folder: Path, deployments: str | Iterable[str], excluded: bool, listener: Listener
) -> Results:
    names = [deployments] if isinstance(deployments, str) else list(deployments)
    with open_results(folder) as record:
        with record.transaction():
            for name in names:
                record.set_excluded(name, excluded)
            if not record.statuses():
                raise UsageError("That would leave every deployment out. Keep at least one.")
        remove_pictures(folder, record.excluded())
        return publish(record, folder, listener)
