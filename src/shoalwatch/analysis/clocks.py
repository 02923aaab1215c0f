"""Find when each file was recorded: by its name, or else by its metadata or EXIF data."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timezone, tzinfo
from pathlib import Path

from shoalwatch.core.analysis import Deployment, Part
from shoalwatch.core.errors import UsageError
from shoalwatch.formats.dates import DATE_ORDERS, find_zone, parse_timezone
from shoalwatch.formats.name_times import NameTime, read_name_time
from shoalwatch.measures.daylight_saving import both_readings
from shoalwatch.measures.timeline import sheet_times
from shoalwatch.video.header import read_header
from shoalwatch.video.metadata import stated_time
from shoalwatch.video.stills import exif_time, is_still

MAX_STAMP_ERROR_S = 120
MAX_ZONES_APART_S, ZONE_STEP_S = 15 * 3600, 1800
SMALLEST_TIME_AFTER_AN_HOUR = 100
"""As digits: 0100."""


def with_clock_times(
    deployments: list[Deployment],
    *,
    timezone: str | None = None,
    date_order: str | None = None,
    camera_clock: str | None = None,
) -> tuple[list[Deployment], str | None]:
    """Each file gets its time as the camera gave it, with a zone only if that is known.

    Also gives a question, if dates in names can be read in two ways. Those files get no time.
    """
    zone, camera_zone = parse_timezone(timezone) if timezone else None, _parse_camera_clock(camera_clock)
    files = {part.path: part for each in deployments for part in each.parts if part.fingerprint}
    named, doubtful = _times_in_names(list(files), _parse_date_order(date_order))

    def timed(part: Part) -> Part:
        source, time = "name", named.get(part.path)
        if not time and part.fingerprint:
            source, time = "exif" if is_still(part.path) else "metadata", _time_inside(part.path)
        if not time:
            return part
        if camera_clock and (not time.tzinfo or (source == "metadata" and not time.utcoffset())):
            time = time.replace(tzinfo=camera_zone)
        if zone and not time.tzinfo:
            time = _in_repeated_hour(time, zone, part.path)
        return replace(part, start_time=time.isoformat(), time_source=source)

    found, asked = [], list[Part]()
    for deployment in deployments:
        parts = [part if part.path in doubtful else timed(part) for part in deployment.parts]
        found.append(replace(deployment, parts=parts))
        asked += (part for part in parts if part.path in doubtful and not sheet_times(deployment))
    return found, _question(asked, doubtful[asked[0].path]) if asked else None


def _times_in_names(
    paths: list[Path], order: str | None
) -> tuple[dict[Path, datetime], dict[Path, NameTime]]:
    """Those that are sure, and those with two dates. Names of one form share their order of day and month."""
    forms, in_folder = defaultdict[str, dict[Path, NameTime]](dict), Counter(path.parent for path in paths)
    for path in paths:
        if (name := read_name_time(path)) and not (name.in_folder and in_folder[path.parent] > 1):
            forms[re.sub(r"\d+", "0", f"{name.before}/{name.date_text}/{name.number is None}")][path] = name
    sure, doubtful = {}, {}
    for names in forms.values():
        if _are_file_numbers(list(names.values())):
            continue
        names = {path: name for path, name in names.items() if name.time is not None}
        orders = {order} if order else _shared_orders(names)
        for path, name in names.items():
            if order and order not in name.dates:
                raise UsageError(f"--date-order is {order}, but then {path.name} has no date in its name.")
            own = (orders & name.dates.keys()) or set(name.dates)
            if len({name.dates[each] for each in own}) > 1:
                doubtful[path] = replace(name, dates={each: name.dates[each] for each in sorted(own)})
            elif not _is_contradicted(path, name, time := name.moment(min(own))):
                sure[path] = time
    return sure, doubtful


def _are_file_numbers(names: list[NameTime]) -> bool:
    """As in `2025-06-01_0001`: some are no time of day, or they count up from 1."""
    numbers = {name.number for name in names if name.number is not None}
    counting = 1 in numbers and max(numbers) < SMALLEST_TIME_AFTER_AN_HOUR
    return counting or (bool(numbers) and any(name.time is None for name in names))


def _shared_orders(names: dict[Path, NameTime]) -> set[str]:
    """Those under which every name has a date. The time inside a file can rule out more."""
    orders = set(DATE_ORDERS).intersection(*(name.dates for name in names.values()))
    for path, name in names.items():
        if len({name.dates[each] for each in orders}) > 1 and (inside := _time_inside(path)):
            agreeing = {each for each in orders if _is_same_moment(name.moment(each), inside)}
            orders = agreeing or orders
    return orders


def _is_contradicted(path: Path, name: NameTime, time: datetime) -> bool:
    """Digits that may be a number, and a folder's time, yield to another time of that day inside the file."""
    if (name.number is None and not name.in_folder) or not (inside := _time_inside(path)):
        return False
    return _apart_s(time, inside) < 86_400 and not _is_same_moment(time, inside)


def _is_same_moment(one: datetime, other: datetime) -> bool:
    """In whatever zones they are written."""
    apart_s = _apart_s(one, other)
    return apart_s < MAX_ZONES_APART_S and (apart_s + MAX_STAMP_ERROR_S) % ZONE_STEP_S < 2 * MAX_STAMP_ERROR_S


def _apart_s(one: datetime, other: datetime) -> float:
    return abs((one.replace(tzinfo=None) - other.replace(tzinfo=None)).total_seconds())


def _time_inside(path: Path) -> datetime | None:
    return exif_time(path) if is_still(path) else stated_time(path)


def _in_repeated_hour(time: datetime, zone: tzinfo, path: Path) -> datetime:
    """In the hour that comes twice, a file's metadata or the moment it was saved may tell which it is."""
    readings = both_readings(time, zone)
    if readings[0] >= readings[1] or not (header := read_header(path)):
        return time
    inside, starts = stated_time(path), []
    if inside and inside.tzinfo and _apart_s(time, inside) > MAX_STAMP_ERROR_S:
        starts.append(inside.timestamp())
    with suppress(OSError):
        starts.append(path.stat().st_mtime - (header.duration_s or 0))
    for start in starts:
        for fold, reading in enumerate(readings):
            if abs(start - reading) <= MAX_STAMP_ERROR_S:
                return time.replace(tzinfo=zone, fold=fold)
    return time


def _question(parts: list[Part], name: NameTime) -> str:
    others = f", and so can that of {len(parts) - 1} more file(s)" * (len(parts) > 1)
    choices = (f"  --date-order {order}  {day.day} {day:%B %Y}" for order, day in name.dates.items())
    request = (
        f"The date of {parts[0].name} can be read in more than one way{others}. Say which, by adding one of:"
    )
    return "\n".join([request, *choices])


def _parse_date_order(text: str | None) -> str | None:
    if text and text.strip().lower() not in DATE_ORDERS:
        raise UsageError(
            f"--date-order is {text}. Give dmy (day first), mdy (month first) or ymd (year first)."
        )
    return text.strip().lower() if text else None


def _parse_camera_clock(text: str | None) -> tzinfo | None:
    """None for local time."""
    if not text or text.strip().lower() == "local":
        return None
    if not isinstance(zone := find_zone(text), timezone):
        raise UsageError(
            f"--camera-clock is {text}. Give local, if the cameras showed the time of --timezone; "
            "or utc, or an offset such as +01:00."
        )
    return zone
