"""From the paths that the user gave, and their sheet, to named deployments that share no footage."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path

from shoalwatch.analysis.cameras import SIDE, CameraFiles
from shoalwatch.analysis.clocks import with_clock_times
from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.identity import content_of, fuller_copies, identify, overlap
from shoalwatch.analysis.input_files import InputFiles, find_input_files
from shoalwatch.analysis.rigs import with_rigs
from shoalwatch.analysis.sheet_files import files_of_entries
from shoalwatch.analysis.short_windows import check_short_windows
from shoalwatch.analysis.sources.stills import is_stills
from shoalwatch.core.analysis import Deployment, Part, Problem, RequestedWindow
from shoalwatch.core.errors import UsageError
from shoalwatch.core.files import printable
from shoalwatch.formats.deployment_sheet import DeploymentSheet, SheetEntry, read_deployment_sheet
from shoalwatch.video.chapters import recording_of
from shoalwatch.video.pieces import missing_between
from shoalwatch.video.stills import is_still

SECOND_CAMERA = "it is of the right camera or another one, and the fish are counted in the left or first"
UNPAIRED = (
    "it seems to be of a right camera, but no left recording could be matched to it, so it is counted by "
    "itself. A sheet with the columns `left file` and `right file` can pair them"
)


@dataclass(frozen=True, kw_only=True)
class Discovery:
    deployments: list[Deployment]
    """The sheet's in its order, then one for each recording that it does not mention."""
    sheet: DeploymentSheet | None
    second_camera: set[str]
    """The fingerprints of the files of right and further cameras."""
    calibrations: dict[str, list[Path]]
    """By deployment: the files or the folder in which its rig was found."""
    warnings: dict[str, str]
    """By deployment."""
    date_question: str | None
    """Asked if the dates in the files' names can be read in two ways."""
    unread: dict[Path, Problem]
    """Inputs that are not counted, though they may have been meant to be."""
    copies: dict[Path, Problem]
    """Inputs that are not counted because their fish are counted in another."""

    @property
    def skipped(self) -> list[Problem]:
        return [*self.unread.values(), *self.copies.values()]

    def describe(self) -> list[str]:
        """What was assumed, in a few lines for the person who runs the analysis."""
        lines = self.sheet.describe() if self.sheet else []
        if pairs := sum(bool(each.right_parts) for each in self.deployments):
            lines.append(f"{pairs} stereo pair(s). Their fish are counted in the left camera.")
        lines += [f"{name}: {warning}." for name, warning in self.warnings.items()]
        return [*lines, self.date_question] if self.date_question else lines


def discover(inputs: list[Path], config: AnalysisConfig) -> Discovery:
    sheet = None
    if config.deployments:
        sheet = read_deployment_sheet(config.deployments, config.timezone, config.columns)
    files, entries = find_input_files(inputs), sheet.entries if sheet else []
    builder, taken, listed_rigs = _Builder(files, config), set[Path](), {}
    titles = {paths[0]: title for title, paths in files.recordings.items()}
    for entry, own in zip(entries, files_of_entries(entries, files), strict=True) if entries else []:
        name = entry.name or titles.get(own.counted[0], own.counted[0].stem)
        builder.add_listed(name, entry, own)
        taken.update(*own)
        listed_rigs[printable(name)] = entry.calibration
    partners = {left[0]: right for left, right, _ in files.pairs if taken.isdisjoint(left + right)}
    taken.update(chain(*partners.values()))
    rest = {title: [path for path in paths if path not in taken] for title, paths in files.recordings.items()}
    builder.add_unlisted({title: paths for title, paths in rest.items() if paths}, partners)
    for name, count in Counter(deployment.name for deployment in builder.deployments).items():
        if count > 1:
            raise UsageError(f"Two deployments would be called {name}. Give one another name in the sheet.")
    if sheet and config.deployments:
        check_short_windows(config.deployments, sheet, builder.deployments)
    deployments, calibrations, warnings = with_rigs(builder.deployments, listed_rigs, config)
    deployments, date_question = with_clock_times(
        deployments, timezone=config.timezone, date_order=config.date_order, camera_clock=config.camera_clock
    )
    warnings |= {titles[paths[0]]: UNPAIRED for paths in files.unpaired if paths[0] not in taken}
    return Discovery(
        deployments=deployments,
        sheet=sheet,
        second_camera=builder.second_camera,
        calibrations=calibrations,
        warnings=warnings,
        date_question=date_question,
        unread=builder.unread,
        copies=builder.copies,
    )


