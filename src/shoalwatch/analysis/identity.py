"""Know footage by its content: the same file under another name, or a copy that was cut short."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shoalwatch.core.analysis import Deployment, Part
from shoalwatch.core.files import fingerprint
from shoalwatch.video.stills import is_still

HEAD_BYTES = 1024
_EMPTY = hashlib.sha256(b"0").hexdigest()
"""The fingerprint of a file of no bytes."""


def identify(path: Path, name: str) -> Part:
    size, head = 0, ""
    with suppress(OSError), path.open("rb") as file:
        size, head = path.stat().st_size, hashlib.sha256(file.read(HEAD_BYTES)).hexdigest()[:16]
    return Part(path, name, fingerprint(path), size, head)


def content_of(deployment: Deployment) -> list[str]:
    """The fingerprints of its files. A file that is missing or empty has no content to be known by."""
    return [part.fingerprint for part in deployment.parts if part.fingerprint not in ("", _EMPTY)]


def fuller_copies(parts: Iterable[Part], candidates: Iterable[Part]) -> dict[str, Part]:
    """By a part's fingerprint: the longest candidate that begins with all of that part's bytes."""
    by_head = defaultdict(list)
    for candidate in sorted(candidates, key=lambda part: -part.size):
        by_head[candidate.head].append(candidate)
    copies = {}
    for part in parts:
        for candidate in by_head[part.head] if part.size and not is_still(part.path) else []:
            if candidate.size > part.size and fingerprint(candidate.path, part.size) == part.fingerprint:
                copies[part.fingerprint] = candidate
                break
    return copies


def overlap(first: Deployment, second: Deployment) -> bool:
    """Whether the two would count some of the same footage."""
    ours, theirs = content_of(first), content_of(second)
    if set(ours).isdisjoint(theirs):
        return False
    if ours == theirs:
        return first.start_s < second.end_s and second.start_s < first.end_s
    return not (has_window(first) and has_window(second))  # one file may end one drop and begin the next


def has_window(deployment: Deployment) -> bool:
    return bool(deployment.start_s or deployment.duration_s)
