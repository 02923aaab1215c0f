"""Know footage by its content: the same file under another name, or a copy that was cut short."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from shoalwatch.analysis.sources.video import declared_length
from shoalwatch.core.analysis import Deployment, FileSpan, Part
from shoalwatch.core.files import fingerprint
from shoalwatch.video.stills import is_still

HEAD_BYTES, LONG_HEAD_BYTES, MAX_ALIKE = 1024, 8192, 16
"""A recorder's clips may all begin alike. Where many do, more of each is compared, and not every pair."""
MAX_SHARED_S = 0.25
"""Two windows that meet may share this much, since the lengths of files are not exact."""
_EMPTY = hashlib.sha256(b"0").hexdigest()
"""The fingerprint of a file of no bytes."""


def identify(path: Path, name: str) -> Part:
    size = 0
    if head := _head(path, HEAD_BYTES):
        with suppress(OSError):
            size = path.stat().st_size
    return Part(path, name, fingerprint(path), size, head)


def _head(path: Path, length: int) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.sha256(file.read(length)).hexdigest()[:16]
    except OSError:
        return ""


def content_of(deployment: Deployment) -> list[str]:
    """The fingerprints of its files. A file that is missing or empty has no content to be known by."""
    return [part.fingerprint for part in deployment.parts if part.fingerprint not in ("", _EMPTY)]


def content_of_all(deployments: Iterable[Deployment]) -> set[str]:
    return {content for deployment in deployments for content in content_of(deployment)}


def fuller_copies(parts: Iterable[Part], candidates: Iterable[Part]) -> dict[str, Part]:
    """By a part's fingerprint: the longest candidate that begins with all of that part's bytes."""
    videos = sorted((part for part in candidates if not is_still(part.path)), key=lambda part: -part.size)
    alike = Counter(part.head for part in videos)

    def head(part: Part) -> str:
        is_common = alike[part.head] > MAX_ALIKE
        return (_head(part.path, LONG_HEAD_BYTES) or part.fingerprint) if is_common else part.head

    by_head, copies = defaultdict(list), {}
    for candidate in videos:
        by_head[head(candidate)].append(candidate)
    for part in parts:
        for candidate in by_head[head(part)] if part.size and not is_still(part.path) else []:
            if candidate.size > part.size and fingerprint(candidate.path, part.size) == part.fingerprint:
                copies[part.fingerprint] = candidate
                break
    return copies


def shares_files(first: Deployment, second: Deployment) -> bool:
    return not set(content_of(first)).isdisjoint(content_of(second))


def overlap(first: Deployment, second: Deployment, first_spans: Sequence[FileSpan] = ()) -> bool:
    """Whether the two would count some of the same footage. One file may end one drop and begin the next.

    `first_spans` say where the first one's files lie, since they may no longer be here to be measured.
    """
    if content_of(first) == content_of(second):
        return first.start_s < second.end_s and second.start_s < first.end_s
    ours, theirs = _counted_stretches(first, first_spans), _counted_stretches(second, ())
    return any(
        min(ours[file][1], theirs[file][1]) - max(ours[file][0], theirs[file][0]) > MAX_SHARED_S
        for file in ours.keys() & theirs.keys()
    )


def _counted_stretches(deployment: Deployment, spans: Sequence[FileSpan]) -> dict[str, tuple[float, float]]:
    """By fingerprint: where the window opens and closes, on that file's own clock."""
    if not has_window(deployment):
        return dict.fromkeys(content_of(deployment), (0.0, math.inf))
    return {
        deployment.parts[part].fingerprint: (
            max(deployment.start_s - offset_s, 0),
            min(deployment.end_s - offset_s, length_s),
        )
        for part, offset_s, length_s in spans or _declared_spans(deployment)
        if deployment.parts[part].fingerprint
    }


def _declared_spans(deployment: Deployment) -> Iterator[FileSpan]:
    offset_s = 0.0
    for number, length_s in enumerate(map(declared_length, deployment.parts)):
        yield FileSpan(number, offset_s, length_s or math.inf)
        offset_s += length_s or 0


def has_window(deployment: Deployment) -> bool:
    return bool(deployment.start_s or deployment.duration_s)
