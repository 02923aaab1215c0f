"""Which role each column of the deployment sheet plays, by its title and the look of its cells."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from shoalwatch.formats.dates import date_readings, find_zone, time_of_day
from shoalwatch.formats.sheet_column import Column, Title
from shoalwatch.formats.sheet_meanings import Meaning
from shoalwatch.formats.sheet_windows import forms_of, is_length_of_time, is_unlike_time_of_day
from shoalwatch.video.file_types import IMAGE_ENDINGS, VIDEO_ENDINGS
from shoalwatch.video.pieces import CAMERA_STEM

_ID = "(_?(id|name|code|no|number))?"
_FILES = "(file|video|movie|clip|footage|media)s?(_?(file|name|path)s?){0,2}"
_SIDE = "(left|right|l|r)"
NAME_TITLES = (
    "deployment",
    "deployment_id",
    "deployment_name",
    "op_?code",
    "sample",
    f"(deployment|sample|op_?code){_ID}",
)
FILE_TITLES = "file", "files", "file_?name", "file_?names", "video", "videos", "path"
"""Of several such columns, the first in these lists is taken."""
SPARE_NAME_TITLES = (f"drop{_ID}",)
"""It names the deployments only where none of the titles above is in the sheet."""
OTHER_FILE_TITLES = rf"{_FILES}(_\d+)?", "(video_)?(folder|directory)(_name)?"
_CAMERA = re.compile(rf"{_SIDE}(_?(cam|camera))?(_?{_FILES})?|(cam|camera|{_FILES})_?{_SIDE}")

_FILLERS = {"time", "soak", "window", "analysis", "count", "counting", "sampling", "period", "of", "the"}
_WINDOW_WORDS = {
    **dict.fromkeys(("start", "begin", "starttime"), "start"),
    **dict.fromkeys(("end", "stop", "finish", "endtime"), "end"),
    **dict.fromkeys(("duration", "soaktime"), "duration"),
}
_WINDOW_HINT = re.compile(
    r"start|^begin|^end(s|e|ed|ing|time)?$|^stop|^finish|^dur(a|ee|$)|soak|^settl|^land(ed|ing)|^touch|^offset"
    r"|^elapsed|^skip|^trim|^window|^debut|^inici|^inizio|^dauer|^fin$|^(from|to|until|minutes|mins|seconds|secs|hours)$"
)
_WEAK_WINDOW_HINT = re.compile("time|seabed|seafloor|bottom|period|length|effort|analys|count|survey|watch")
_TIME_RANGE = re.compile(r"[\d:.]+ ?(-|\N{EN DASH}|to) ?\d+:[\d:.]+")
_OTHER_QUANTITY = re.compile(
    r"^(lat|lon|depth|temp|vis|gps|tide|sal|east|north|date|day|batter|wind$|[xyz]$)"
)
_OCCASION = {"survey", "deployment", "deployed", "sampling", "sample", "drop", "set", "of", "the"}
_CAMERA_FILE_STEM = re.compile(f".*{CAMERA_STEM}.*", re.IGNORECASE)
_SIDES = {"left": False, "l": False, "right": True, "r": True}


def header_score(titles: list[Title]) -> int:
    """How many titles are understood, in a row that names the deployments or their files."""
    naming = NAME_TITLES + FILE_TITLES + SPARE_NAME_TITLES + OTHER_FILE_TITLES
    names = sum(bool(re.fullmatch("|".join(naming), title.stem)) for title in titles)
    names += sum(bool(_CAMERA.fullmatch(title.stem)) for title in titles if len(title.words) > 1)
    return names and names + sum(bool(_window_role(title)) or "date" in title.words for title in titles)


def is_right_side(cell: str) -> bool:
    if (side := (_SIDES | {"0": False, "1": True}).get(cell.casefold())) is None:
        raise ValueError(f"'{cell}' is neither left nor right")
    return side


def assign_roles(columns: list[Column], answers: dict[str, Meaning]) -> dict[str, str]:
    """The role of each column that is answered or understood, by key."""
    roles = {key: meaning.role for key, meaning in answers.items()}

    def first(patterns: tuple[str, ...]) -> list[Column]:
        """The columns that fit the first pattern which any column fits."""
        free = [column for column in columns if column.key not in roles and not column.parsed.time_form]
        fitting = ([each for each in free if re.fullmatch(title, each.parsed.stem)] for title in patterns)
        return next(filter(None, fitting), [])

    def assign(role: str, candidates: list[Column]) -> None:
        if role not in roles.values():
            roles.update((column.key, role) for column in candidates if column.key not in roles)

    assign("deployment", first(NAME_TITLES)[:1])
    roles.update((column.key, "file") for column in first(FILE_TITLES)[:1])
    if not {"deployment", "file"} & {roles[key] for key in roles.keys() - answers.keys()}:
        assign("deployment", first(SPARE_NAME_TITLES)[:1])
    cameras = [each for each in columns if _CAMERA.fullmatch(each.parsed.stem) and _lists_files(each)]
    rights = [column for column in cameras if re.search(r"^r|(right|_r)$", column.parsed.stem)]
    assign("file", [column for column in cameras if column not in rights][:1])
    assign("file", [each for each in first(OTHER_FILE_TITLES) if not each.mostly(_is_flag_or_count)])
    assign("right-file", rights[:1] if "file" in roles.values() else [])
    for column in columns:
        role = _role_by_title(column)
        if role and column.key not in roles and role not in (answers[key].role for key in answers):
            roles[column.key] = role
    assign("date", [column for column in columns if _is_date_of_deployment(column)][:1])
    assign("time", [column for column in columns if _is_time_of_deployment(column, roles)][:1])
    return roles


def check_metadata(column: Column, roles: set[str]) -> None:
    """Ask about a column that would be metadata, if it looks like files or a window that the sheet lacks."""
    if not column.values:
        return
    cell, metadata = column.values[0], Meaning("metadata")
    if _looks_like_files(column, roles):
        meanings = [Meaning("file"), Meaning("right-file"), metadata]
        raise column.doubt(cell, f"'{cell}' looks like a file, but the title is not understood", meanings)
    lacking = [role for role in ("start", "duration", "end") if role not in roles]
    if len(lacking) > 1 and column.mostly(_TIME_RANGE.fullmatch) and column.mostly(is_unlike_time_of_day):
        cause = (
            f"'{cell}' looks like a window. If it is one, put its start and its end in columns of their own"
        )
        raise column.doubt(cell, cause, [metadata])
    if len(lacking) > 1 and _looks_like_window(column):
        meanings = [Meaning(role, form) for role in lacking for form in forms_of(column)]
        meanings += [Meaning("time")] * (":" in cell and column.mostly(_is_time_of_day))
        cause = f"'{cell}' looks like part of the counting window, but the title is not understood"
        raise column.doubt(cell, cause, [*meanings, metadata])


def _window_role(title: Title) -> str | None:
    words = set(title.words)
    named = {_WINDOW_WORDS.get(word) for word in words - _FILLERS}
    if len(named) == 1:
        return named.pop()
    return "duration" if not named and "soak" in words else None


def _role_by_title(column: Column) -> str | None:
    stem = column.parsed.stem
    if role := _window_role(column.parsed):
        return role
    if re.fullmatch("calibration|(calibration|calib|cal|rig)_?(file|path)s?(_?name)?", stem):
        return None if column.mostly(_is_date) or column.mostly(_is_flag) else "calibration"
    if stem in ("date", "date_time", "datetime"):
        return "date"
    if re.fullmatch("((time_?)?lapse|frame|photo|capture)_interval|time_?lapse|interval", stem):
        return "interval" if column.mostly(is_length_of_time) else None
    if stem in ("timezone", "time_zone", "tz") or (stem == "offset" and column.parsed.zone):
        return "zone" if column.mostly(find_zone) else None
    if re.fullmatch("(cam|camera)(_side|_position)?|side", stem):
        return "side" if {_SIDES.get(cell.casefold()) for cell in column.values} == {False, True} else None
    return None


def _parses(read: Callable[[str], object]) -> Callable[[str], bool]:
    def test(cell: str) -> bool:
        try:
            read(cell)
        except ValueError:
            return False
        return True

    return test


_is_date, _is_time_of_day = _parses(date_readings), _parses(time_of_day)


def _is_date_of_deployment(column: Column) -> bool:
    words = set(column.parsed.words) - _OCCASION - {"start", "time", "and", "event"}
    return words in ({"date"}, {"datetime"}, {"timestamp"}) and column.mostly(_is_date)


def _is_time_of_deployment(column: Column, roles: dict[str, str]) -> bool:
    """`Time` is the time of day beside a date, or where its hours show that it is."""
    if set(column.parsed.words) - _OCCASION - {"day", "event", "in"} != {"time"}:
        return False
    if column.parsed.time_form not in ("", "h:mm", "h:mm:ss") or not column.mostly(_is_time_of_day):
        return False
    return "date" in roles.values() or any(re.match(r"(?!0?0:)\d+:", cell) for cell in column.values)


def _has_ending(cell: str, endings: frozenset[str]) -> bool:
    return "://" not in cell and PurePosixPath(cell).suffix.lower() in endings and not cell[-3:].isdigit()


def _is_flag(cell: str) -> bool:
    return cell.casefold() in ("yes", "no", "y", "n", "true", "false", "ok")


def _is_flag_or_count(cell: str) -> bool:
    return _is_flag(cell) or bool(re.fullmatch(r"\d\d?", cell))


def _lists_files(column: Column) -> bool:
    """`Left cam` holds files in one sheet, and the camera's own number in the next."""
    if re.search("file", column.parsed.stem):
        return bool(column.values)
    endings = VIDEO_ENDINGS | IMAGE_ENDINGS
    return column.mostly(lambda cell: _has_ending(cell, endings) or _CAMERA_FILE_STEM.fullmatch(cell))


