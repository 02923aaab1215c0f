"""EventMeasure's table of points: one click on each fish that an analyst named."""

from pathlib import Path

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.core.image_set import LabelledCrop
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.formats.media import MediaIndex
from shoalwatch.formats.sheet import Table, has_header, number, whole_number

_COLUMNS = {"filename", "frame", "imagecol", "imagerow"}
_PLACEHOLDERS = {"", "unknown", "sp", "sp.", "spp", "spp."}


def _is_header(keys: list[str]) -> bool:
    return set(keys) >= _COLUMNS


def is_points_file(path: Path) -> bool:
    return has_header(path, _is_header)


def read_points(path: Path, listener: Listener) -> list[LabelledCrop]:
    """Points that stand for several fish are left out, and so are those whose video is not here."""
    media, crops, absent, schools = MediaIndex(path), [], {}, 0
    for line, row in Table(path, _is_header, "header row of EventMeasure points"):
        with parse_errors(path, f"line {line}"):
            point, index = (
                (number(row["imagecol"]), number(row["imagerow"])),
                whole_number(row["frame"], "frame"),
            )
            if min(index, *point) < 0:
                raise ValueError("its frame or its point is below zero")
            if number(row.get("number", "1")) > 1:
                schools += 1
            elif (written := row["filename"]) not in absent:
                try:
                    video = media.find(written)
                    crops.append(LabelledCrop(video, _name(row), row.get("opcode", str(video)), index, point))
                except ValueError as error:
                    absent[written] = str(error)
    if absent and not crops:
        raise InputError(
            f"{path}: {next(iter(absent.values()))}. Put the videos in that folder, or below it."
        )
    for cause in absent.values():
        listener.say(f"{path.name}: {cause}, so its points are left out.")
    if schools:
        listener.say(f"{path.name}: left out {schools} point(s) that stand for several fish.")
    return crops


def _name(row: dict[str, str]) -> str:
    """`Gadus morhua`, `Gadus spp` or `Gadidae`."""
    family, genus, species = (
        "" if row.get(key, "").casefold() in _PLACEHOLDERS else row[key]
        for key in ("family", "genus", "species")
    )
    return f"{genus} {species or 'spp'}" if genus else family or UNKNOWN
