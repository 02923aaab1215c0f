"""How the files and the sheet are understood, before anything is analysed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig, as_paths
from shoalwatch.analysis.discovery import Discovery, discover
from shoalwatch.analysis.sources.stills import is_stills
from shoalwatch.analysis.sources.video import declared_length
from shoalwatch.core.analysis import Deployment, Problem
from shoalwatch.formats.sheet_meanings import ColumnReading, Question, SheetQuestionError
from shoalwatch.formats.times import clock


@dataclass(frozen=True, kw_only=True)
class PlannedFile:
    name: str
    path: str
    found: bool
    length_s: float | None
    """As its header gives it. None for a still, and for a video that gives none or cannot be opened."""


@dataclass(frozen=True, kw_only=True)
class PlannedDeployment:
    name: str
    files: list[PlannedFile]
    right_files: list[str]
    """The second camera of a stereo pair, in which fish are not counted."""
    start_s: float
    duration_s: float | None
    """None is to the end of the footage."""
    footage_s: float | None
    """None unless every file's length is known."""
    metadata: dict[str, str]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Plan:
    deployments: list[PlannedDeployment] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    """The inputs that would be passed over, and why."""
    columns: list[ColumnReading] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    """While any is open there are no deployments, and `analyse` would stop."""
    notes: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    """The deployments whose files are missing, and the inputs that cannot be read."""


def plan(
    inputs: str | Path | Iterable[str | Path],
    *,
    deployments: str | Path | None = None,
    columns: Mapping[str, str] | Sequence[str] | None = None,
    timezone: str | None = None,
    start: float | str = 0,
    duration: float | str | None = None,
    time_lapse: float | str | None = None,
) -> Plan:
    """Find the deployments, files and windows that `analyse` would use with these options.

    Nothing is analysed or written. A column that is in doubt raises nothing: it is in the plan's `questions`.

    Raises:
        ShoalwatchError: An option, an input or a row of the sheet is at fault.
    """
    config = AnalysisConfig.parse(
        deployments=deployments,
        columns=columns,
        timezone=timezone,
        start=start,
        duration=duration,
        time_lapse=time_lapse,
    )
    try:
        discovery = discover(as_paths(inputs), config)
    except SheetQuestionError as error:
        return Plan(columns=error.columns, questions=error.questions)
    planned = [_planned(deployment, discovery) for deployment in discovery.deployments]
    lacking = [each.name for each in planned if not all(file.found for file in each.files)]
    return Plan(
        deployments=planned,
        skipped=discovery.skipped,
        columns=discovery.sheet.columns if discovery.sheet else [],
        notes=discovery.sheet.notes if discovery.sheet else [],
        incomplete=lacking + [problem.file for problem in discovery.unread.values()],
    )


def _planned(deployment: Deployment, discovery: Discovery) -> PlannedDeployment:
    is_video = not is_stills(deployment)
    files = [
        PlannedFile(
            name=part.name,
            path=str(part.path),
            found=bool(part.fingerprint),
            length_s=declared_length(part) if is_video else None,
        )
        for part in deployment.parts
    ]
    lengths_s = [file.length_s for file in files if file.length_s is not None]
    footage_s = sum(lengths_s) if len(lengths_s) == len(files) else None
    warnings = [
        f"{file.name} gives no length, and may be damaged" if file.found else f"{file.name} was not found"
        for file in files
        if not file.found or (is_video and file.length_s is None)
    ]
    if footage_s is not None and footage_s <= deployment.start_s:
        warnings.append(f"the footage ends at {clock(footage_s)}, before the window opens")
    elif footage_s is not None and deployment.duration_s and footage_s < deployment.end_s - 1:
        warnings.append(f"the footage ends at {clock(footage_s)}, before the window closes")
    if discovery.sheet and not deployment.from_sheet:
        warnings.append("the sheet does not list it")
    return PlannedDeployment(
        name=deployment.name,
        files=files,
        right_files=discovery.right_files.get(deployment.name, []),
        start_s=deployment.start_s,
        duration_s=deployment.duration_s,
        footage_s=footage_s,
        metadata=deployment.metadata,
        warnings=warnings,
    )
