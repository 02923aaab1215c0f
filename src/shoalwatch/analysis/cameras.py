"""Tell the cameras of one deployment apart. They show the same fish, so only one is counted."""

import re
from collections import defaultdict
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from shoalwatch.analysis.sources.video import declared_length
from shoalwatch.core.analysis import Part
from shoalwatch.video.chapters import starts_late
from shoalwatch.video.metadata import recorded_at
from shoalwatch.video.stills import is_still

_SIDE = re.compile(
    r"(?P<left>left|(?<![a-z])(links|gauche|izquierda|esquerda|sinistra|port)(?![a-z]))"
    r"|(?P<right>right|(?<![a-z])(rechts|droite|derecha|direita|destra|starboard)(?![a-z]))"
    r"|(?<![a-z])(?:cam)?(?P<letter>[lr])(?:cam|h)?(?![a-z])"
)
_NUMBERED = re.compile(r"(?<![a-z])cam(?:era)?[ _-]?(\d\d?|[a-z])(?=[ _/-])")
"""`cam1.mp4` and `cam2.mp4` could be pieces of one recording, so more must follow the number."""


class CameraFiles(NamedTuple):
    counted: list[Path]
    others: list[Path]


def by_names(files: list[Path]) -> CameraFiles:
    """Where the names of the files or their folders mark a left and a right camera, or numbered ones."""
    levels = zip(*(path.parent.parts for path in files), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))
    names = ["/".join(path.parts[shared:]).casefold() for path in files]
    sides = [*map(_side, names)]
    if {"l", "r"} <= set(sides):
        return _parted(files, [side == "r" for side in sides])
    numbers = [match[1].zfill(2) if (match := _NUMBERED.search(name)) else "" for name in names]
    first = min(filter(None, numbers), default="")
    return _parted(files, [number not in ("", first) for number in numbers])


def by_times(files: list[Path]) -> CameraFiles:
    """Where the first video of a folder was being recorded at the same time as the first folder's."""
    folders = defaultdict(list)
    for path in files:
        folders[path.parent].append(path)
    firsts = [own[0] for own in folders.values()]
    others = {path.parent for path in firsts[1:] if _at_the_same_time(firsts[0], path)}
    return _parted(files, [path.parent in others for path in files])


def _parted(files: list[Path], is_other: list[bool]) -> CameraFiles:
    pairs = list(zip(files, is_other, strict=True))
    return CameraFiles([path for path, other in pairs if not other], [path for path, other in pairs if other])


def _side(name: str) -> str | None:
    """`l` or `r`. A whole word comes before a letter, which may mean something else."""
    matches = sorted(_SIDE.finditer(name), key=lambda match: bool(match["letter"]))
    return (matches[0]["letter"] or ("l" if matches[0]["left"] else "r")) if matches else None


def _at_the_same_time(first: Path, second: Path) -> bool:
    """A later chapter may carry the time at which its recording began, and so shows nothing."""
    if (
        is_still(first)
        or starts_late(second)
        or not ((one := recorded_at(first)) and (other := recorded_at(second)))
    ):
        return False
    shorter_s = min(declared_length(Part(path, path.name, "")) or 0 for path in (first, second))
    return abs((other - one).total_seconds()) < shorter_s / 2