def _looks_like_files(column: Column, roles: set[str]) -> bool:
    if column.mostly(lambda cell: _has_ending(cell, VIDEO_ENDINGS) and cell.count(" ") < 4):
        return not re.search("path|original|backup|note|comment", column.key) or "file" not in roles
    if "file" in roles:
        return False
    if column.mostly(lambda cell: _has_ending(cell, IMAGE_ENDINGS) or _CAMERA_FILE_STEM.fullmatch(cell)):
        return True
    stem = column.parsed.stem
    is_camera = _CAMERA.fullmatch(stem) and len(column.parsed.words) > 1
    return bool(is_camera or re.search(f"(^|_)({_FILES}|recording)$", stem)) and not column.mostly(
        lambda cell: cell.isdigit() or _is_flag_or_count(cell)
    )


def _looks_like_window(column: Column) -> bool:
    title = column.parsed
    if any(map(_OTHER_QUANTITY.search, title.words)) or not column.mostly(is_length_of_time):
        return False
    in_metres = column.key.endswith(("_m", "_m_s")) or column.mostly(re.compile(r"[\d.,]+ ?m").fullmatch)
    if any(map(_WINDOW_HINT.search, title.words)):
        return not (in_metres and "offset" in title.words) and not title.zone
    if in_metres or title.zone or re.search(r"retriev|recover|haul|(^|_)(out|up)$", title.stem):
        return False
    if title.time_form in ("min", "mm:ss") and not column.key.endswith("_min"):
        return True
    if column.mostly(re.compile(r"0?0:\d\d:\d\d|\d+ ?min").match):
        return True
    if all(map(is_unlike_time_of_day, column.values)) and not re.search(
        "sun|moon|dawn|ratio|sex", column.key
    ):
        return True
    hinted = any(map(_WEAK_WINDOW_HINT.match, title.words))
    timed = title.time_form or "time" in title.words or column.mostly(re.compile(r".*[:a-z]").match)
    return bool(hinted and timed) or bool(re.search(r"[(\[]min", column.title, re.IGNORECASE))
