"""Tell footage from everything else on a memory card."""

import errno
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from shoalwatch.video.file_types import (
    HEIF_ENDINGS,
    IMAGE_ENDINGS,
    RAW_ENDINGS,
    VIDEO_ENDINGS,
    holds_video,
    is_side_file,
    unsupported_cause,
)

SYSTEM_FOLDERS = frozenset(
    {"$recycle.bin", "system volume information", "__macosx", "thmbnl", "@eadir", "lost+found"}
)

SkipRule = Callable[[Path], bool]
"""Whether a subfolder is to be left out."""


@dataclass(frozen=True)
class FolderScan:
    """What lies below a folder, in natural order."""

    media: list[Path]
    skipped: list[tuple[Path, str]]
    """Files and folders that may hold footage but cannot be read, each with the cause."""


def natural_order(path: Path) -> list[str]:
    """A sort key that puts clip2 before clip10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts]


def is_media(path: Path) -> bool:
    """Whether its name is that of a video or a still."""
    ending = path.suffix.lower()
    return (ending in VIDEO_ENDINGS or ending in IMAGE_ENDINGS) and not path.name.startswith(".")


def scan_folder(folder: Path, skip: SkipRule = lambda _: False) -> FolderScan:
    """Find footage by its ending or, where that is unknown, by its content. It raises no `OSError`."""
    files, errors = _walk(folder, skip)
    skipped = [(path, _cause(path, error)) for path, error in errors if not is_side_file(path)]
    stills = {path.with_suffix("") for path in files if path.suffix.lower() in IMAGE_ENDINGS - HEIF_ENDINGS}
    media = []
    for path in files:
        if is_side_file(path):
            continue
        if path.suffix.lower() in RAW_ENDINGS | HEIF_ENDINGS and path.with_suffix("") in stills:
            continue  # the same picture is there as JPEG
        if is_media(path) or holds_video(path):
            media.append(path)
        elif cause := unsupported_cause(path):
            skipped.append((path, cause))
    return FolderScan(media, sorted(skipped, key=lambda each: natural_order(each[0])))


def files_below(folder: Path, skip: SkipRule = lambda _: False) -> list[Path]:
    """Every file that is not hidden, outside system folders and those that `skip` names.

    A folder that cannot be read raises its `OSError`. A broken link is listed, and fails when it is opened.
    """
    files, errors = _walk(folder, skip)
    for path, error in errors:
        if not os.path.islink(path):  # noqa: PTH114 - unlike Path's, it never raises
            raise error
    return sorted(files + [path for path, _ in errors], key=natural_order)


def media_below(folder: Path) -> list[Path]:
    return [path for path in files_below(folder) if is_media(path)]


def _walk(folder: Path, skip: SkipRule) -> tuple[list[Path], list[tuple[Path, OSError]]]:
    """The regular files, and what could not be looked at. Links are followed, but into no folder twice."""
    files: list[Path] = []
    errors: list[tuple[Path, OSError]] = []
    pending, linked, visited = [folder], list[Path](), set()
    while pending or linked:  # links come last, so that a folder is found under its own name
        parent = (pending or linked).pop(0)
        if (real := os.path.realpath(parent)) in visited:
            continue
        visited.add(real)
        try:
            with os.scandir(parent) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            errors.append((parent, error))
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name.casefold() in SYSTEM_FOLDERS:
                continue
            path = parent / entry.name
            try:
                entry.stat()  # fails for a broken link, and in a folder that may be listed but not entered
                if entry.is_file():
                    files.append(path)
                elif entry.is_dir() and not skip(path):
                    (linked if entry.is_symlink() else pending).append(path)
            except OSError as error:
                errors.append((path, error))
    return sorted(files, key=natural_order), errors


def _cause(path: Path, error: OSError) -> str:
    if error.errno == errno.ELOOP:
        return "it is a link that leads back to itself"
    if isinstance(error, FileNotFoundError) and path.is_symlink():
        return "it is a link to something that is not there"
    return f"it cannot be opened ({error.strerror})"
