"""Read a deployment's files as sampled frames on one clock.

Footage is read in segments, none of which depends on the frames of another, so a run can resume at any one.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from shoalwatch.analysis.sources.frames import ReadCursor, SampledFrame
from shoalwatch.core.analysis import Deployment, Part
from shoalwatch.core.coverage import Coverage
from shoalwatch.core.errors import InputError, ShoalwatchError
from shoalwatch.core.files import fingerprint
from shoalwatch.models.detector import Detector
from shoalwatch.video.reader import Gap


class FileSource(ABC):
    """One pass over a deployment. Its coverage is whole once `frames` has run out."""

    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self.cursor = ReadCursor(Coverage(deployment.name, deployment.start_s, deployment.end_s))

    @property
    def coverage(self) -> Coverage:
        return self.cursor.coverage

    @property
    @abstractmethod
    def expected_frames(self) -> float:
        """Roughly how much work there is."""

    @abstractmethod
    def progress(self, item: SampledFrame | Gap) -> float:
        """How many of the expected frames are done, once this item is."""

    @abstractmethod
    def frames(self, detector: Detector) -> Iterator[SampledFrame | Gap]:
        """The frames, ready for this detector. During a long gap it yields that gap so far, now and again."""

    def _copy_cursor(self, **changes: Any) -> ReadCursor:
        return replace(self.cursor, coverage=self.coverage.copy(), **changes)

    def _note_damage(self, part: Part, cause: str) -> None:
        check_unchanged(part)
        self.coverage.damaged = True
        self.coverage.add_note(part.name, cause)


def check_unchanged(part: Part) -> None:
    """A drive that goes away must not be taken for damaged footage."""
    if part.fingerprint and fingerprint(part.path) != part.fingerprint:
        raise ShoalwatchError(
            f"{part.path} has gone or changed since the run began, or a worker cannot see it. If its drive "
            "was unplugged, connect it and run the same command again: the work so far is kept."
        )


def check_present(part: Part) -> None:
    if not part.fingerprint and not (part.path.is_absolute() and part.path.exists()):
        raise InputError("it is not among the input files")
