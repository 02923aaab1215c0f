"""Which deployments are clips of one camera."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from shoalwatch.core.analysis import Deployment
from shoalwatch.formats.name_times import is_dated, read_name_time

CAMERA_COLUMNS = "camera", "camera_id", "camera_name", "cam"
SITE_COLUMNS = "site", "location", "station"
MAX_CAMERAS = 16
"""More folders or names than this in one place number the clips, and not the cameras."""
MIN_SHARED = 0.1
"""Of the shorter period, for two folders or names to have been in use at the same time."""
_NUMBERED_CAMERA = re.compile(r"(?<![a-z])(?:[ck]amera|cam|channel|ch)[-_ ]?\d\d?(?!\d)")
_NO_CAMERA = re.compile(r"[\d\W_]+|(?:sd|card|dis[ck])[-_ ]?\w{0,2}|dcim|\d{3}\w{5}|dav|e\d+", re.IGNORECASE)
"""Folders that a card or a recorder makes."""
_SERIAL_NUMBER = re.compile(r"(?<![\da-f])[\da-f]{12}$")
"""Axis cameras end a name with theirs."""

Span = tuple[float, float]


class _Label(NamedTuple):
    stated: str
    """By the sheet, or by a word such as `cam2`."""
    folder: str = ""
    name: str = ""
    """What the file's name holds besides its time."""


def cameras_of(deployments: list[Deployment], spans: Mapping[str, Span]) -> dict[str, str]:
    """Each deployment's camera. `spans` gives the start and end of those that have a time.

    The sheet says which is which. Failing that, folders and file names tell cameras apart, if they were in
    use at the same time: footage in `june` and then in `july` is of one camera.
    """
    groups = defaultdict[str, dict[str, _Label]](dict)
    for deployment in deployments:
        label = _label(deployment)
        groups[label.stated][deployment.name] = label
    cameras: dict[str, str] = {}
    for stated, labels in groups.items():
        names = _short_names(labels)
        apart = _used_together(names, spans)
        cameras |= {each: f"{stated} {name}".strip() if apart else stated for each, name in names.items()}
    return cameras if len(set(cameras.values())) > 1 else dict.fromkeys(cameras, "")


def _label(deployment: Deployment) -> _Label:
    camera, site = (
        next(filter(None, map(deployment.metadata.get, columns)), "")
        for columns in (CAMERA_COLUMNS, SITE_COLUMNS)
    )
    if camera:
        return _Label(f"{site} {camera}".strip())
    part = deployment.parts[0]
    timed = read_name_time(part.path) if part.time_source == "name" else None
    before, after = (timed.before, timed.after) if timed and not timed.in_folder else ("", "")
    folder, rest = _undated(part.path.parent), f"{before}/{after}" if timed else part.path.stem.lower()
    numbered = _NUMBERED_CAMERA.findall(f"{Path(folder).name.lower()}/{rest}")
    name = (serial[0] if (serial := _SERIAL_NUMBER.search(after)) else before).strip("-_. ")
    return _Label(" ".join(filter(None, [site, *numbered[-1:]])), folder, name)


@lru_cache(maxsize=1000)
def _undated(folder: Path) -> str:
    return "/".join(each for each in folder.parts if not (_NO_CAMERA.fullmatch(each) or is_dated(each)))


def _short_names(labels: dict[str, _Label]) -> dict[str, str]:
    """Without the folders that all share. A name that only one file has is that file's, not its camera's."""
    uses = Counter(labels.values())
    shared = len(os.path.commonprefix([label.folder.split("/") for label in uses]))  # noqa: RUF071
    full = {
        label: "/".join(filter(None, [*label.folder.split("/")[shared:], label.name if count > 1 else ""]))
        for label, count in uses.items()
    }
    unnumbered = {label: re.sub(r"[-_ ]*\d+", "", name) for label, name in full.items()}
    few = (each for each in (full, unnumbered) if len(set(each.values())) <= MAX_CAMERAS)
    names = next(few, dict.fromkeys(full, ""))
    return {deployment: names[label] for deployment, label in labels.items()}


def _used_together(names: dict[str, str], spans: Mapping[str, Span]) -> bool:
    """With no times to go by, they may have been."""
    periods: dict[str, Span] = {}
    for deployment, name in names.items():
        if span := spans.get(deployment):
            first, last = periods.get(name, span)
            periods[name] = min(first, span[0]), max(last, span[1])
    return not periods or any(
        min(one[1], other[1]) - max(one[0], other[0]) > MIN_SHARED * min(one[1] - one[0], other[1] - other[0])
        for one, other in combinations(periods.values(), 2)
    )
