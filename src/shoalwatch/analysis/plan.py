"""How the files and the sheet are understood, before anything is analysed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig, as_paths
from shoalwatch.analysis.discovery import Discovery, discover
from shoalwatch.analysis.sources.stills import is_stills
from shoalwatch.analysis.sources.video import declared_length
from shoalwatch.core.analysis import Deployment, FileSpan, Part, Problem
from shoalwatch.formats.sheet_meanings import ColumnReading, Question, SheetQuestionError
from shoalwatch.formats.times import clock
from shoalwatch.measures.timeline import Timeline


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
    right_files: list[PlannedFile]
    """The second camera of a stereo pair, in which fish are not counted."""
    calibration: str
    """Where the pair's rig was found. Empty if it has none."""
    grouping: str
    """In words, how its files came together. Empty for a single file."""
    start_s: float | None
    """None is from touchdown, which is found when it is analysed."""
    duration_s: float | None
    """None is to the haul, or to the end of the footage."""
    start_time: str
    """When the footage begins, in ISO 8601. Empty if that is not known."""
    time_source: str
    """Where that was found: "sheet", "name", "metadata" or "exif"."""
    clock: str
    """These two in words."""
    camera: str
    """Whose clips share a counting line and a run of passage. Empty if there is only one."""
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
    date_question: str | None = None
    """Asked if the dates in the files' names can be read in two ways. `date_order` answers it."""
    notes: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    """The deployments whose files are missing, and the inputs that cannot be read."""


def plan(
    inputs: str | Path | Iterable[str | Path],
    *,
    deployments: str | Path | None = None,
    columns: Mapping[str, str] | Sequence[str] | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    camera_clock: str | None = None,
    calibration: str | Path | Iterable[str | Path] | None = None,
    start: float | str | None = None,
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
        date_order=date_order,
        camera_clock=camera_clock,
        calibration=calibration,
        start=start,
        duration=duration,
        time_lapse=time_lapse,
    )
    try:
        discovery = discover(as_paths(inputs), config)
    except SheetQuestionError as error:
        return Plan(columns=error.columns, questions=error.questions)
    timeline = Timeline(((each, _spans(each)) for each in discovery.deployments), config.timezone)
    planned = [_planned(deployment, discovery, timeline) for deployment in discovery.deployments]
    lacking = [each.name for each in planned if not all(file.found for file in each.files)]
    return Plan(
        deployments=planned,
        skipped=discovery.skipped,
        columns=discovery.sheet.columns if discovery.sheet else [],
        date_question=discovery.date_question,
        notes=[*(discovery.sheet.notes if discovery.sheet else []), *map(str, timeline.problems)],
        incomplete=lacking + [problem.file for problem in discovery.unread.values()],
    )


def _files(parts: list[Part], is_video: bool) -> list[PlannedFile]:
    return [
        PlannedFile(
            name=part.name,
            path=str(part.path),
            found=bool(part.fingerprint),
            length_s=declared_length(part) if is_video else None,
        )
        for part in parts
    ]


def _spans(deployment: Deployment) -> list[FileSpan]:
    lengths_s = [file.length_s or 0 for file in _files(deployment.parts, not is_stills(deployment))]
    starts_s = accumulate(lengths_s, initial=0.0)
    return [FileSpan(part, *span) for part, span in enumerate(zip(starts_s, lengths_s, strict=False))]


def _grouping(deployment: Deployment) -> str:
    if deployment.from_sheet:
        return "as the sheet lists them"
    joined = ["pieces of one recording"] * (len(deployment.parts) > 1)
    return ", ".join(joined + ["paired as left and right by their names"] * bool(deployment.right_parts))


def _planned(deployment: Deployment, discovery: Discovery, timeline: Timeline) -> PlannedDeployment:
    name, is_video = deployment.name, not is_stills(deployment)
    files, right_files = _files(deployment.parts, is_video), _files(deployment.right_parts, is_video)
    lengths_s = [file.length_s for file in files if file.length_s is not None]
    footage_s = sum(lengths_s) if len(lengths_s) == len(files) else None
    warnings = [
        f"{file.name} gives no length, and may be damaged" if file.found else f"{file.name} was not found"
        for file in files + right_files
        if not file.found or (is_video and file.length_s is None)
    ]
    if footage_s is not None and footage_s <= deployment.start_s:
        warnings.append(f"the footage ends at {clock(footage_s)}, before the window opens")
    elif footage_s is not None and deployment.duration_s and footage_s < deployment.end_s - 1:
        warnings.append(f"the footage ends at {clock(footage_s)}, before the window closes")
    if discovery.sheet and not deployment.from_sheet:
        warnings.append("the sheet does not list it")
    warnings += filter(None, [discovery.warnings.get(name)])
    start_time, is_searched = timeline.start(name), is_video and not deployment.parts[0].frame_interval_s
    return PlannedDeployment(
        name=name,
        files=files,
        right_files=right_files,
        calibration=" and ".join(map(str, discovery.calibrations.get(name, []))),
        grouping=_grouping(deployment),
        start_time=start_time.isoformat() if start_time else "",
        time_source=timeline.source(name) or "",
        camera=timeline.camera(name),
        clock=timeline.describe(name),
        start_s=deployment.requested.start_s if is_searched else deployment.start_s,
        duration_s=deployment.duration_s,
        footage_s=footage_s,
        metadata=deployment.metadata,
        warnings=warnings,
    )
