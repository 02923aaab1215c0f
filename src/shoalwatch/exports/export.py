"""Write a results folder's counted fish in another format."""

import filecmp
import tempfile
from pathlib import Path

from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.exports.archives import write_checkem, write_darwin_core
from shoalwatch.exports.boxes import write_coco, write_mot, write_viame, write_yolo
from shoalwatch.exports.request import ExportRequest
from shoalwatch.formats.deployment_sheet import read_deployment_sheet
from shoalwatch.formats.media import portable
from shoalwatch.formats.species_list import read_species_list
from shoalwatch.results.record import open_results

WRITERS = {
    "coco": write_coco,
    "yolo": write_yolo,
    "viame": write_viame,
    "mot": write_mot,
    "checkem": write_checkem,
    "darwin-core": write_darwin_core,
}


def export(
    folder: str | Path,
    output: str | Path,
    *,
    format: str,
    deployments: str | Path | None = None,
    species_list: str | Path | None = None,
    overwrite: bool = False,
    listener: Listener = SILENT,
) -> list[Path]:
    """Export the counted detections, with any review applied. Returns the files that it wrote.

    Args:
        folder: A results folder.
        output: The folder to write into.
        format: "coco", "yolo", "viame", "mot", "checkem" or "darwin-core".
        deployments: A sheet with metadata that the analysis was not given.
        species_list: A sheet with each species' family and codes.
        overwrite: Replace files of the same names.
        listener: Hears of progress.

    Raises:
        ShoalwatchError: Metadata is missing, or an option or a folder is at fault.
    """
    if not (write := WRITERS.get(format.strip().lower())):
        raise UsageError(f"--format is {format}. Choose from {', '.join(WRITERS)}.")
    entries, target = read_deployment_sheet(Path(deployments)) if deployments else [], Path(output)
    species = read_species_list(Path(species_list)) if species_list else {}
    with open_results(Path(folder)) as record:
        by_stem = {portable(name).name.casefold(): name.casefold() for name in record.statuses()}
        names = ((entry.name or portable(entry.files[0]).stem).casefold() for entry in entries)
        metadata = {
            by_stem.get(name, name): entry.metadata for name, entry in zip(names, entries, strict=True)
        }
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".part-", dir=target) as scratch:
            write(
                ExportRequest(record, Path(folder).resolve().name, metadata, species, listener), Path(scratch)
            )
            moves = {
                path: target / path.relative_to(scratch)
                for path in sorted(Path(scratch).rglob("*"))
                if path.is_file()
            }
            for new, old in moves.items():
                if not overwrite and old.exists() and not filecmp.cmp(new, old, shallow=False):
                    raise UsageError(f"{old} exists, and differs. Choose another folder, or add --overwrite.")
            for new, old in moves.items():
                old.parent.mkdir(exist_ok=True)
                new.replace(old)
    return list(moves.values())