class _Builder:
    """Gathers deployments, and passes over footage that an earlier one holds."""

    def __init__(self, files: InputFiles, config: AnalysisConfig) -> None:
        self.deployments: list[Deployment] = []
        self.second_camera: set[str] = set()
        self.unread, self.copies = dict(files.unreadable), dict[Path, Problem]()
        self._config = config
        self._parts = {path: identify(path, printable(str(name))) for path, name in files.names.items()}
        fuller = fuller_copies(self._parts.values(), self._parts.values())
        self._fullest = {path: fuller.get(part.fingerprint, part) for path, part in self._parts.items()}
        """Each file itself or, if it was cut short, its whole copy."""
        self._holders = defaultdict[str, list[Deployment]](list)
        """By fingerprint."""

    def add_listed(self, name: str, entry: SheetEntry, files: CameraFiles) -> None:
        deployment = self._deployment(name, files.counted, entry.times)
        deployment = replace(deployment, metadata=entry.metadata, from_sheet=True)
        holders = (each for content in content_of(deployment) for each in self._holders[content])
        if other := next((each for each in holders if overlap(each, deployment)), None):
            self._refuse_overlap(deployment, other)
            return
        self._hold(deployment)
        guessed = not entry.right_files and not any(SIDE.search(str(path)) for path in files.right)
        self.deployments.append(self._with_other_cameras(deployment, files.right, files.others, guessed))

    def add_unlisted(self, recordings: dict[str, list[Path]], partners: dict[Path, list[Path]]) -> None:
        """Of two copies of a recording, the one with more of it is kept, and then the first.

        `partners` has the right camera's files, by the left camera's first.
        """
        sizes = {title: sum(self._parts[path].size for path in paths) for title, paths in recordings.items()}
        kept = {}
        for title in sorted(recordings, key=lambda title: -sizes[title]):
            paths = []
            for path in recordings[title]:
                content = self._fullest[path].fingerprint
                if holders := self._holders[content]:
                    self._note_copy(path, _part_with(content, holders[0]))
                else:
                    paths.append(path)
            right = partners.get(recordings[title][0], [])
            if paths:
                kept[title] = self._with_other_cameras(self._deployment(title, paths, {}), right, [])
                self._hold(kept[title])
            else:
                self.copies |= {path: Problem("", self._parts[path].name, SECOND_CAMERA) for path in right}
        self.deployments += (kept[title] for title in recordings if title in kept)

    def _with_other_cameras(
        self, deployment: Deployment, right: list[Path], others: list[Path], guessed: bool = False
    ) -> Deployment:
        """A right camera gets a note only if it was guessed, from numbers or times."""
        found = [[self._parts[path] for path in own if path in self._parts] for own in (right, others)]
        self.second_camera |= {part.fingerprint for part in chain(*found)} - set(content_of(deployment))
        for part in found[0][:1] * guessed + found[1]:
            self.copies[part.path] = Problem(deployment.name, part.name, SECOND_CAMERA)
        if not right or is_stills(deployment):
            return deployment
        return replace(deployment, right_parts=self._parts_of(right))

    def _deployment(self, name: str, paths: list[Path], times: dict[str, float]) -> Deployment:
        """The sheet's `times` come before the run's options."""
        config = self._config
        interval_s = times.get("interval", config.frame_interval_s)
        parts = [replace(part, frame_interval_s=interval_s) for part in self._parts_of(paths)]
        deployment = Deployment(printable(name), parts)
        if is_stills(deployment):
            if not all(is_still(part.path) for part in parts if part.fingerprint):
                raise UsageError(
                    f"Deployment {deployment.name} mixes videos and stills. Give each their own."
                )
            return deployment  # a window is a stretch of video
        start_s, duration_s = times.get("start", config.start_s), times.get("duration", config.duration_s)
        if "end" in times:
            duration_s = times["end"] - (start_s := start_s or 0)
        if duration_s is not None and duration_s <= 0:
            raise UsageError(f"In the sheet, {deployment.name} ends before the time that --start gives.")
        requested = RequestedWindow(start_s, duration_s)
        return replace(deployment, start_s=start_s or 0, duration_s=duration_s, requested=requested)

    def _parts_of(self, paths: list[Path]) -> list[Part]:
        """A missing file, or a piece missing from between others, gets a part too, to become a gap."""
        parts: list[Part] = []
        first_paths: dict[str, Path] = {}
        for earlier, path in pairwise([paths[0], *paths]):
            parts += map(_missing, missing_between(earlier, path))
            if not (part := self._fullest.get(path)):
                parts.append(_missing(path))
                continue
            first = first_paths.setdefault(part.fingerprint, path) if part.size else path
            if recording_of(first) == recording_of(path):
                parts.append(part)
                self._note_copy(path, part)
            else:
                self._note_copy(path, self._fullest[first])
        return parts

    def _hold(self, deployment: Deployment) -> None:
        for content in content_of(deployment):
            self._holders[content].append(deployment)

    def _note_copy(self, path: Path, counted: Part) -> None:
        """Unless it is itself the file that is counted."""
        if path != counted.path:
            cause = f"it is a copy of {counted.name}, which is counted"
            self.copies[path] = Problem("", self._parts[path].name, cause)

    def _refuse_overlap(self, deployment: Deployment, other: Deployment) -> None:
        content = next(each for each in content_of(deployment) if other in self._holders[each])
        part, original = _part_with(content, deployment), _part_with(content, other)
        if part.path == original.path:
            raise UsageError(
                f"In the sheet, {other.name} and {deployment.name} would both count {part.name}. Give them "
                "windows that do not overlap or, if they mean two files of that name, add the folders."
            )
        cause = (
            f"it is a copy of {original.name}, which is counted as {other.name}, so {deployment.name} is not"
        )
        self.unread[part.path] = Problem(deployment.name, part.name, cause)


def _missing(path: Path) -> Part:
    return Part(path, printable(path.name), "")


def _part_with(fingerprint: str, deployment: Deployment) -> Part:
    return next(part for part in deployment.parts if part.fingerprint == fingerprint)
