"""The steps of a review, as they are saved.

An action points at a fish by a time and a box, and not by a track's number. So it still finds that
fish after the footage has been analysed again with another detector.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, TypeAdapter

Anchor = list[float]
"""A time on the deployment's clock, then a box: left, top, right and bottom."""
ClockMap = Callable[[float], float | None]
"""From the clock on which an action was made to the present one; None outside the present footage."""


@dataclass(frozen=True, kw_only=True)
class TrackAction:
    fish: list[Anchor]


@dataclass(frozen=True, kw_only=True)
class Accept(TrackAction):
    """These tracks are fish."""

    kind: Literal["accept"] = "accept"
    taxa: list[str] = field(default_factory=list)
    """The name that the person saw, for each anchor. Without them, no name was accepted."""


@dataclass(frozen=True, kw_only=True)
class Reject(TrackAction):
    kind: Literal["reject"] = "reject"


@dataclass(frozen=True, kw_only=True)
class Rename(TrackAction):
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
class SetFrame:
    """These are the boxes of one frame. If it is confirmed, they are all of its fish."""

    kind: Literal["frame"] = "frame"
    time_s: float
    boxes: list[list[float]]
    taxa: list[str]
    confirmed: bool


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


Action = (
    Accept | Reject | Rename | Merge | Split | MeasureLength
    | SetFrame | MarkInterval | SetLine | SetIgnoredRegions | SetWindow | SetScale
)  # fmt: skip


def parse_action(json_text: str) -> Action:
    return _adapter().validate_json(json_text)


def dump_action(action: Action) -> str:
    return json.dumps({"kind": action.kind} | asdict(action))


def retimed(action: Action, move: ClockMap) -> Action | None:
    """The part of an action that lies in the present footage, on the present clock."""
    match action:
        case TrackAction():
            times = [move(anchor[0]) for anchor in action.fish]
            fish = [
                [time, *old[1:]] for time, old in zip(times, action.fish, strict=True) if time is not None
            ]
            if isinstance(action, Accept):
                taxa = [taxon for time, taxon in zip(times, action.taxa, strict=False) if time is not None]
                action = replace(action, taxa=taxa)
            return replace(action, fish=fish) if fish else None
        case SetFrame():
            return None if (time_s := move(action.time_s)) is None else replace(action, time_s=time_s)
        case MarkInterval():
            span = _retimed_span(action.start_s, action.end_s, move)
            return replace(action, start_s=span[0], end_s=span[1]) if span else None
        case SetWindow(value=(start_s, end_s)):
            span = _retimed_span(start_s, end_s, move)
            return replace(action, value=span) if span else None
    return action


def _retimed_span(start_s: float, end_s: float, move: ClockMap) -> tuple[float, float] | None:
    """From the first to the last of its moments that are in the present footage."""
    present = [time_s for time_s in np.linspace(start_s, end_s, 257).tolist() if move(time_s) is not None]
    if not present:
        return None
    first, last = _retimed_edge(present[0], start_s, move), _retimed_edge(present[-1], end_s, move)
    return (first, last) if last - first > 1e-3 else None


def _retimed_edge(inside_s: float, edge_s: float, move: ClockMap) -> float:
    """The edge itself; or, by bisection, the nearest moment to it that is in the present footage."""
    if (moved := move(edge_s)) is not None:
        return moved
    for _ in range(40):
        middle_s = (inside_s + edge_s) / 2
        inside_s, edge_s = (inside_s, middle_s) if move(middle_s) is None else (middle_s, edge_s)
    return round(move(inside_s) or 0.0, 6)


@cache
def _adapter() -> TypeAdapter[Action]:
    """Built on first use, since most folders have no review."""
    return TypeAdapter(Annotated[Action, Field(discriminator="kind")])
