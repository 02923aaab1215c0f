"""BORIS's clock: an observation plays its videos end to end, and adds an offset to every time.

A table that names one video in each row is the simplest case of that.
"""

import math
import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.errors import parse_errors
from shoalwatch.formats.media import MediaIndex, VideoClock
from shoalwatch.formats.sheet import column_key, first_of, has_header, rows_from
from shoalwatch.formats.times import seconds

VIDEO_COLUMNS = (
    "video",
    "file",
    "filename",
    "file_name",
    "path",
    "media_file_name",
    "media_file_path",
    "media_file",
    "deployment",
)
_PLAYER = re.compile(r"player #\d+ *:", re.IGNORECASE)


class Playlist(NamedTuple):
    files: list[str]
    durations_s: list[float]
    """Empty if the table does not give them."""
    offset_s: float


class Playlists:
    """The playlists of one table."""

    def __init__(self, table: Path) -> None:
        self._table, self._media, self._heading = table, MediaIndex(table), _heading(table)
        self._only_video: dict[str, str] = {}
        self._duration_s = cache(lambda video: VideoClock(video).duration_s)

    def of_row(self, row: dict[str, str]) -> Playlist:
        """Only the first player's videos are used: the table does not say how the others were shifted."""
        source, written = row.get("source", ""), first_of(row, VIDEO_COLUMNS)
        listed = _PLAYER.match(source) or row.get("observation_type", "").casefold().startswith("media")
        files = _first_player(source) if listed and source else self._heading.files
        if not files:
            files = _first_player(written) if re.search(r"\.\w{3,4}[;|]", written) else [written]
            observation = row.get("observation_id")
            if observation and self._only_video.setdefault(observation, written) != written:
                raise ValueError(
                    "the observation has several videos, and the table does not list them in order. "
                    "Export it again with BORIS 8 or later."
                )
        durations = _first_player(row.get("media_duration_s", "")) if files[1:] else []
        return Playlist(
            files=files,
            durations_s=[*map(signed_seconds, durations)] if len(durations) == len(files) else [],
            offset_s=signed_seconds(row["time_offset_s"])
            if "time_offset_s" in row
            else self._heading.offset_s,
        )

    def spans(self, playlist: Playlist, start_s: float, end_s: float) -> Iterator[tuple[Path, float, float]]:
        """The part of an interval that lies in each video, on that video's own clock."""
        begins_s = playlist.offset_s
        if start_s < begins_s:
            raise ValueError(f"it starts at {start_s:g} s, and its footage at {begins_s:g} s")
        for number, written in enumerate(playlist.files):
            if playlist.durations_s:
                length_s = playlist.durations_s[number]
            else:
                length_s = self._duration_s(self._video(written)) if playlist.files[1:] else math.inf
            first_s, last_s = round(max(start_s - begins_s, 0), 6), round(min(end_s - begins_s, length_s), 6)
            if first_s < last_s:
                yield self._video(written), first_s, last_s
            if end_s <= (begins_s := begins_s + length_s):
                return
        if start_s >= begins_s:
            raise ValueError(f"it starts at {start_s:g} s, and its last video ends at {begins_s:g} s")

    def _video(self, written: str) -> Path:
        return self._media.find(written) if written else self._media.video_for(self._table.stem)


def signed_seconds(cell: str, bare_unit: int = 1) -> float:
    """Times here are often given to the millisecond, so `12.500` is not taken for thousands."""
    unsigned = re.sub(r"^(\d+[.,]\d{3})$", r"\g<1>0", cell.removeprefix("-"))
    return seconds(unsigned, bare_unit) * (-1 if cell.startswith("-") else 1)


def _first_player(cell: str) -> list[str]:
    """From `player #1:a.mp4;b.mp4|player #2:c.mp4`, or a list of durations of that shape."""
    first = next(filter(None, _PLAYER.split(cell.partition("|")[0])), "")
    return [item.strip() for item in first.split(";") if item.strip()]


def _heading(table: Path) -> Playlist:
    """Before version 8, BORIS lists the videos and the offset above its table of events."""

    def is_player(keys: list[str]) -> bool:
        return keys[:1] == ["player_1"]

    if not has_header(table, is_player):
        return Playlist([], [], 0.0)
    rows = rows_from(table, lambda cells: is_player([*map(column_key, cells)]), "list of videos")
    above = takewhile(lambda cells: column_key(cells[0]) != "time", (cells for _, cells in rows))
    pairs = [(column_key(cells[0]), cells[1]) for cells in above if cells[1:]]
    with parse_errors(table):
        offset_s = signed_seconds(dict(pairs).get("time_offset_s", "0"))
    return Playlist([value for key, value in pairs if key == "player_1"], [], offset_s)
