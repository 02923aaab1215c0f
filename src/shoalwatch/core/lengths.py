"""Where a fish's snout and tail are in each camera, and the length that follows."""

from dataclasses import dataclass
from typing import Literal

from shoalwatch.core.frame import Size

LengthState = Literal["pending", "failed", "rejected", "proposal", "accepted", "clicks"]
"""Not tried yet, tried in vain, withdrawn by a person; or proposed, accepted as proposed, placed by hand."""
Point = tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class View:
    """A fish's two ends in one frame of one camera."""

    time_s: float
    """On that camera's clock."""
    footage: str
    """The file's fingerprint."""
    frame: int
    """Counted within that file."""
    size: Size
    ends: tuple[Point, Point]
    """The snout, then the tail."""


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What came of trying to measure one fish automatically."""

    fish: list[float]
    """The time and the box of the fish, in the frame in which it was measured or else sought."""
    left: View | None = None
    right: View | None = None
    offset_s: float | None = None
    """The right camera's clock less the left's, as it was known at the time."""
    notes: tuple[str, ...] = ()
    """Why it is doubtful or, with no views, why it failed."""


@dataclass(frozen=True, kw_only=True)
class FishLength:
    """One fish that has a length, or should have one."""

    track: int
    taxon: str
    fish: list[float]
    """Its time and box: in the MaxN frame if it is there."""
    at_max_n: bool
    state: LengthState
    left: View | None = None
    right: View | None = None
    length_mm: float | None = None
    """This and the next three need both views and a calibration."""
    range_mm: float | None = None
    rms_mm: float | None = None
    precision_mm: float | None = None
    doubts: tuple[str, ...] = ()
    """In plain words: why the length is left out of biomass, or why there is none."""

    @property
    def by_person(self) -> bool:
        return self.state in ("accepted", "clicks")
