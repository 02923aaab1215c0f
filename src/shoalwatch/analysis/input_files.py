"""Find the footage below the paths that the user gave, and group it into recordings and stereo pairs."""

import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from shoalwatch.analysis.pairing import Pair, find_pairs
from shoalwatch.core.analysis import Problem
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.files import printable
from shoalwatch.results.layout import is_generated
from shoalwatch.video.file_types import holds_video, unsupported_cause
from shoalwatch.video.folders import FolderScan, is_media, scan_folder
from shoalwatch.video.pieces import group_recordings

SIDE_FILES = ".lrv", ".thm"


@dataclass(frozen=True)
class InputFiles:
    names: dict[Path, PurePosixPath]
    """Each file once, with its path below the input. Namesakes also get the folders above it."""
    unreadable: dict[Path, Problem]
    """Files and folders that may hold footage, but cannot be read."""

    folders: list[Path]
    """Those that were given."""

    @cached_property
    def recordings(self) -> dict[str, list[Path]]:
        """Each one's files in order, under the name of the first. Where stems clash, the ending stays on.

        The left recording of a stereo pair is named after its drop instead, where the paths show that.
        """
        firsts = [self.names[files[0]] for files in self._grouped]
        stems = Counter(name.with_suffix("") for name in firsts)
        titles = [str(name if stems[name.with_suffix("")] > 1 else name.with_suffix("")) for name in firsts]
        drops = {pair.left[0]: self._drop_name(pair) for pair in self.pairs}
        uses = Counter([*titles, *drops.values()])
        return {
            drop if (drop := drops.get(files[0])) and uses[drop] == 1 else title: files
            for title, files in zip(titles, self._grouped, strict=True)
        }

    @property
    def pairs(self) -> list[Pair]:
        return self._paired[0]

    @property
    def unpaired(self) -> list[list[Path]]:
        """Recordings of a right camera that could be matched to none of the left ones beside them."""
        return self._paired[1]

    @cached_property
    def _grouped(self) -> list[list[Path]]:
        return group_recordings(self.names)

    @cached_property
    def _paired(self) -> tuple[list[Pair], list[list[Path]]]:
        return find_pairs(self._grouped)

    def _drop_name(self, pair: Pair) -> str:
        """The folder that holds both cameras, below the input, and then the rest of what they share."""
        shared = Path(os.path.commonpath([pair.left[0], pair.right[0]]))
        depth = len(pair.left[0].relative_to(shared).parts)
        above = self.names[pair.left[0]].parts[:-depth]
        if not above and not pair.label and shared in self.folders:
            return shared.name
        return "/".join(filter(None, [*above, pair.label * (above[-1:] != (pair.label,))]))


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
    return InputFiles(_distinct_names(depths), unreadable, [*map(absolute, inputs)])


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
