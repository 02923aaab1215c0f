"""Join the numbered pieces of a recording.

Most cameras count their files up whether a recording goes on or a new one starts. So a file joins the one
before it only where their times, or else their sizes, show that it follows on.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from shoalwatch.video.chapters import chapter_of, chapters_between, is_chapter, recording_of
from shoalwatch.video.header import Header, read_header, stated_length
from shoalwatch.video.metadata import recorded_at
from shoalwatch.video.seeking import SparseReader
from shoalwatch.video.stills import is_still

CAMERA_STEM = r"(?<![a-z])(g[hxsp]|gopr|ma[hq]|mvi_|dji_|dsc_?|img_|vid_?|c)\d{4,}"
"""The names that cameras give their files."""
_SPLITTING_CAMERA = re.compile(
    r"(?<![a-z])(ma[hq]\d{5}|c\d{4}|mvi_\d{4}|dji_\d{4}|\d{5}\.m2?ts|(left|right)[ _-]?\d+\.)", re.IGNORECASE
)
"""Files so named are not a trail camera's clips, which also have one length and show one scene."""
_TIME_STAMP = re.compile(r"\d{4}(\D?\d\d){4,5}([._]\d{3}(?=\D|$)(?<![._]0\d\d))?|(?<!\d)1\d{9}(\d{3})?(?!\d)")
_COUNTER = re.compile(r"(\d+)(\D*)$")

FULL_FILE_BYTES = (2.0e9, 2**31), (3.7e9, 2**32)
"""Cameras close a file a little short of 2 or 4 GiB, the limits of their cards' file systems."""
MIN_LONG_PIECE_S = 240
MAX_MISSING_PIECES = 3


class _Numbered(NamedTuple):
    series: tuple[Path, str]
    """Its folder, and its name without the number."""
    number: int


def group_recordings(paths: Iterable[Path]) -> list[list[Path]]:
    """Each recording's files in order. The recordings are in the order in which they were first given."""
    positions = {path: position for position, path in enumerate(paths)}
    chapters, series = defaultdict(list), defaultdict(list)
    for path in positions:
        if numbered := _numbered(path):
            series[numbered.series].append((numbered.number, path))
        else:
            chapters[recording_of(path)].append(path)
    recordings = [sorted(files, key=chapter_of) for files in chapters.values()]
    for files in series.values():
        recordings += _split_series([path for _, path in sorted(files)])
    return sorted(recordings, key=lambda files: min(map(positions.__getitem__, files)))


def follows_on(earlier: Path, later: Path) -> bool:
    """Whether two files of one deployment are pieces of one recording, with no pause between them."""
    if recording_of(earlier) == recording_of(later):
        return True
    timed = _times_follow(earlier, later, 1)
    return _steps(earlier, later) == 1 and _sizes_follow(earlier, later, 0) if timed is None else timed


def missing_between(earlier: Path, later: Path) -> list[Path]:
    """The files that should lie between two of one recording."""
    steps = _steps(earlier, later)
    if not 1 < steps <= MAX_MISSING_PIECES + 1 or not _times_follow(earlier, later, steps):
        return chapters_between(earlier, later)
    counter = _COUNTER.search(earlier.stem)
    assert counter
    before, digits, after = earlier.stem[: counter.start()], counter[1], counter[2]
    return [earlier.with_stem(f"{before}{int(digits) + n:0{len(digits)}}{after}") for n in range(1, steps)]


def _numbered(path: Path) -> _Numbered | None:
    """A date and time in the name is no part of the number, and may differ from piece to piece."""
    name = _TIME_STAMP.sub("@", path.stem).casefold()
    if is_still(path) or is_chapter(path) or not (counter := _COUNTER.search(name)):
        return None
    rest = f"{name[: counter.start()]}#{counter[2]}{path.suffix.lower()}"
    return _Numbered((path.parent, rest), int(counter[1]))


def _steps(earlier: Path, later: Path) -> int:
    """How far the number goes up. It is 0 between files of different series."""
    first, second = _numbered(earlier), _numbered(later)
    return second.number - first.number if first and second and first.series == second.series else 0


