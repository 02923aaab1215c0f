"""Put an export's files in their folder: all of them or none, and never over another file unasked."""

import filecmp
import json
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

from shoalwatch.core.errors import UsageError, parse_errors
from shoalwatch.core.files import atomic_write, sha256
from shoalwatch.results.layout import EXPORT_MARKER
from shoalwatch.video.stills import is_still

MARKER_TEXT = "shoalwatch wrote this folder, and will not take it for footage while this file is here.\n"


def write_staged(write: Callable[[Path], None], target: Path, overwrite: bool, tag: str) -> list[Path]:
    """Call `write` with an empty folder, and move what it wrote into the target.

    The files of the last export with this `tag` go if they are not written again, unless they were edited.
    """
    # Not a TemporaryDirectory: on Windows, files made in one stay closed to other accounts when moved out.
    staging = target / f".part-{uuid.uuid4().hex[:8]}"
    try:
        was_empty = _is_empty(target)
        staging.mkdir(parents=True)
        write(staging)
        moves = {
            path: target / path.relative_to(staging) for path in sorted(staging.rglob("*")) if path.is_file()
        }
        changed = {
            new: old
            for new, old in moves.items()
            if not (old.exists() and filecmp.cmp(new, old, shallow=False))
        }
        listing = target / f"{EXPORT_MARKER}-{tag}"
        checksums = {new.relative_to(staging).as_posix(): sha256(new) for new in moves}
        outdated = _outdated(listing, checksums)
        for old in *filter(Path.exists, changed.values()), *outdated:
            if not overwrite:
                raise UsageError(f"{old} exists, and differs. Choose another folder, or add --overwrite.")
            old.open("r+b").close()  # fails while Excel has it open, before anything is replaced
        # A folder that held other things may hold footage, which the marker would hide.
        pictures = {old.parent for old in moves.values() if is_still(old)}
        for folder in [*filter(_is_empty, pictures), *[target] * was_empty]:
            folder.mkdir(exist_ok=True)
            (folder / EXPORT_MARKER).write_text(MARKER_TEXT, "utf-8")
        for new, old in changed.items():
            old.parent.mkdir(exist_ok=True)
            new.replace(old)
        for old in outdated:
            old.unlink()
        with atomic_write(listing) as fresh:
            fresh.write_text(json.dumps(checksums), "utf-8")
    except OSError as error:
        path = Path(error.filename2 or error.filename or target)
        place = target if path.is_relative_to(staging) else path
        locked = isinstance(error, PermissionError) and place.is_file()
        advice = "Close it if it is open in Excel, or choose" if locked else "Choose"
        raise UsageError(f"{place} cannot be written: {error.strerror}. {advice} another folder.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return list(moves.values())


def _outdated(listing: Path, written: dict[str, str]) -> list[Path]:
    """The unedited files that an earlier export listed, and that this one has not written."""
    with parse_errors(listing):
        earlier = dict(json.loads(listing.read_bytes())) if listing.exists() else {}
    paths = {listing.parent / name: checksum for name, checksum in earlier.items() if name not in written}
    return [
        path
        for path, checksum in paths.items()
        if path.resolve().is_relative_to(listing.parent.resolve())
        and path.is_file()
        and sha256(path) == checksum
    ]


def _is_empty(folder: Path) -> bool:
    """Hidden files, such as the Finder's, do not count."""
    return not folder.exists() or all(path.name.startswith(".") for path in folder.iterdir())
