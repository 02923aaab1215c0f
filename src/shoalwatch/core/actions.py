"""The steps of a review, as they are saved.

An action points at a fish by a time and a box, and not by a track's number. So it still finds that
fish after the footage has been analysed again with another detector.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from shoalwatch.core.lengths import View

Anchor = list[float]
"""A time on the deployment's clock, then a box: left, top, right and bottom."""
Side = Literal["left", "right", "up", "down"]


@dataclass(frozen=True, kw_only=True)
class TrackAction:
    fish: list[Anchor]


@dataclass(frozen=True, kw_only=True)
class Accept(TrackAction):
    """These tracks are fish. It says nothing of their names."""

    kind: Literal["accept"] = "accept"


@dataclass(frozen=True, kw_only=True)
class Reject(TrackAction):
    kind: Literal["reject"] = "reject"


@dataclass(frozen=True, kw_only=True)
class Rename(TrackAction):
    """A person's name for these tracks. One that was rejected stays rejected."""

    kind: Literal["rename"] = "rename"
    taxon: str


@dataclass(frozen=True, kw_only=True)
class Merge(TrackAction):
    """These tracks are one fish."""

    kind: Literal["merge"] = "merge"


@dataclass(frozen=True, kw_only=True)
class Split(TrackAction):
    """From the anchor's frame on, the track is another fish."""

    kind: Literal["split"] = "split"


@dataclass(frozen=True, kw_only=True)
class MeasureLength(TrackAction):
    kind: Literal["length"] = "length"
    points: list[float]
    """The snout's x and y, then the tail's."""


@dataclass(frozen=True, kw_only=True)
class JudgeCrossing(TrackAction):
    """A person's word on a fish that was counted as crossing the line."""

    kind: Literal["crossing"] = "crossing"
    side: Side | None
    """The side of the picture to which it crossed; None if it did not cross."""


@dataclass(frozen=True, kw_only=True)
class MeasureStereo(TrackAction):
    kind: Literal["stereo"] = "stereo"
    left: View
    right: View
    accepted: bool = False
    """Whether these are a proposal's own points."""


@dataclass(frozen=True, kw_only=True)
class RejectLength(TrackAction):
    """These fish cannot be measured. They are still counted."""

    kind: Literal["no_length"] = "no_length"


@dataclass(frozen=True, kw_only=True)
class SetSync:
    """These times of the left and the right camera are one moment."""

    kind: Literal["sync"] = "sync"
    time_s: float
    right_time_s: float


@dataclass(frozen=True, kw_only=True)
class SetFrame:
    """These are the boxes of one frame. Rejected and ignored boxes are no part of it."""

    kind: Literal["frame"] = "frame"
    time_s: float
    boxes: list[list[float]]
    taxa: list[str]
    """For each box, the name that the person gave or vouches for; empty where they said nothing."""
    confirmed: bool = False
    """Whether these are all the fish in the frame."""
    confirmed_taxon: str = ""
    """A taxon of which these are all the fish in the frame."""
    hidden: list[list[float]] = field(default_factory=list)
    """Boxes that a suggestion kept from the person's view."""


@dataclass(frozen=True, kw_only=True)
class ConfirmEmpty:
    """There is no fish between these times."""

    kind: Literal["empty"] = "empty"
    start_s: float
    end_s: float


@dataclass(frozen=True, kw_only=True)
class MarkInterval:
    """It replaces the intervals that it overlaps. With no behaviour, it only erases them."""

    kind: Literal["interval"] = "interval"
    start_s: float
    end_s: float
    behaviour: str


@dataclass(frozen=True, kw_only=True)
class SetLine:
    kind: Literal["line"] = "line"
    value: list[float] | None
    upstream: Side | None = None
    whole_camera: bool = False
    """Whether it holds for all the clips of this deployment's camera, later ones too."""


@dataclass(frozen=True, kw_only=True)
class SetIgnoredRegions:
    kind: Literal["ignore"] = "ignore"
    value: list[list[float]]


@dataclass(frozen=True, kw_only=True)
class SetWindow:
    kind: Literal["window"] = "window"
    value: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True)
class SetScale:
    kind: Literal["scale"] = "scale"
    value: float | None
    """Pixels to the centimetre."""


DeploymentSetting = SetLine | SetIgnoredRegions | SetWindow | SetScale
Action = (
    Accept | Reject | Rename | Merge | Split | MeasureLength | JudgeCrossing
    | MeasureStereo | RejectLength | SetSync
    | SetFrame | ConfirmEmpty | MarkInterval | DeploymentSetting
)  # fmt: skip


def parse_action(json_text: str) -> Action:
    return _adapter().validate_json(json_text)


def dump_action(action: Action) -> str:
    return json.dumps({"kind": action.kind} | asdict(action))


def names_in(action: Action) -> list[str]:
    """The taxa, or the behaviour, that it names."""
    match action:
        case Rename():
            return [action.taxon]
        case SetFrame():
            return [name for name in dict.fromkeys([*action.taxa, action.confirmed_taxon]) if name]
        case MarkInterval() if action.behaviour:
            return [action.behaviour]
    return []


def respelled(action: Action, spell: Callable[[str], str]) -> Action:
    spellings = {name: spell(name) for name in names_in(action)} | {"": ""}
    match action:
        case Rename():
            return replace(action, taxon=spellings[action.taxon])
        case SetFrame():
            taxa = [spellings[name] for name in action.taxa]
            return replace(action, taxa=taxa, confirmed_taxon=spellings[action.confirmed_taxon])
        case MarkInterval():
            return replace(action, behaviour=spellings[action.behaviour])
    return action


@cache
def _adapter() -> TypeAdapter[Action]:
    """Built on first use, since most folders have no review."""
    return TypeAdapter(Annotated[Action, Field(discriminator="kind")])
