"""Where each deployment lies in the calendar, and which camera filmed it."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from shoalwatch.core.analysis import Deployment, FileSpan, Problem
from shoalwatch.formats.dates import parse_timezone
from shoalwatch.measures.cameras import Span, cameras_of
from shoalwatch.measures.daylight_saving import MAX_JOIN_S, Stamp, both_readings, instants

SOURCES = {"sheet": "the sheet", "name": "the file's name", "metadata": "the file's metadata", "exif": "EXIF"}
MIXED = (
    "some files give their time in a zone and others give none, so their hours may not agree. Add --timezone"
)


class _FileStart(NamedTuple):
    offset_s: float
    """On the deployment's clock."""
    stamp: Stamp


class Timeline:
    """An instant is in seconds since 1970. With no zone at all, the cameras' own times stand in for UTC."""

    def __init__(self, footage: Iterable[tuple[Deployment, list[FileSpan]]], timezone: str | None) -> None:
        self.problems: list[Problem] = []
        self._sources: dict[str, str] = {}
        deployments, files, sheet = [], dict[str, list[_FileStart]](), dict[str, datetime]()
        for deployment, spans in footage:
            deployments.append(deployment)
            name, own, listed = deployment.name, _file_starts(deployment, spans), sheet_times(deployment)
            if listed and (not own[1:] or len(listed) == len(deployment.parts) > 1):
                own = _listed_starts(deployment, spans, listed)
            elif listed:
                sheet[name] = listed[0]
            if own:
                files[name] = own
                sources = (part.time_source for part in deployment.parts if part.start_time)
                self._sources[name] = "sheet" if listed else next(sources)
        times = [*sheet.values(), *(each.stamp.time for own in files.values() for each in own)]
        self.zone = parse_timezone(timezone) if timezone else self._own_zone(times)
        """That of the tables. None if the times are as the cameras gave them, in no known zone."""
        zone = self.zone or UTC
        periods = {name: _period(own, zone) for name, own in files.items()}
        self._cameras = cameras_of(deployments, periods)
        self._shifts = self._place(files, zone)
        """For each file of a deployment, its offset, and what to add to the deployment's clock from there."""
        for name, time in sheet.items():  # the sheet corrects a camera's clock, which still spaces its files
            error_s = both_readings(time, zone)[0] - self._shifts[name][0][1]
            self._shifts[name] = [(offset_s, by_s + error_s) for offset_s, by_s in self._shifts[name]]

    def camera(self, name: str) -> str:
        """Empty if there is only one."""
        return self._cameras.get(name, "")

    def source(self, name: str) -> str | None:
        return self._sources.get(name)

    def start(self, name: str) -> datetime | None:
        """Of the deployment's footage."""
        return self.date_time(name, 0)

    def describe(self, name: str) -> str:
        if not (start := self.start(name)):
            return "not known"
        return f"{start.isoformat(' ', 'seconds')}, from {SOURCES[self._sources[name]]}"

    def date_time(self, name: str, time_s: float) -> datetime | None:
        instant = self.instant(name, time_s)
        return None if instant is None else self.local(instant)

    def local(self, instant: float) -> datetime:
        time = datetime.fromtimestamp(round(instant, 3), self.zone or UTC)
        return time if self.zone else time.replace(tzinfo=None)

    def instant(self, name: str, time_s: float) -> float | None:
        if not (shifts := self._shifts.get(name)):
            return None
        return time_s + shifts[max(bisect_right(shifts, (time_s, math.inf)) - 1, 0)][1]

    def spans(self, name: str, start_s: float, end_s: float) -> Iterator[Span]:
        """The instants between which a stretch of a deployment was filmed, file by file."""
        shifts = self._shifts.get(name, [])
        edges = [-math.inf, *(offset_s for offset_s, _ in shifts[1:]), math.inf]
        for number, (_, by_s) in enumerate(shifts):
            if (first := max(start_s, edges[number])) < (last := min(end_s, edges[number + 1])):
                yield first + by_s, last + by_s

    def _own_zone(self, times: list[datetime]) -> tzinfo | None:
        offsets = [time.utcoffset() for time in times]
        known = [offset for offset in offsets if offset is not None]
        if known and None in offsets:
            self.problems.append(Problem("", "clock time", MIXED))
        if not known or (None in offsets and not any(known)):
            return None
        return timezone(next(filter(None, known), timedelta()))

    def _place(
        self, files: dict[str, list[_FileStart]], zone: tzinfo
    ) -> dict[str, list[tuple[float, float]]]:
        by_camera = defaultdict[str, list[tuple[str, _FileStart]]](list)
        for name, own in files.items():
            by_camera[self._cameras[name]] += ((name, each) for each in own)
        shifts = defaultdict[str, list[tuple[float, float]]](list)
        for starts in by_camera.values():
            found, notes = instants([start.stamp for _, start in starts], zone)
            for (name, start), instant in zip(starts, found, strict=True):
                shifts[name].append((start.offset_s, instant - start.offset_s))
            names = {start.stamp: name for name, start in starts} if notes else {}
            self.problems += (Problem(names[stamp], stamp.path.name, cause) for stamp, cause in notes)
        return dict(shifts)


def sheet_times(deployment: Deployment) -> list[datetime]:
    """A deployment on several rows of the sheet has a time from each."""
    for column in "date_time", "datetime", "date":
        if ":" in (cell := deployment.metadata.get(column, "")):
            with suppress(ValueError):
                return [datetime.fromisoformat(text) for text in cell.split("; ")]
    return []


def _listed_starts(deployment: Deployment, spans: list[FileSpan], times: list[datetime]) -> list[_FileStart]:
    parts = deployment.parts
    if len(times) == len(parts) and spans:
        return [
            _FileStart(offset_s, Stamp(times[part], length_s, parts[part].path))
            for part, offset_s, length_s in spans
        ]
    length_s = max((span.offset_s + span.length_s for span in spans), default=0.0)
    return [_FileStart(0.0, Stamp(times[0], length_s, parts[0].path))]


def _file_starts(deployment: Deployment, spans: list[FileSpan]) -> list[_FileStart]:
    """The first file that has a time, and each later one that does not simply follow on.

    The pieces of one recording may all bear its start, or each its own end. Only a name is trusted to say
    that a file starts before the last one has ended.
    """
    parts, starts = deployment.parts, list[_FileStart]()
    if all(span.part for span in spans):  # it lies before the window, or could not be read
        spans = [FileSpan(0, 0.0, 0.0), *spans]
    for number, offset_s, length_s in sorted(spans, key=lambda span: span.offset_s):
        if not (part := parts[number]).start_time:
            continue
        stamp = Stamp(datetime.fromisoformat(part.start_time), length_s, part.path)
        if starts:
            last = starts[-1]
            later_s = both_readings(stamp.time, UTC)[0] - both_readings(last.stamp.time, UTC)[0]
            pause_s = later_s - (offset_s - last.offset_s)
            if not later_s or (pause_s <= MAX_JOIN_S and part.time_source != "name"):
                starts[-1] = last._replace(
                    stamp=last.stamp._replace(length_s=offset_s + length_s - last.offset_s)
                )
                continue
        starts.append(_FileStart(offset_s, stamp))
    return starts


def _period(starts: list[_FileStart], zone: tzinfo) -> Span:
    first, last = starts[0].stamp, starts[-1].stamp
    return both_readings(first.time, zone)[0], both_readings(last.time, zone)[0] + last.length_s
