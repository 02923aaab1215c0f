"""The folders from which the page may choose footage and sheets, and no others."""

import getpass
import os
import string
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from shoalwatch.core.errors import UsageError, parse_errors
from shoalwatch.formats.workbook import WORKBOOK_SUFFIXES
from shoalwatch.video.folders import is_media

SHEET_ENDINGS = ".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES
MAX_ENTRIES = 2000


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    path: str
    kind: str
    """`folder`, `footage`, `sheet`, `calibration` or `other`."""


@dataclass(frozen=True, kw_only=True)
class Listing:
    path: str
    """Empty for the list of places from which to start."""
    parent: str
    entries: list[Entry]
    left_out: int = 0


class AllowedFolders:
    """The home folder, attached drives, and the given folders. Hidden folders in them stay closed."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._given = [*folders, Path.home()]

    def roots(self) -> list[Path]:
        """Looked for each time, since a card may have been put in."""
        found = (_real(path) for path in [*self._given, *_drives()] if os.path.isdir(path))  # noqa: PTH112
        return [path for path in dict.fromkeys(found) if path != Path("/")]

    def checked(self, text: str) -> Path:
        """The path itself, if it leads to an allowed place."""
        if "\0" in text or not Path(text).is_absolute() or not self._allows(Path(text), self.roots()):
            raise UsageError(
                f"{text} is outside the folders that this page may open. "
                "To add a folder, start the app with --allow FOLDER."
            )
        return Path(os.path.normpath(text))

    def listing(self, text: str) -> Listing:
        roots = self.roots()
        if not text:
            places = [Entry(name=str(root), path=str(root), kind="folder") for root in roots]
            return Listing(path="", parent="", entries=places)
        folder = self.checked(text)
        with parse_errors(folder):
            paths = [
                path
                for path in folder.iterdir()
                if not path.name.startswith(".") and (not path.is_symlink() or self._allows(path, roots))
            ]
        entries = [Entry(name=path.name, path=str(path), kind=_kind(path)) for path in paths]
        entries.sort(key=lambda entry: (entry.kind != "folder", entry.kind != "sheet", entry.name.casefold()))
        return Listing(
            path=str(folder),
            parent=str(folder.parent)
            if folder != folder.parent and self._allows(folder.parent, roots)
            else "",
            entries=entries[:MAX_ENTRIES],
            left_out=len(entries[MAX_ENTRIES:]),
        )

    @staticmethod
    def _allows(path: Path, roots: list[Path]) -> bool:
        real = _real(Path(os.path.normpath(path)))
        below = (real.relative_to(root).parts for root in roots if real.is_relative_to(root))
        return any(not any(name.startswith(".") for name in names) for names in below)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a link to itself


def _drives() -> list[Path]:
    if os.name == "nt":
        return [Path(f"{letter}:/") for letter in string.ascii_uppercase[3:]]
    user = getpass.getuser()
    mounts = "/Volumes", "/mnt", "/media", f"/media/{user}", f"/run/media/{user}"
    return [path for mount in mounts for path in sorted(Path(mount).glob("*")) if os.path.ismount(path)]


def _kind(path: Path) -> str:
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on what may not be read
        return "folder"
    if path.suffix.lower() in SHEET_ENDINGS:
        return "sheet"
    if path.suffix.lower() == ".json":
        return "calibration"
    return "footage" if is_media(path) else "other"
