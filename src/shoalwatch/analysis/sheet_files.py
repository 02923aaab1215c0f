"""Find the input files that each row of a deployment sheet means."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from shoalwatch.analysis.input_files import InputFiles
from shoalwatch.core.errors import UsageError
from shoalwatch.formats.deployment_sheet import SheetEntry
from shoalwatch.formats.media import best_matches, by_name, portable
from shoalwatch.video.chapters import chapter_of, recording_of

_SIDE = re.compile(r"left|right|(?<![a-z])(?:cam)?(?P<letter>[lr])(?:cam|h)?(?![a-z])")


class EntryFiles(NamedTuple):
    counted: list[Path]
    """One that is not among the inputs stays in, to be reported."""
    right: list[Path]
    """The second camera of a stereo pair. It shows the same fish, so they are not counted in it."""


def files_of_entries(entries: list[SheetEntry], inputs: InputFiles) -> list[EntryFiles]:
    recordings = list(inputs.recordings().values())
    index = _FileIndex(inputs, [path for files in recordings for path in files])
    listed = [
        EntryFiles(
            index.find(entry.files or [entry.name], entry.name), index.find(entry.right_files, entry.name)
        )
        for entry in entries
    ]
    claimed = {path for files in listed for path in (*files.counted, *files.right)}
    unlisted = {
        path: [each for each in files if each not in claimed] for files in recordings for path in files
    }
    return [_by_camera(*(_with_chapters(side, unlisted) for side in files)) for files in listed]


class _FileIndex:
    def __init__(self, inputs: InputFiles, paths: list[Path]) -> None:
        self._names, self._paths, self._by_name = inputs.names, paths, by_name(paths)
        self._by_folder = defaultdict(list)
        for path in paths:
            for folder in {part.casefold() for part in path.parent.parts}:
                self._by_folder[folder].append(path)

    def find(self, names: list[str], deployment: str) -> list[Path]:
        found = (
            self._named(name, deployment) or self._matching(name) or [Path(portable(name))] for name in names
        )
        return list(dict.fromkeys(path for paths in found for path in paths))

    def _named(self, written: str, deployment: str) -> list[Path]:
        """Cameras repeat their file names, so a folder with the deployment's name settles a tie."""
        found = best_matches(written, self._by_name.get(portable(written).name.casefold(), []))
        if len(found) > 1:
            in_own_folder = set(self._by_folder.get(deployment.casefold(), []))
            found = [path for path in found if path in in_own_folder] or found
        if len(left := _by_camera(found, []).counted) > 1:
            raise UsageError(
                f"In the sheet, {written} could be {self._names[left[0]]} or {self._names[left[1]]}. "
                "Add its folder and ending."
            )
        return found

    def _matching(self, written: str) -> list[Path]:
        """The files that a wildcard or a folder's name takes in."""
        pattern = str(portable(written)).casefold()
        in_folder = self._by_folder.get(portable(pattern).name, [])
        return [path for path in in_folder if f"/{pattern.strip('/')}/" in path.as_posix().casefold()] or [
            path
            for path in (self._paths if set(pattern) & set("*?[") else [])
            if fnmatchcase(path.as_posix().casefold(), f"*/{pattern}")
        ]


def _with_chapters(files: list[Path], unlisted: dict[Path, list[Path]]) -> list[Path]:
    """Naming a chapter brings along those of its recording that the sheet does not name."""
    whole = list(dict.fromkeys(other for path in files for other in (path, *unlisted.get(path, []))))
    rank = {key: position for position, key in enumerate(dict.fromkeys(map(recording_of, whole)))}
    return sorted(whole, key=lambda path: (rank[recording_of(path)], chapter_of(path)))


def _by_camera(files: list[Path], right: list[Path]) -> EntryFiles:
    """Where the names of files or their folders tell a left camera from a right one, part them."""
    files = [path for path in files if path not in right] or files
    levels = zip(*(path.parent.parts for path in files), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    sides = [_side("/".join(path.parts[shared:])) for path in files]
    if {"l", "r"} <= set(sides):
        right = [*right, *(path for path, side in zip(files, sides, strict=True) if side == "r")]
        files = [path for path, side in zip(files, sides, strict=True) if side != "r"]
    return EntryFiles(files, right)


def _side(name: str) -> str | None:
    """`l` or `r`. A whole word comes before a letter, which may mean something else."""
    matches = sorted(_SIDE.finditer(name.casefold()), key=lambda match: bool(match["letter"]))
    return (matches[0]["letter"] or matches[0][0][0]) if matches else None
