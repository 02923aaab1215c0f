"""The date and time that a recorder wrote into a file's name, or into the folders above it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, tzinfo
from pathlib import PurePath

from shoalwatch.formats.dates import DATE_ORDERS, date_readings, find_zone

EARLIEST_YEAR, EARLIEST_GUESSED_YEAR = 1995, 2010
"""Digits that might be something else, such as a year in two digits, must give a recent date."""
FOLDERS_READ, MAX_CLIP_S = 5, 2 * 3600
UTC_PREFIXES = ("pxl_",)
"""Pixel phones name their files in UTC, and do not say so."""
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_YEAR = r"(?:19|20)\d\d"
_DATES = [
    re.compile(rf"(?<!\d)(?:{pattern})")
    for pattern in (
        rf"({_YEAR})[-_./ y]?(\d\d)[-_./ m]?(\d\d)d?",
        rf"({_YEAR})[-_./ ](\d\d?)[-_./ ](\d\d?)(?!\d)",
        rf"(\d\d?)[-_. ]?({_MONTH})[-_., ]*({_YEAR}|\d\d(?!\d))",
        rf"({_MONTH})[-_. ]?(\d\d?)[-_., ]+({_YEAR})",
        rf"({_YEAR})[-_./ ]?({_MONTH})[-_./ ]?(\d\d?)(?!\d)",
        rf"(\d\d?)[-_. ](\d\d?)[-_. ]({_YEAR})(?!\d)",
        rf"(\d\d)(\d\d)({_YEAR})",
        r"(\d\d)(?P<mark>[-_.])(\d\d)(?P=mark)(\d\d)(?!\d)",
        r"(\d\d)(\d\d)(\d\d)(?=\D|\d{6}(?!\d)|$)",
    )
]
_AFTER_DATE = re.compile(r"[-_.,+ ]*(?:at |t)?")
_ENDING = (
    r"(?: ?(?P<half>[ap]m)(?![a-z]))?"
    r"(?:[ _]?(?P<zone>z|(?:utc|gmt)(?:[-+]\d\d?(?:[:_]?\d\d)?)?|\+\d\d(?:[:_-]?(?:00|30|45))?)(?![a-z\d]))?"
)
_TIMES = [
    re.compile(pattern + _ENDING)
    for pattern in (
        r"(?P<h>\d\d?)[-_.:h ](?P<m>\d\d)[-_.:m ](?P<s>\d\d)s?(?:[.,](?P<ms>\d{3})\d{0,3})?(?!\d)",
        r"(?P<h>\d\d)(?P<m>\d\d)(?P<s>\d\d)(?:[.,]?(?P<ms>\d{3})(?:\d{3})?)?(?!\d)",
        r"(?P<h>\d\d?)[-_.:h](?P<m>\d\d)m?(?!\d)",
        r"(?P<h>\d\d)(?P<m>\d\d)(?!\d)",
    )
]
_WEST_OF_UTC = re.compile(r"-(?:0\d|1[0-2])[:_]?(?:00|30)(?!\d)")
_HOUR_FOLDER = re.compile(r"[/_-]?(?P<h>\d\d)h?(?P<camera>/[^/]+)?/e?1?(?P<m>\d\d)(?:[-_.m]?(?P<s>\d\d)s?)?")
_TWO_TIMES = re.compile(r"(\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ ](\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")
_EPOCH = re.compile(r"(?<!\d)(1\d{9})(?:\.?(\d{3})(?:\d{3})?|\.\d+)?(?!\d)")


@dataclass(frozen=True, kw_only=True)
class NameTime:
    dates: dict[str, date]
    """Under each order of day, month and year that makes one."""
    time: time | None
    """With a zone if the name gives one. None where digits stand in its place that are no time of day."""
    date_text: str
    before: str = ""
    after: str = ""
    """The rest of the file's name."""
    number: int | None = None
    """The time's digits, where they could as well be the file's number."""
    in_folder: bool = False
    """The time is the folder's, so it is the file's only if that is alone there."""

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.dates.values())) > 1

    def moment(self, order: str | None = None) -> datetime:
        assert self.time is not None
        return datetime.combine(self.dates[order] if order else next(iter(self.dates.values())), self.time)


def read_name_time(path: PurePath) -> NameTime | None:
    stem, folders = path.stem.lower(), "/".join(path.parent.parts[-FOLDERS_READ:]).lower()
    found = _date_then_time(stem)
    if found and _is_start_and_end(stem):  # unless it repeats its folder's date
        dated = _dated_folder(folders, stem)
        found = found if not dated or {*dated.dates.values()} & {*found.dates.values()} else dated
    if found and found.time is not None:
        is_utc = stem.startswith(UTC_PREFIXES)
        return replace(found, time=found.time.replace(tzinfo=UTC)) if is_utc else found
    found = _epoch(stem) or _date_apart(stem) or found or _dated_folder(folders, stem)
    if not found and (own := _date_then_time(path.parent.name.lower())):
        return replace(own, before=stem, after="", in_folder=True)
    return found


def is_dated(folder: str) -> bool:
    return any(_dates(folder.lower()))


