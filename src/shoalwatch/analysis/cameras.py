"""Tell the cameras of one deployment apart. They show the same fish, so only one is counted."""

import re
from collections import defaultdict
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from shoalwatch.video.chapters import starts_late
from shoalwatch.video.header import stated_length
from shoalwatch.video.metadata import recorded_at
from shoalwatch.video.stills import is_still

SIDE = re.compile(
    r"(?P<left>left|(?<![a-z])(links|gauche|izquierda|esquerda|sinistra|port)(?![a-z]))"
    r"|(?P<right>right|(?<![a-z])(rechts|droite|derecha|direita|destra|starboard)(?![a-z]))"
    r"|(?<![a-z])(?:cam)?(?P<letter>[lr])(?:cam|h)?(?![a-z])",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?<![a-z])cam(?:era)?[ _-]?(\d\d?|[a-z])(?=[ _/-])")
"""`cam1.mp4` and `cam2.mp4` could be pieces of one recording, so more must follow the number."""


class CameraFiles(NamedTuple):
    counted: list[Path]
    right: list[Path]
    """The right camera's, or the second's."""
    others: list[Path]


def below_shared_folder(files: list[Path]) -> list[str]:
    """Each one's path from the folder that holds them all."""
    levels = zip(*(path.parent.parts for path in files), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    return ["/".join(path.parts[shared:]) for path in files]


def side_of(mark: re.Match[str]) -> str:
    """`l` or `r`."""
    return (mark["letter"] or ("l" if mark["left"] else "r")).lower()


def by_names(files: list[Path]) -> CameraFiles:
    """Where the names of the files or their folders mark a left and a right camera, or numbered ones."""
    names = [name.casefold() for name in below_shared_folder(files)]
    sides = [*map(_side, names)]
    if {"l", "r"} <= set(sides):
        return _parted(files, [int(side == "r") for side in sides])
    numbers = [match[1].zfill(2) if (match := _NUMBERED.search(name)) else "" for name in names]
    cameras = sorted(set(numbers) - {""})
    return _parted(files, [cameras.index(number) if number else 0 for number in numbers])


def by_times(files: list[Path]) -> CameraFiles:
    """Where the first video of a folder was being recorded at the same time as the first folder's."""
    folders = defaultdict(list)
    for path in files:
        folders[path.parent].append(path)
    firsts = [own[0] for own in folders.values()]
    others = [path.parent for path in firsts[1:] if _at_the_same_time(firsts[0], path)]
    return _parted(files, [others.index(path.parent) + 1 if path.parent in others else 0 for path in files])


def _parted(files: list[Path], cameras: list[int]) -> CameraFiles:
    """`cameras` has the number of each file's camera, from 0."""
    parted = CameraFiles([], [], [])
    for path, camera in zip(files, cameras, strict=True):
        parted[min(camera, 2)].append(path)
    return parted


def _side(name: str) -> str | None:
    """A whole word comes before a letter, which may mean something else."""
    mark = min(SIDE.finditer(name), key=lambda mark: bool(mark["letter"]), default=None)
    return mark and side_of(mark)


def _at_the_same_time(first: Path, second: Path) -> bool:
    """A later chapter may carry the time at which its recording began, and so shows nothing."""
    if (
        is_still(first)
        or starts_late(second)
        or not ((one := recorded_at(first)) and (other := recorded_at(second)))
    ):
        return False
    shorter_s = min(stated_length(first), stated_length(second))
    return abs((other - one).total_seconds()) < shorter_s / 2
