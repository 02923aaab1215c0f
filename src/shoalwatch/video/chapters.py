"""GoPro and some DJI cameras split a recording into chapters whose names tell which belong together."""

import re
from pathlib import Path

_PATTERNS = (
    r"(?P<kind>G[HX])(?P<chapter>\d\d)(?P<recording>\d{4})",
    r"(?P<kind>G[HX])(?P<recording>[A-Z]{2})(?P<chapter>\d{4})",  # loop mode
    r"(?P<kind>G)(?:OPR|P(?P<chapter>\d\d))(?P<recording>\d{4})",  # HERO5 and earlier
    r"(?P<kind>DJI)_(?P<recording>\d{4})_(?P<chapter>\d{3})",  # Osmo Action and Pocket
)
_NAMES = [re.compile(rf"(?P<prefix>.*?){name}(?P<suffix>\D.*)?\.MP4", re.IGNORECASE) for name in _PATTERNS]


def _parse_name(path: Path) -> re.Match[str] | None:
    return next(filter(None, (name.fullmatch(path.name) for name in _NAMES)), None)


def is_chapter(path: Path) -> bool:
    return bool(_parse_name(path))


def recording_of(path: Path) -> tuple[Path, ...] | tuple[Path, str]:
    """A key that the chapters of one recording share, and no other file does."""
    match = _parse_name(path)
    if not match:
        return (path,)
    return path.parent, "/".join(
        match[part] or "" for part in ("prefix", "kind", "recording", "suffix")
    ).upper()


def chapter_of(path: Path) -> int:
    match = _parse_name(path)
    return int(match["chapter"] or 0) if match else 0


def starts_late(path: Path) -> bool:
    """Whether the name says that an earlier chapter was recorded. Loop mode overwrites its early ones."""
    match = _parse_name(path)
    if match is None or not match["recording"].isdigit():
        return False
    return chapter_of(path) > (0 if match["kind"].upper() == "G" else 1)


def chapters_between(earlier: Path, later: Path) -> list[Path]:
    """The files that should lie between two chapters of one recording."""
    match = _parse_name(later)
    if not match or recording_of(earlier) != recording_of(later):
        return []
    start, end = match.span("chapter")
    return [
        later.with_name(f"{later.name[:start]}{chapter:0{end - start}}{later.name[end:]}")
        for chapter in range(chapter_of(earlier) + 1, chapter_of(later))
    ]
