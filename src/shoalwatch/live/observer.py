"""What a live camera tells those who show it or pass it on. All times are Unix times."""

from dataclasses import dataclass, field
from typing import Literal

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.frame import Frame

NO_PICTURE, NORMAL = "no picture", "normal"

UsualBands = dict[str, list[list[float | None]]]
"""For each measure, its low, usual and high value in each `BAND_STEP_S` of today. None is not yet learned."""
BAND_STEP_S = 600
Passage = dict[str, dict[str, int]]
"""Crossings by direction and taxon. The net count is the first direction's less the second's."""


@dataclass(frozen=True, kw_only=True)
class LiveEvent:
    """One that lasts is told twice: first with no `end_s`, and then with that and its `ending`."""

    camera: str
    kind: str
    start_s: float
    message: str
    end_s: float | None = None
    ending: Literal["", "all clear", "no longer followed"] = ""
    score: float | None = None
    clip: str | None = None
    """Its path in the camera's folder."""
    picture: bytes | None = None


@dataclass(frozen=True, kw_only=True)
class CameraStatus:
    unix_s: float
    problem: str | None
    """Why there is no picture. The counts and the activity are then None."""
    counts: dict[str, int] | None = None
    crowded: bool = False
    activity: float | None = None
    usual_activity: float | None = None
    state: str | None = None
    """The behaviour model's, where there is one."""
    state_score: float | None = None
    departures: list[str] = field(default_factory=list)
    """The kinds that are going on."""
    days_to_learn: int = 0
    passage_today: Passage | None = None


class Observer:
    """Ignores everything. Its methods are called between frames, so they must not wait for anything."""

    def frame(self, unix_s: float, frame: Frame, fish: TrackedDetections) -> None:
        """Each frame that is analysed, with the fish that are counted in it."""

    def status(self, status: CameraStatus) -> None:
        """Once a second."""

    def event(self, event: LiveEvent) -> None:
        """As it begins, and as it ends."""

    def usual_day(self, bands: UsualBands) -> None:
        """Once a minute."""