def _is_start_and_end(stem: str) -> bool:
    """Dahua's `09.30.15-09.45.00` could also be a date and a time."""
    if not (match := _TWO_TIMES.match(stem)):
        return False
    hours, minutes, seconds, *end = map(int, match.groups())
    length_s = 3600 * (end[0] - hours) + 60 * (end[1] - minutes) + end[2] - seconds
    return hours < 24 and length_s % 86_400 <= MAX_CLIP_S


def _dates(text: str) -> Iterator[tuple[re.Match[str], dict[str, date]]]:
    """Every stretch that could be a date, those of the surest forms first."""
    for pattern in _DATES:
        start = 0
        while match := pattern.search(text, start):
            start, fields = match.start() + 1, [each for each in match.groups() if each.isalnum()]
            earliest = EARLIEST_YEAR if any(len(each) == 4 for each in fields) else EARLIEST_GUESSED_YEAR
            with suppress(ValueError):
                readings = date_readings(("" if len(match[0]) == 6 else "-").join(fields))[0]
                if recent := {order: day for order, day in readings.items() if _is_recent(day, earliest)}:
                    yield match, recent


def _is_recent(day: date, earliest_year: int) -> bool:
    return earliest_year <= day.year <= date.today().year + 1


def _date_then_time(text: str) -> NameTime | None:
    """Such as `ch01_20250601093000` or `2025-06-01 at 9.30.00 am`."""
    numbered = None
    for day, dates in _dates(text):
        between = _AFTER_DATE.match(text, day.end())
        assert between
        if not (at := next(filter(None, (each.match(text, between.end()) for each in _TIMES)), None)):
            continue
        west = _WEST_OF_UTC.match(text, at.end()) if between[0] == "t" else None
        found = NameTime(
            dates=dates,
            time=_time(at, west[0] if west else at["zone"]),
            date_text=day[0],
            before=text[: day.start()],
            after=text[at.end() :],
            number=int(at[0]) if between[0] and len(at[0]) == 4 and at[0].isdigit() else None,
        )
        if found.time is not None:
            return found
        numbered = numbered or found
    return numbered


def _date_apart(stem: str) -> NameTime | None:
    """Such as `2025-06-01_north_09-30-00` or `093000_20250601`."""
    for day, dates in _dates(stem):
        if any(len(field) == 4 for field in day.groups()):
            return _time_within(f"{stem[: day.start()]}/{stem[day.end() :]}", dates, day[0])
    return None


def _dated_folder(folders: str, stem: str) -> NameTime | None:
    """Such as `2025-06-01/09.30.00`, `2025/06/01/north/093000`, or with the hour as a folder too."""
    if not (found := list(_dates(folders))):
        return None
    surest = (each for each in found if each[0].re is found[0][0].re)
    day, dates = max(surest, key=lambda each: each[0].start())
    if at := _HOUR_FOLDER.fullmatch(f"{folders[day.end() :]}/{stem}"):
        # Only Frigate puts the camera below the hour, and it keeps UTC.
        return NameTime(dates=dates, time=_time(at, at["camera"] and "utc"), date_text=day[0])
    return _time_within(stem, dates, day[0])


def _time_within(text: str, dates: dict[str, date], date_text: str) -> NameTime | None:
    """Digits that are joined to letters, as in `GX010007`, are a file's number. So may bare ones be."""
    starts = [match.start() for match in re.finditer(r"(?<![^\W_])\d", text)]
    matches = (pattern.match(text, start) for pattern in _TIMES for start in starts)
    for at in filter(None, matches):
        if at.groupdict().get("s") or at[0] == text:
            return NameTime(
                dates=dates,
                time=_time(at, at["zone"]),
                date_text=date_text,
                before=text[: at.start()].replace("/", ""),
                after=text[at.end() :],
                number=int(at[0]) if at[0].isdigit() else None,
            )
    return None


def _epoch(stem: str) -> NameTime | None:
    """Seconds or milliseconds since 1970."""
    if not (match := _EPOCH.search(stem)):
        return None
    moment = datetime.fromtimestamp(int(match[1]) + int(match[2] or 0) / 1000, UTC)
    if not _is_recent(moment.date(), EARLIEST_GUESSED_YEAR):
        return None
    return NameTime(
        dates=dict.fromkeys(DATE_ORDERS, moment.date()),
        time=moment.timetz(),
        date_text=match[0],
        before=stem[: match.start()],
        after=stem[match.end() :],
    )


def _time(match: re.Match[str], zone_text: str | None) -> time | None:
    fields = match.groupdict()
    hour, minute, second, milliseconds = (int(fields.get(name) or 0) for name in ("h", "m", "s", "ms"))
    if fields.get("half") and hour <= 12:
        hour = hour % 12 + 12 * (fields["half"] == "pm")
    if hour > 23 or minute > 59 or second > 59:
        return None
    zone: tzinfo | None = find_zone(re.sub(r"(?<=\d)[_-]", ":", zone_text)) if zone_text else None
    return time(hour, minute, second, 1000 * milliseconds, zone)
