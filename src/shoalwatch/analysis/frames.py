"""Sampled frames, and the places from which footage can be read on."""

from dataclasses import dataclass, field
from typing import Any

from shoalwatch.core.analysis import Problem
from shoalwatch.core.frame import Frame
from shoalwatch.video.reader import Gap


@dataclass
class ReadCursor:
    """How far a deployment has been read, and the account so far."""

    part: int = 0
    """The file that is being read. Stills are counted in order of time."""
    offset_s: float = 0.0
    """Where that file starts on the clock."""
    frame: tuple[int, float] | None = None
    """The index and time, in that file, of the frame to go on with."""
    gaps: list[Gap] = field(default_factory=list)
    damage: str | None = None
    """These two are of that file, and are booked when it ends."""
    problems: list[Problem] = field(default_factory=list)
    analysed_s: float = 0.0
    seen: bool = False
    damaged: bool = False
    unbroken: bool = False
    """Whether the next frame follows on from the last."""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> "ReadCursor":
        place = cls(**fields)
        place.gaps = [Gap(**each) for each in fields["gaps"]]
        place.problems = [Problem(**each) for each in fields["problems"]]
        return place


@dataclass(frozen=True, eq=False)
class SampledFrame:
    """A sampled frame, placed in its deployment."""

    frame: Frame
    part: int
    time_s: float
    continuous: bool
    """False for a still, and for the first frame after a gap."""
    place: ReadCursor | None = None
    """If it opens a piece: from where to read it again."""
