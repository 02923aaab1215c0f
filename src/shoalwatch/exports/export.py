"""Write a results folder's counted fish in another format."""

from functools import partial
from pathlib import Path

from shoalwatch.core.analysis import Problem
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.exports.checkem import write_checkem
from shoalwatch.exports.coco import write_coco
from shoalwatch.exports.darwin_core import write_darwin_core
from shoalwatch.exports.eventmeasure import write_eventmeasure
from shoalwatch.exports.request import ExportRequest
from shoalwatch.exports.staging import write_staged
from shoalwatch.exports.tracks import write_mot, write_viame
from shoalwatch.exports.yolo import write_yolo
from shoalwatch.formats.dates import parse_timezone
from shoalwatch.formats.deployment_sheet import read_deployment_sheet
from shoalwatch.formats.sheet_meanings import Answers
from shoalwatch.formats.species_list import read_species_list
from shoalwatch.results.record import Record, open_results
from shoalwatch.results.uncounted import unfinished_deployments

WRITERS = {
    "coco": write_coco,
    "yolo": write_yolo,
    "viame": write_viame,
    "mot": write_mot,
    "checkem": write_checkem,
    "darwin-core": write_darwin_core,
    "eventmeasure": write_eventmeasure,
}


class ExportedFiles(list[Path]):
    """The files that an export wrote. `problems` names the deployments and files that it left out."""

    def __init__(self, files: list[Path], problems: list[Problem]) -> None:
        super().__init__(files)
        self.problems = problems


def export(
    folder: str | Path,
    output: str | Path,
    *,
    format: str,
    deployments: str | Path | None = None,
    columns: Answers = (),
    timezone: str | None = None,
    species_list: str | Path | None = None,
    overwrite: bool = False,
    listener: Listener = SILENT,
) -> ExportedFiles:
    """Export the counted detections, with any review applied. Returns the files that it wrote.

    Args:
        folder: A results folder.
        output: The folder to write into.
        format: "coco", "yolo", "viame", "mot", "checkem", "darwin-core" or "eventmeasure".
        deployments: A sheet with metadata that the analysis was not given.
        columns: What the sheet's unclear columns mean.
        timezone: The zone of times that have none, such as "Australia/Perth" or "+08:00".
        species_list: A sheet with each species' family and codes.
        overwrite: Replace files of the same names.
        listener: Hears of progress, and of what is left out.

    Raises:
        ShoalwatchError: No deployment has the metadata, or an option or a folder is at fault.
    """
    with open_results(Path(folder)) as record:
        return export_record(
            record,
            folder,
            output,
            format=format,
            deployments=deployments,
            columns=columns,
            timezone=timezone,
            species_list=species_list,
            overwrite=overwrite,
            listener=listener,
        )


def export_record(
    record: Record,
    folder: str | Path,
    output: str | Path,
    *,
    format: str,
    deployments: str | Path | None = None,
    columns: Answers = (),
    timezone: str | None = None,
    species_list: str | Path | None = None,
    overwrite: bool = False,
    listener: Listener = SILENT,
) -> ExportedFiles:
    """As `export`, for a caller that holds the folder's record open."""
    if not (write := WRITERS.get(format.strip().lower())):
        raise UsageError(f"--format is {format}. Choose from {', '.join(WRITERS)}.")
    sheet = read_deployment_sheet(Path(deployments), timezone, columns) if deployments else None
    for line in sheet.describe() if sheet else []:
        listener.say(line)
    request = ExportRequest(
        record=record,
        folder_name=Path(folder).resolve().name,
        entries=sheet.entries if sheet else [],
        timezone=parse_timezone(timezone) if timezone else None,
        species=record.reviews.species_list()
        | (read_species_list(Path(species_list)) if species_list else {}),
        listener=listener,
    )
    for problem in unfinished_deployments(record):
        request.leave_out(problem.deployment, problem.cause)
    tag = f"{format.strip().lower()}-{record.campaign_id[:8]}"
    return ExportedFiles(
        write_staged(partial(write, request), Path(output), overwrite, tag), request.problems
    )
