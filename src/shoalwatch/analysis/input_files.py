"""Find the footage below the paths that the user gave, and group its chapters into recordings."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from shoalwatch.core.analysis import Problem
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.files import printable
from shoalwatch.results.layout import is_generated
from shoalwatch.video.chapters import chapter_of, recording_of
from shoalwatch.video.file_types import holds_video, unsupported_cause
from shoalwatch.video.folders import FolderScan, is_media, scan_folder

SIDE_FILES = ".lrv", ".thm"


@dataclass(frozen=True)
class InputFiles:
    names: dict[Path, PurePosixPath]
    """Each file once, with its path below the input. Namesakes also get the folders above it."""
    unreadable: dict[Path, Problem]
    """Files and folders that may hold footage, but cannot be read."""

    def recordings(self) -> dict[str, list[Path]]:
        """Chapters in order, under the name of the first. Where stems clash, the ending stays on."""
        groups = defaultdict(list)
        for path in self.names:
            groups[recording_of(path)].append(path)
        ordered = [sorted(files, key=chapter_of) for files in groups.values()]
        firsts = [self.names[files[0]] for files in ordered]
        stems = Counter(name.with_suffix("") for name in firsts)
        titles = [str(name if stems[name.with_suffix("")] > 1 else name.with_suffix("")) for name in firsts]
        return dict(zip(titles, ordered, strict=True))


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 - unlike `resolve`, it leaves a link its own name


def find_input_files(inputs: list[Path]) -> InputFiles:
    depths: dict[Path, int] = {}
    unreadable, seen = {}, set()
    for given in inputs:
        if not os.path.lexists(given):
            raise UsageError(f"{given} does not exist.")
        root = absolute(given)
        scan = scan_folder(root, is_generated) if os.path.isdir(root) else _scan_file(root)  # noqa: PTH112
        for path in scan.media:
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                depths[path] = max(len(path.relative_to(root).parts), 1)
        for path, cause in scan.skipped:
            name = path.name if path == root else path.relative_to(root).as_posix()
            unreadable[path] = Problem("", printable(name), cause)
    if not depths:
        causes = "".join(f" {problem}." for problem in list(unreadable.values())[:5])
        raise InputError(f"Found no videos or images in {', '.join(map(str, inputs))}.{causes}")
    return InputFiles(_distinct_names(depths), unreadable)


def _scan_file(path: Path) -> FolderScan:
    """A file that is given by name is tried as footage, unless it is known not to be readable."""
    if path.suffix.lower() in SIDE_FILES or path.name.startswith("._"):
        return FolderScan([], [])
    if not os.path.exists(path):  # noqa: PTH110 - unlike Path's, it never raises
        return FolderScan([], [(path, "it is a link that leads nowhere")])
    cause = None if is_media(path) or holds_video(path) else unsupported_cause(path)
    return FolderScan([], [(path, cause)]) if cause else FolderScan([path], [])


def _distinct_names(depths: dict[Path, int]) -> dict[Path, PurePosixPath]:
    while True:
        names = {path: PurePosixPath(*path.parts[-depth:]) for path, depth in depths.items()}
        uses = Counter(names.values())
        if len(uses) == len(names):
            return names
        depths = {path: depth + (uses[names[path]] > 1) for path, depth in depths.items()}
