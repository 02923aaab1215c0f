"""The `plan` command, and how its result is printed."""

from typing import TYPE_CHECKING

import typer

import shoalwatch
from shoalwatch.cli.options import (
    Calibration,
    CameraClock,
    Columns,
    DateOrder,
    Duration,
    Inputs,
    Sheet,
    Start,
    TimeLapse,
    Timezone,
)
from shoalwatch.core.errors import InputError
from shoalwatch.formats.times import clock

if TYPE_CHECKING:
    from shoalwatch.analysis.plan import Plan, PlannedDeployment, PlannedFile

MAX_FILES_SHOWN = 20


def plan(
    inputs: Inputs,
    deployments: Sheet = None,
    columns: Columns = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    camera_clock: CameraClock = None,
    calibration: Calibration = None,
    start: Start = None,
    duration: Duration = None,
    time_lapse: TimeLapse = None,
) -> None:
    """Show how the files and the sheet are understood. It analyses nothing."""
    result = shoalwatch.plan(
        inputs,
        deployments=deployments,
        columns=columns,
        timezone=timezone,
        date_order=date_order,
        camera_clock=camera_clock,
        calibration=calibration,
        start=start,
        duration=duration,
        time_lapse=time_lapse,
    )
    print("\n\n".join("\n".join(section) for section in _sections(result)), flush=True)
    if result.questions:
        raise InputError("\n".join(f"{deployments}, {question}" for question in result.questions))
    if result.date_question:
        raise InputError(result.date_question)
    raise typer.Exit(3 if result.incomplete else 0)


def _sections(result: "Plan") -> list[list[str]]:
    sections = [result.notes] if result.notes else []
    if result.columns:
        width = max(len(column.title) for column in result.columns)
        readings = [f"  {column.title:{width}}  {column.description}" for column in result.columns]
        hint = '  To correct one, add --column "TITLE=meaning", such as start:min, file or metadata.'
        sections.append(["The sheet's columns were taken for:", *readings, hint])
    sections += map(_deployment_lines, result.deployments)
    if result.skipped:
        sections.append(["Passed over:", *(f"  {problem}" for problem in result.skipped)])
    if not result.questions:
        sections.append([f"{len(result.deployments)} deployment(s). Nothing was analysed."])
    return sections


def _deployment_lines(deployment: "PlannedDeployment") -> list[str]:
    lines = [f"Window: {_window(deployment.start_s, deployment.duration_s)}"]
    lines.append(f"Clock time: {deployment.clock}")
    lines += [f"Camera: {deployment.camera}"] * bool(deployment.camera)
    lines += _file_lines("File", deployment.files) + _file_lines("Right camera", deployment.right_files)
    if deployment.calibration:
        lines.append(f"Calibration: {deployment.calibration}")
    if deployment.metadata:
        lines.append(
            f"Metadata: {', '.join(f'{key} = {value}' for key, value in deployment.metadata.items())}"
        )
    lines += [f"Warning: {warning}" for warning in deployment.warnings]
    return [deployment.name, *(f"  {line}" for line in lines)]


def _window(start_s: float | None, duration_s: float | None) -> str:
    if start_s is None and duration_s:
        return f"{_length(duration_s)} from touchdown, or from the start if the footage shows none"
    if start_s is None:
        return "from touchdown to the haul, or all the footage if it shows neither"
    if duration_s:
        return f"{_time(start_s)} to {_time(start_s + duration_s)} ({_length(duration_s)})"
    return f"{_time(start_s)} to the {'haul, or the ' * bool(start_s)}end"


def _file_lines(title: str, files: list["PlannedFile"]) -> list[str]:
    lines = [
        f"{title}: {file.name}" + (f" ({_time(file.length_s)})" if file.length_s else "")
        for file in files[:MAX_FILES_SHOWN]
    ]
    more = len(files[MAX_FILES_SHOWN:])
    return lines + [f"... and {more} more files"] * bool(more)


def _time(time_s: float) -> str:
    return clock(time_s).removesuffix(".0")


def _length(time_s: float) -> str:
    return f"{time_s / 60:.4g} min" if time_s >= 60 else f"{time_s:.4g} s"
