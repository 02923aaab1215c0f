"""EventMeasure's table of points: one click on each fish that an analyst named."""

import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.core.image_set import LabelledCrop
from shoalwatch.core.labels import REPAIRS_SAID
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.formats.media import MediaIndex
from shoalwatch.formats.numbers import number, whole_number
from shoalwatch.formats.sheet import Table, has_header

_COLUMNS = {"filename", "frame", "imagecol", "imagerow"}
_PLACEHOLDERS = {"", "na", "unknown", "unidentified", "sp", "spp", "sus", "larval", "baitfish"}
"""SUS is "small unidentified species"."""
_FILLER_WORDS = {"opcode", "op", "drop", "deployment", "sample", "bruv", "bruvs", "left", "right"}


def _is_header(keys: list[str]) -> bool:
    return {key.replace("_", "") for key in keys} >= _COLUMNS


def is_points_file(path: Path) -> bool:
    return has_header(path, _is_header)


def read_points(path: Path, listener: Listener) -> list[LabelledCrop]:
    """Points that stand for several fish are left out, and so are those whose video is not here."""
    table = Table(path, _is_header, "header row of EventMeasure points")
    rows = [(line, {key.replace("_", ""): cell for key, cell in row.items()}) for line, row in table]
    videos = _VideoFinder(path, [row for _, row in rows])
    find_video, spellings = cache(videos.find), usual_names([row for _, row in rows])
    crops, absent, schools = [], dict[tuple[str, str], str](), 0
    for line, row in rows:
        with parse_errors(path, f"line {line}"):
            x, y, frame = (number(row[key], table.decimal_mark) for key in ("imagecol", "imagerow", "frame"))
            point, index = (x, y), whole_number(frame, "frame")
            if min(index, *point) < 0:
                raise ValueError("its frame or its point is below zero")
            key, name = (row.get("opcode", ""), row["filename"]), point_name(row)
            if number(row.get("number", "1")) > 1:
                schools += 1
            elif key not in absent:
                try:
                    video = find_video(*key)
                except ValueError as error:
                    absent[key] = str(error)
                    continue
                name = spellings.get(name, name)
                crops.append(
                    LabelledCrop(path=video, name=name, group=key[0] or str(video), index=index, box=point)
                )
    causes = list(absent.values())
    if causes and not crops:
        raise InputError(
            f"{path}: {causes[0]}. Put each drop's videos in a folder there, named after its OpCode."
        )
    for cause in causes[:REPAIRS_SAID]:
        listener.say(f"{path.name}: {cause}, so its points are left out.")
    if causes[REPAIRS_SAID:]:
        listener.say(f"... and the points of {len(causes) - REPAIRS_SAID} more such videos.")
    if schools:
        listener.say(f"{path.name}: left out {schools} point(s) that stand for several fish.")
    for name, usual in spellings.items():
        listener.say(f"{path.name}: {name} has the code of {usual}, and is read as that.")
    return crops


def point_name(row: dict[str, str]) -> str:
    """`Gadus morhua`, `Gadus spp`, `Gadidae` or, for a form that the analyst tells apart, `Gadidae sp1`."""
    family, genus, species = (
        "" if row.get(key, "").casefold().rstrip(".") in _PLACEHOLDERS else row[key]
        for key in ("family", "genus", "species")
    )
    if genus:
        return f"{genus} {species or 'spp'}"
    return f"{family} {species}" if family and re.fullmatch(r"sp\d+", species) else family or UNKNOWN


def usual_names(rows: list[dict[str, str]]) -> dict[str, str]:
    """From each rarer spelling to the commonest one of a species with the same code."""
    spellings = defaultdict[str, Counter[str]](Counter)
    for row in rows:
        name = point_name(row)
        if re.fullmatch(r"[1-9]\d+", row.get("code", "")) and re.fullmatch(r"\S+ (?!spp?\d*$)\S+", name):
            spellings[row["code"]][name] += 1
    return {
        name: names.most_common(1)[0][0]
        for names in spellings.values()
        for name, _ in names.most_common()[1:]
    }


class _VideoFinder:
    """Cameras reuse their file names, so a video is known by its name and its drop together."""

    def __init__(self, points: Path, rows: list[dict[str, str]]) -> None:
        self._media = MediaIndex(points)
        self._drops_of = defaultdict[str, set[tuple[str, ...]]](set)
        for row in rows + _movie_sequences(points):
            self._drops_of[row.get("filename", "").casefold()].add(_drop_key(row.get("opcode", "")))
        self._drops = set().union(*self._drops_of.values()) - {()}

    def find(self, opcode: str, written: str) -> Path:
        if not opcode:
            return self._media.find(written)
        drops = {video: self._drop_of(video) for video in self._media.named(written)}
        own, unclaimed = (
            [video for video in drops if drops[video] == key] for key in (_drop_key(opcode), None)
        )
        if len(found := own or unclaimed) != 1:
            cause = f"could be {found[0]} or {found[1]}" if found else f"is not in {self._media.root}"
            raise ValueError(f"{written} of OpCode {opcode} {cause}")
        if not own and len(self._drops_of[written.casefold()]) > 1:
            raise ValueError(f"several drops have a {written}, and {found[0]} is in no folder named {opcode}")
        return found[0]

    def _drop_of(self, video: Path) -> tuple[str, ...] | None:
        """The drop after which the innermost of a video's folders is named."""
        folders = (folder for folder in video.parents if folder.is_relative_to(self._media.root))
        return next((key for folder in folders if (key := _drop_key(folder.name)) in self._drops), None)


def alike_drops(deployment: str, names: list[str]) -> list[str]:
    """The names that stand for a deployment: `7` for `Drop 007`, or for `March/Drop 7` if none is closer."""
    if deployment in names:
        return [deployment]
    for key in filter(None, map(_drop_key, (deployment, deployment.rpartition("/")[2]))):
        if alike := [name for name in names if _drop_key(name) == key]:
            return alike
    return []


def _drop_key(name: str) -> tuple[str, ...]:
    """`7`, `007` and `Drop 7 left` are one drop."""
    name = re.sub(r"^(\d+)\.0$", r"\1", name)  # as pandas saves a whole number
    words = [word.lstrip("0") or "0" for word in re.findall(r"\d+|[^\W\d_]+", name.casefold())]
    return tuple(word for word in words if word not in _FILLER_WORDS)


def _movie_sequences(points: Path) -> list[dict[str, str]]:
    """The table beside the points that lists every video of every drop, if it was exported too."""
    name = re.sub(r"points(?=\.\w+$)", "movieseq", points.name.casefold())
    tables = (file for file in points.parent.iterdir() if file.name.casefold() == name and file != points)
    return [row for file in tables for _, row in Table(file, lambda keys: "filename" in keys, "header row")]
