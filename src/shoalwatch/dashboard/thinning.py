"""Keep a camera's folder within its share of the quota, by deleting the oldest detail."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.dashboard.recordings import RECORDINGS
from shoalwatch.live.clips import CLIP_NAME
from shoalwatch.live.history import History
from shoalwatch.results.layout import ACTIVITY, CLIPS, DETECTIONS, MAXN_FRAMES, NAMES, RECORD, REPORT
from shoalwatch.results.record import open_record

RECORDINGS_SHARE, DAYS_SHARE, CLIPS_SHARE = 0.5, 0.3, 0.2
"""Of the room that is left by what is never deleted."""
DAY_DETAIL = DETECTIONS, ACTIVITY, NAMES, REPORT, MAXN_FRAMES, RECORD
"""A day's other tables are small, and stay."""
_DAY_NAME = re.compile(r"(\d{4}-\d\d-\d\d)(?:-(\d+))?")
_RECORDING_NAME = re.compile(r"\d{8}T\d{6}\.\d{3}Z\.mp4")


class DiskUse(NamedTuple):
    used: int
    kept: int
    """The bytes that are never deleted."""


def thin(history: History, quota: float) -> DiskUse:
    """Today's results, the history, marked footage, reviewed days and files that are not ours all stay."""
    folder = history.folder
    total = _size(folder)
    marked = {
        file
        for (file,) in history.query(
            "SELECT file FROM marks JOIN recordings r ON r.start_s < marks.end_s AND r.end_s > marks.start_s"
        )
    }
    recordings = {
        path: _size(path) for path in _named(folder / RECORDINGS, _RECORDING_NAME) if path.name not in marked
    }
    clips = {path: _size(path) for path in _named(folder / CLIPS, CLIP_NAME)}
    days = {day: sum(_size(day / name) for name in DAY_DETAIL) for day in _day_folders(folder)}
    kept = total - sum(size for sizes in (recordings, clips, days) for size in sizes.values())
    room = max(quota - kept, 0)
    for day in _oldest_beyond(days, DAYS_SHARE * room):
        size = days.pop(day)
        if not _remove_detail(day):
            kept += size
    room = max(quota - kept, 0)
    old_recordings = _oldest_beyond(recordings, RECORDINGS_SHARE * room)
    with history.transaction() as database:
        database.executemany(
            "DELETE FROM recordings WHERE file = ?", ([path.name] for path in old_recordings)
        )
    for sizes, paths in (recordings, old_recordings), (clips, _oldest_beyond(clips, CLIPS_SHARE * room)):
        for path in paths:
            with suppress(PermissionError):  # on Windows, while it is being played
                path.unlink(missing_ok=True)
                del sizes[path]
    return DiskUse(kept + sum(size for sizes in (recordings, clips, days) for size in sizes.values()), kept)


def _named(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    """The oldest first, as their names begin with their times."""
    return sorted(path for path in folder.glob("*") if pattern.fullmatch(path.name))


def _day_folders(folder: Path) -> list[Path]:
    """Those that still have their record, the oldest first."""
    days = (day for day in _named(folder, _DAY_NAME) if (day / RECORD).exists())
    return sorted(days, key=lambda day: (day.name[:10], len(day.name)))


def _oldest_beyond(sizes: dict[Path, int], limit: float) -> list[Path]:
    excess, oldest = sum(sizes.values()) - limit, []
    for path, size in sizes.items():
        if excess <= 0:
            break
        oldest.append(path)
        excess -= size
    return oldest


def _remove_detail(day: Path) -> bool:
    """Unless a person has reviewed that day, or has it open."""
    try:
        with open_record(day) as record:
            if record.reviews.reviewed():
                return False
    except ShoalwatchError:
        return False
    for name in DAY_DETAIL:
        if (day / name).is_dir():
            shutil.rmtree(day / name)
        (day / name).unlink(missing_ok=True)
    return True


def _size(path: Path | str) -> int:
    """Of a file, or of all in a folder. What vanishes meanwhile has none."""
    with suppress(FileNotFoundError):
        try:
            with os.scandir(path) as entries:
                return sum(_size(entry.path) for entry in entries if not entry.is_symlink())
        except NotADirectoryError:
            return Path(path).stat().st_size
    return 0
