"""Tell footage from everything else on a memory card."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from shoalwatch.video.reader import VIDEO_ENDINGS
from shoalwatch.video.stills import IMAGE_ENDINGS

SYSTEM_FOLDERS = frozenset(
    {"$recycle.bin", "system volume information", "__macosx", "thmbnl", "@eadir", "lost+found"}
)


def natural_order(path: Path) -> list[str]:
    """A sort key that puts clip2 before clip10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts]


def is_media(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_ENDINGS | IMAGE_ENDINGS and not path.name.startswith(".")


def files_below(folder: Path, skip: Callable[[Path], bool] = lambda _: False) -> list[Path]:
    """Every file that is not hidden, outside system folders and those that `skip` names."""

    def refuse(error: OSError) -> None:
        raise error

    found = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [
            name
            for name in folders
            if not (name.startswith(".") or name.casefold() in SYSTEM_FOLDERS)
            and not (Path(parent, name).resolve() in visited or skip(Path(parent, name)))
        ]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found, key=natural_order)


def media_below(folder: Path) -> list[Path]:
    return [path for path in files_below(folder) if is_media(path)]
