"""Read labelled behaviour: a folder for each, our table of intervals, or a BORIS export."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from shoalwatch.core.errors import InputError, UsageError, parse_errors
from shoalwatch.core.image_set import LabelledInterval
from shoalwatch.core.taxa import UNKNOWN, name_key
from shoalwatch.formats.boris import Playlists, signed_seconds
from shoalwatch.formats.class_folders import class_folders, split_name
from shoalwatch.formats.dataset_builder import clean_name, recording_of
from shoalwatch.formats.media import tables_in
from shoalwatch.formats.numbers import decimal_marks, plain_number
from shoalwatch.formats.sheet import Table, first_of, has_header
from shoalwatch.formats.times import UNITS
from shoalwatch.video.folders import files_below, is_media
from shoalwatch.video.stills import is_still

NAME_COLUMNS = "behaviour", "behavior", "label", "class", "state"
GROUP_COLUMNS = "recording", "session", "group"
_TIME_COLUMN = re.compile(rf"(start|end|stop|time)(?:_time)?(?:_({'|'.join(UNITS)}))?")

Splits = tuple[list[LabelledInterval], list[LabelledInterval]]


def read_intervals(data: str | Path) -> Splits:
    """Those for training, and those that the data set itself sets aside for validation, if any."""
    path = Path(data).absolute()
    if not path.exists():
        raise UsageError(f"{data} does not exist.")
    files = files_below(path) if path.is_dir() else []
    sheets = tables_in(path, files)
    if sheets := [file for file in sheets if has_header(file, _is_header)] if path.is_dir() else [path]:
        val_sheets = [file for file in sheets if split_name(file.stem) == "val"]
        train, val = (
            [each for file in sheets if (file in val_sheets) == side for each in _read_table(file)]
            for side in (False, True)
        )
    else:
        train, val = (
            [LabelledInterval(file, name, folder or _recording(file, name)) for file, name, folder in side]
            for side in class_folders(path, [*filter(is_media, files)])
        )
    spellings: dict[str, str] = {}
    train, val = (
        [
            replace(each, name=spellings.setdefault(name_key(each.name), clean_name(each.name)))
            for each in side
            if name_key(each.name) != UNKNOWN
        ]
        for side in (train, val)
    )
    if not train and not val:
        raise InputError(
            f"{data}: found no behaviours. Give a folder for each, or videos with a table of intervals."
        )
    return (train, val) if train else (val, [])


def _recording(file: Path, name: str) -> str:
    """Files whose names differ only in a last number are cut from one recording.

    With no other number in the name, each clip is a recording, but a class's frames are all one.
    """
    stem = Path(recording_of(file.with_suffix(".jpg"))).name.casefold()
    return stem if re.search(r"\d", stem) else f"{name} {stem}" if is_still(file) else str(file)


def _is_header(keys: list[str]) -> bool:
    return bool(set(keys) & set(NAME_COLUMNS)) and any(map(_TIME_COLUMN.fullmatch, keys))


def _read_table(path: Path) -> Iterator[LabelledInterval]:
    """A row is an interval; or, in BORIS's table of events, the START or STOP of one."""
    playlists, started = Playlists(path), dict[tuple[str, ...], tuple[int, str, float]]()
    rows = list(Table(path, _is_header, "header row with `video`, `start_s`, `end_s` and `behaviour`"))
    marks = decimal_marks(cell for _, row in rows for key, cell in row.items() if _TIME_COLUMN.fullmatch(key))
    mark = marks.pop() if len(marks) == 1 else None
    for line, row in rows:
        with parse_errors(path, f"line {line}"):
            name, status = first_of(row, NAME_COLUMNS), first_of(row, ("status", "behavior_type")).casefold()
            if status == "point":
                continue
            if not name:
                raise ValueError("the row names no behaviour")
            playlist, times = playlists.of_row(row), _times(row, mark)
            modifiers = (cell for key, cell in row.items() if key.startswith("modifier"))
            subject = row.get("observation_id", ""), row.get("subject", "")
            key = name_key(clean_name(name)), *subject, *playlist.files, *modifiers
            if status == "start":
                started[key] = line, name, times["time"]
                continue
            if status == "stop":
                if key not in started:
                    raise ValueError(f"{name} stops, but has not started")
                times = {"start": started.pop(key)[2], "end": times["time"]}
            if times["end"] <= times["start"]:
                raise ValueError("its end is not after its start")
            for video, start_s, end_s in playlists.spans(playlist, times["start"], times["end"]):
                joined = ";".join(playlist.files) if playlist.files[1:] else str(video)
                group = first_of(row, GROUP_COLUMNS).casefold() or joined
                yield LabelledInterval(path=video, name=name, group=group, start_s=start_s, end_s=end_s)
    for line, name, _ in started.values():
        raise InputError(f"{path}, line {line}: {name} starts, but never stops")


def _times(row: dict[str, str], decimal_mark: str | None) -> dict[str, float]:
    columns = ((match, cell) for key, cell in row.items() if (match := _TIME_COLUMN.fullmatch(key)))
    return {
        match[1].replace("stop", "end"): signed_seconds(
            plain_number(cell, decimal_mark), UNITS[match[2] or "s"]
        )
        for match, cell in columns
    }
