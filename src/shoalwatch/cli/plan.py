"""The `plan` command, and how its result is printed."""

from typing import TYPE_CHECKING

import typer

import shoalwatch
from shoalwatch.cli.options import Columns, Duration, Inputs, Sheet, Start, TimeLapse, Timezone
from shoalwatch.core.errors import InputError
from shoalwatch.formats.times import clock

if TYPE_CHECKING:
    from shoalwatch.analysis.plan import Plan, PlannedDeployment

MAX_FILES_SHOWN = 20


def plan(
    inputs: Inputs,
    deployments: Sheet = None,
    columns: Columns = None,
    timezone: Timezone = None,
    start: Start = "0",
    duration: Duration = None,
    time_lapse: TimeLapse = None,
) -> None:
    """Show how the files and the sheet are understood. It analyses nothing."""
    result = shoalwatch.plan(
        inputs,
        deployments=deployments,
        columns=columns,
        timezone=timezone,
        start=start,
        duration=duration,
        time_lapse=time_lapse,
    )
    print("\n\n".join("\n".join(section) for section in _sections(result)), flush=True)
    if result.questions:
        raise InputError("\n".join(f"{deployments}, {question}" for question in result.questions))
    raise typer.Exit(3 if result.incomplete else 0)


def _sections(result: "Plan") -> list[list[str]]:
    sections = []
    if result.columns:
        width = max(len(column.title) for column in result.columns)
        readings = [f"  {column.title:{width}}  {column.description}" for column in result.columns]
        hint = '  To correct one, add --column "TITLE=meaning", such as start:min, file or metadata.'
        sections.append([*result.notes, "The sheet's columns were taken for:", *readings, hint])
    sections += map(_deployment_lines, result.deployments)
    if result.skipped:
        sections.append(["Passed over:", *(f"  {problem}" for problem in result.skipped)])
    if not result.questions:
        sections.append([f"{len(result.deployments)} deployment(s). Nothing was analysed."])
    return sections


def _deployment_lines(deployment: "PlannedDeployment") -> list[str]:
    start_s, duration_s = deployment.start_s, deployment.duration_s
    end = f"{_time(start_s + duration_s)} ({_length(duration_s)})" if duration_s else "the end"
    lines = [f"Window: {_time(start_s)} to {end}"]
    for file in deployment.files[:MAX_FILES_SHOWN]:
        lines.append(f"File: {file.name}" + (f" ({_time(file.length_s)})" if file.length_s else ""))
    if more := len(deployment.files[MAX_FILES_SHOWN:]):
        lines.append(f"... and {more} more files")
    lines += [f"Right camera: {name}" for name in deployment.right_files]
    if deployment.metadata:
        lines.append(
            f"Metadata: {', '.join(f'{key} = {value}' for key, value in deployment.metadata.items())}"
        )
    lines += [f"Warning: {warning}" for warning in deployment.warnings]
    return [deployment.name, *(f"  {line}" for line in lines)]


def _time(time_s: float) -> str:
    return clock(time_s).removesuffix(".0")


def _length(time_s: float) -> str:
    return f"{time_s / 60:.4g} min" if time_s >= 60 else f"{time_s:.4g} s"
