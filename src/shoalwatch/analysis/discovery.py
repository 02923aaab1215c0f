"""From the paths that the user gave, and their sheet, to named deployments that share no footage."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from shoalwatch.analysis.cameras import CameraFiles
from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.identity import content_of, fuller_copies, identify, overlap
from shoalwatch.analysis.input_files import InputFiles, find_input_files
from shoalwatch.analysis.sheet_files import files_of_entries
from shoalwatch.analysis.short_windows import check_short_windows
from shoalwatch.analysis.sources.stills import is_stills
from shoalwatch.core.analysis import Deployment, Part, Problem
from shoalwatch.core.errors import UsageError
from shoalwatch.core.files import printable
from shoalwatch.formats.deployment_sheet import DeploymentSheet, SheetEntry, read_deployment_sheet
from shoalwatch.video.chapters import chapters_between, recording_of
from shoalwatch.video.stills import is_still

SECOND_CAMERA = "it is of the right camera or another one, and the fish are counted in the left or first"


@dataclass(frozen=True, kw_only=True)
class Discovery:
    deployments: list[Deployment]
    """The sheet's in its order, then one for each recording that it does not mention."""
    sheet: DeploymentSheet | None
    right_files: dict[str, list[str]]
    """By deployment: the names of its second camera's files."""
    second_camera: set[str]
    """The fingerprints of those files."""
    unread: dict[Path, Problem]
    """Inputs that are not counted, though they may have been meant to be."""
    copies: dict[Path, Problem]
    """Inputs that are not counted because their fish are counted in another."""

    @property
    def skipped(self) -> list[Problem]:
        return [*self.unread.values(), *self.copies.values()]


def discover(inputs: list[Path], config: AnalysisConfig) -> Discovery:
    sheet = None
    if config.deployments:
        sheet = read_deployment_sheet(config.deployments, config.timezone, config.columns)
    files, entries = find_input_files(inputs), sheet.entries if sheet else []
    builder, recordings = _Builder(files, config), files.recordings()
    titles, taken = {paths[0]: title for title, paths in recordings.items()}, set[Path]()
    for entry, own in zip(entries, files_of_entries(entries, files), strict=True):
        builder.add_listed(entry.name or titles.get(own.counted[0], own.counted[0].stem), entry, own)
        taken.update(*own)
    unlisted = {title: [path for path in paths if path not in taken] for title, paths in recordings.items()}
    builder.add_unlisted({title: paths for title, paths in unlisted.items() if paths})
    for name, count in Counter(deployment.name for deployment in builder.deployments).items():
        if count > 1:
            raise UsageError(f"Two deployments would be called {name}. Give one another name in the sheet.")
    if sheet and config.deployments:
        check_short_windows(config.deployments, sheet, builder.deployments)
    return Discovery(
        deployments=builder.deployments,
        sheet=sheet,
        right_files={name: [part.name for part in own] for name, own in builder.right_files.items()},
        second_camera={part.fingerprint for own in builder.right_files.values() for part in own},
        unread=builder.unread,
        copies=builder.copies,
    )


class _Builder:
    """Gathers deployments, and passes over footage that an earlier one holds."""

    def __init__(self, files: InputFiles, config: AnalysisConfig) -> None:
        self.deployments: list[Deployment] = []
        self.right_files: dict[str, list[Part]] = {}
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
        self.deployments.append(deployment)
        for part in (self._parts[path] for path in files.others if path in self._parts):
            self.right_files.setdefault(deployment.name, []).append(part)
            self.copies[part.path] = Problem(deployment.name, part.name, SECOND_CAMERA)

    def add_unlisted(self, recordings: dict[str, list[Path]]) -> None:
        """Of two copies of a recording, the one with more of it is kept, and then the first."""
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
            if paths:
                kept[title] = self._deployment(title, paths, {})
                self._hold(kept[title])
        self.deployments += (kept[title] for title in recordings if title in kept)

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
        start_s = times.get("start", config.start_s) or 0
        duration_s = times["end"] - start_s if "end" in times else times.get("duration", config.duration_s)
        if duration_s is not None and duration_s <= 0:
            raise UsageError(f"In the sheet, {deployment.name} ends before the time that --start gives.")
        return replace(deployment, start_s=start_s, duration_s=duration_s)

    def _parts_of(self, paths: list[Path]) -> list[Part]:
        """A missing file, or a chapter missing from between others, gets a part too, to become a gap."""
        parts: list[Part] = []
        first_paths: dict[str, Path] = {}
        for earlier, path in pairwise([paths[0], *paths]):
            parts += map(_missing, chapters_between(earlier, path))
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
