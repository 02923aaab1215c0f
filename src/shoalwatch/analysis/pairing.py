"""Pair the left and right recordings of stereo rigs, by their names and folders."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from shoalwatch.analysis.cameras import SIDE, below_shared_folder, side_of
from shoalwatch.video.header import stated_length
from shoalwatch.video.metadata import recorded_at
from shoalwatch.video.pieces import CAMERA_STEM
from shoalwatch.video.stills import is_still

_CAMERA_FILE = re.compile(rf"{CAMERA_STEM}(_\d+)?(_d)?|(?<![a-z\d])(0\d{{4}}$)", re.IGNORECASE)
_COUNTER = re.compile(r"(?<![a-z\d])0\d\d+$", re.IGNORECASE)
_CARD_FOLDER = re.compile(r"dcim|\d{3}\w{5}|private|avchd|bdmv|stream|m4root|clip|mp_root", re.IGNORECASE)
_CAMERA_WORD = re.compile(r"(?<![a-z])cam(era)?s?(?![a-z\d])", re.IGNORECASE)
_TWO_PLACES = re.compile(
    r"bank|channel|slot|tank|gate|ladder|pass|arm|(?<![a-z])pen|ufer|rive", re.IGNORECASE
)
"""The left bank and the right bank each have fish of their own."""
MAX_START_ERROR_S = 300
"""How much the time between starting the two cameras may differ from drop to drop."""


class Pair(NamedTuple):
    left: list[Path]
    right: list[Path]
    label: str
    """What their paths have in common below the folder that holds both, apart from what the cameras wrote."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _Marked:
    """A recording whose path has a mark of its side."""

    files: list[Path]
    side: str
    place: str
    """Its path without the mark, and without what the camera wrote."""
    needs_time: bool
    """L01 and R01 may be a lagoon and a reef, unless they were filmed at once."""

    @cached_property
    def length_s(self) -> float:
        return sum(map(stated_length, self.files))

    @cached_property
    def start_s(self) -> float | None:
        time = recorded_at(self.files[0])
        return time.timestamp() if time else None

    def overlaps(self, other: "_Marked") -> bool:
        if self.start_s is None or other.start_s is None:
            return False
        return abs(self.start_s - other.start_s) < min(self.length_s, other.length_s) / 2


def find_pairs(recordings: list[list[Path]]) -> tuple[list[Pair], list[list[Path]]]:
    """The pairs, and the right recordings that lie beside left ones but could be matched to none."""
    videos = [files for files in recordings if not is_still(files[0])]
    names = below_shared_folder([files[0] for files in videos])
    marked = [each for files, name in zip(videos, names, strict=True) for each in _marks(files, name)]
    pairs, paired, unmatched = [], set[Path](), dict[Path, list[Path]]()
    for with_numbers in True, False:
        places = defaultdict[str, list[_Marked]](list)
        for each in (each for each in marked if each.files[0] not in paired):
            places[(each.place if with_numbers else _COUNTER.sub("", each.place)).casefold()].append(each)
        for place in places.values():
            lefts, rights = (
                [each for each in place if each.side == side and each.files[0] not in paired] for side in "lr"
            )
            if with_numbers and any(each.files[1:] for each in place) and _COUNTER.search(place[0].place):
                continue  # the numbers count pieces, of which the two cameras need not have made as many
            for left, right in _match(lefts, rights):
                pairs.append(Pair(left.files, right.files, _label(left.files[0], right.files[0])))
                paired |= {left.files[0], right.files[0]}
            if any(each.files[0] not in paired for each in lefts):
                unmatched |= {each.files[0]: each.files for each in rights if not each.needs_time}
    return pairs, [files for first, files in unmatched.items() if first not in paired]


def _marks(files: list[Path], name: str) -> Iterator[_Marked]:
    """Each way of reading the path. In `Left/R1.mp4`, only one of them will find a partner."""
    name = name.removesuffix(files[0].suffix)
    for mark in SIDE.finditer(name):
        before, after = name[: mark.start()], name[mark.end() :]
        if _TWO_PLACES.match(after.lstrip(" _-")) or _TWO_PLACES.fullmatch(_last_word(before)):
            continue
        serial = re.match(r"\d+", after) if mark["letter"] else None
        rest = before + after[serial.end() if serial else 0 :]
        words = [_without_camera_names(part) for part in rest.split("/") if not _CARD_FOLDER.fullmatch(part)]
        yield _Marked(
            files=files,
            side=side_of(mark),
            place="/".join(filter(None, words)),
            needs_time=bool(serial) and ("/" in after or not _CAMERA_FILE.search(after)),
        )


def _label(left: Path, right: Path) -> str:
    name = below_shared_folder([left, right])[0]
    marks = [each for each in _marks([left], name) if each.side == "l"]
    label = marks[0].place if marks else ""
    return _COUNTER.sub("", label).strip(" _-/") if _COUNTER.search(left.stem) else label


def _last_word(text: str) -> str:
    return re.split(r"[ _/-]", text.rstrip(" _-"))[-1]


def _without_camera_names(name: str) -> str:
    name = _CAMERA_WORD.sub("", _CAMERA_FILE.sub("", name)).replace("()", "")
    return re.sub(r"([ _.-])[ _.-]+", r"\1", name).strip(" _.-")


def _match(lefts: list[_Marked], rights: list[_Marked]) -> list[tuple[_Marked, _Marked]]:
    """In order where that fits, since a camera's clock is often wrong. Otherwise by their times."""
    in_order = list(zip(lefts, rights, strict=False))
    by_names = len(lefts) == len(rights) and not any(each.needs_time for each in lefts + rights)
    if by_names and (len(in_order) == 1 or _fit_in_order(in_order)):
        return in_order
    lefts, rights = (sorted((each for each in side if each.start_s), key=_start) for side in (lefts, rights))
    nearest = [(left, _nearest(left, rights)) for left in lefts if rights]
    return [
        (left, right) for left, right in nearest if left.overlaps(right) and _nearest(right, lefts) is left
    ]


def _fit_in_order(pairs: list[tuple[_Marked, _Marked]]) -> bool:
    """Either each right camera starts about as long after its left, or each runs about as long."""
    apart_s = [right.start_s - left.start_s for left, right in pairs if left.start_s and right.start_s]
    if len(apart_s) == len(pairs) > 0:
        return max(apart_s) - min(apart_s) <= MAX_START_ERROR_S
    lengths_s = (sorted(each.length_s for each in pair) for pair in pairs)
    return all(shorter_s >= 0.85 * longer_s - 2 for shorter_s, longer_s in lengths_s)


def _start(recording: _Marked) -> float:
    return recording.start_s or 0


def _nearest(recording: _Marked, others: list[_Marked]) -> _Marked:
    row = bisect_left(others, _start(recording), key=_start)
    return min(others[max(row - 1, 0) : row + 1], key=lambda other: abs(_start(other) - _start(recording)))