def _split_series(files: list[Path]) -> list[list[Path]]:
    """A file that cannot be opened is a piece if the one before it is full, or if times bridge it."""
    if not files[1:]:
        return [files]
    longest_s = max(map(stated_length, files))
    recordings, unopened = [files[:1]], list[Path]()
    for path in files[1:]:
        last = recordings[-1][-1]
        if _joins(last, path, longest_s):
            recordings[-1] += [*unopened, path]
            unopened = []
        elif not read_header(path):
            unopened.append(path)
        else:
            recordings += [*([each] for each in unopened), [path]]
            unopened = []
    return recordings + [[each] for each in unopened]


def _joins(earlier: Path, later: Path, longest_s: float) -> bool:
    steps = _steps(earlier, later)
    if not 0 < steps <= MAX_MISSING_PIECES + 1:
        return False
    first, second = read_header(earlier), read_header(later)
    if first and second and first.size != second.size:
        return False
    timed = _times_follow(earlier, later, steps)
    if steps == 1:
        return _sizes_follow(earlier, later, longest_s) if timed is None else timed
    return bool(timed and first and _may_be_cut_off(earlier, first, longest_s))


def _times_follow(earlier: Path, later: Path, steps: int) -> bool | None:
    """None if the files give no times, or both give the time at which the whole recording began."""
    first, second = read_header(earlier), read_header(later)
    if not (first and first.duration_s and second and second.duration_s):
        return None
    expected_s = steps * first.duration_s
    tolerance_s = steps * min(max(first.duration_s / 100, 1.0), 3.0)  # the times are in whole seconds
    if second.start_s > first.start_s + expected_s / 2:  # AVCHD's clock runs on from file to file
        return abs(second.start_s - first.start_s - expected_s) <= tolerance_s
    one, other = recorded_at(earlier), recorded_at(later)
    if not one or not other or one == other:
        return None
    between_s = (other - one).total_seconds()
    stamped_at_the_end_s = expected_s - first.duration_s + second.duration_s
    return min(abs(between_s - expected_s), abs(between_s - stamped_at_the_end_s)) <= tolerance_s


def _sizes_follow(earlier: Path, later: Path, longest_s: float) -> bool:
    """A full file is enough. Converted copies are smaller, so their pictures must agree too."""
    if not (first := read_header(earlier)):
        return False
    if _is_full(first):
        return True
    return _may_be_cut_off(earlier, first, max(longest_s, stated_length(later))) and _picture_runs_on(
        earlier, later
    )


def _is_full(header: Header) -> bool:
    return any(least <= header.file_bytes <= most for least, most in FULL_FILE_BYTES)


def _may_be_cut_off(path: Path, header: Header, longest_s: float) -> bool:
    """Whether it is as long as the camera lets a file grow. The last piece of a recording is shorter."""
    length_s = header.duration_s or 0
    splits = length_s >= MIN_LONG_PIECE_S or bool(_SPLITTING_CAMERA.search(path.name))
    return _is_full(header) or (splits and length_s >= longest_s - max(longest_s / 500, 0.05) > 0)


def _picture_runs_on(earlier: Path, later: Path) -> bool:
    """Whether the picture changes no more across the join than it does in the second before it."""

    def pictures(path: Path, start_s: float, step_s: float, count: int) -> list[np.ndarray]:
        with SparseReader([path]) as video:
            frames = zip(range(count), video.frames(start_s, step_s, lambda _: (64, 36)), strict=False)
            return [frame.image for _, frame in frames]

    ending, beginning = (
        pictures(earlier, max(stated_length(earlier) - 1, 0), 0, 1000),
        pictures(later, 0, 0, 1),
    )
    if not ending or not beginning:
        return False
    within = max(cv2.absdiff(ending[-1], each).mean() for each in ending)
    return bool(cv2.absdiff(ending[-1], beginning[0]).mean() <= 1.25 * within + 1.5)
