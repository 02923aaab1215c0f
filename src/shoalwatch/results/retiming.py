"""Carry actions from the clock on which they were made to that of a deployment with the same footage."""

import math
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from shoalwatch.core import actions
from shoalwatch.core.actions import Action

ROUNDING_S = 1e-6
APART_S = 1e-4
"""Stills that were taken at one time are told apart by this much."""


class Shift(NamedTuple):
    """A stretch of the old clock, and what to add to its times."""

    start_s: float
    end_s: float
    by_s: float


class Span(NamedTuple):
    start_s: float
    end_s: float


ALL_TIME = Span(-math.inf, math.inf)


@dataclass(frozen=True)
class Clock:
    """Where each file of a deployment starts. A file lasts until the next one starts."""

    deployment: str
    files: list[tuple[str, float | None]]
    """What identifies its footage, and its start if that is known."""
    window: Span = ALL_TIME

    @property
    def footage(self) -> list[str]:
        return [footage for footage, _ in self.files if footage]

    def spans(self) -> dict[tuple[str, int], Span]:
        """By each file's footage, and by how often that same footage came before."""
        starts = [*sorted(start_s for _, start_s in self.files if start_s is not None), math.inf]
        spans, seen = {}, Counter[str]()
        for footage, start_s in self.files:
            if footage and start_s is not None:
                spans[footage, seen[footage]] = Span(start_s, starts[bisect_right(starts, start_s)])
            seen[footage] += 1
        return spans


@dataclass(frozen=True)
class Retiming:
    shifts: list[Shift]
    """For the actions that point at frames."""
    window_shifts: list[Shift]
    """For the soak window, which may reach into time that was not analysed."""
    same_recording: bool
    """Whether the line, the regions, the scale and the window hold too."""
    claimed: bool = False
    """Whether the deployment in which the actions were made still has this footage."""

    def apply(self, action: Action) -> list[Action]:
        """What of an action lies in the present footage, on the present clock."""
        match action:
            case actions.MeasureStereo(fish=[[old_s, *box]]) if (new_s := self._move(old_s)) is not None:
                left, right = (
                    replace(view, time_s=view.time_s + (new_s - old_s))
                    for view in (action.left, action.right)
                )
                return [replace(action, fish=[[new_s, *box]], left=left, right=right)]
            case actions.TrackAction():
                moved = [(self._move(time_s), box) for time_s, *box in action.fish]
                fish = [[time_s, *box] for time_s, box in moved if time_s is not None]
                return [replace(action, fish=fish)] if fish else []
            case actions.SetFrame():
                time_s = self._move(action.time_s)
                return [] if time_s is None else [replace(action, time_s=time_s)]
            case actions.MarkInterval() | actions.ConfirmEmpty():
                pieces = _pieces(action.start_s, action.end_s, self.shifts)
                return [replace(action, start_s=start_s, end_s=end_s) for start_s, end_s in pieces]
            case actions.SetWindow(value=(start_s, end_s)) if self.same_recording:
                pieces = _pieces(start_s, end_s, self.window_shifts)
                return [replace(action, value=(pieces[0][0], pieces[0][1]))] if len(pieces) == 1 else []
        return [action] if self.same_recording else []

    def _move(self, time_s: float) -> float | None:
        for start_s, end_s, by_s in self.shifts:
            if start_s <= time_s + ROUNDING_S < end_s:
                return time_s + by_s
        return None


def starts_apart(offsets_s: list[float | None]) -> list[float | None]:
    """The files' starts, of which no two are the same."""
    starts, seen = [], Counter[float | None]()
    for offset_s in offsets_s:
        starts.append(None if offset_s is None else offset_s + APART_S * seen[offset_s])
        seen[offset_s] += 1
    return starts


def retiming(made: Clock, present: Clock, rival: Clock | None) -> Retiming:
    """`rival` is another deployment that has the name of `made` today. It keeps what lies in its window."""
    own = made.deployment == present.deployment
    if own and made.files == present.files:
        whole = [Shift(*ALL_TIME, 0)]
        return Retiming(whole, whole, same_recording=True)
    files = _shifts(made, present)
    shifts = files if own else _shifts(made, present, present.window)
    for taken in _shifts(made, rival, rival.window) if rival else []:
        shifts = [
            piece
            for each in shifts
            for piece in (
                each._replace(end_s=min(each.end_s, taken.start_s)),
                each._replace(start_s=max(each.start_s, taken.end_s)),
            )
            if piece.end_s > piece.start_s
        ]
    claimed = bool(rival and set(rival.footage) & set(present.footage))
    continued = own and present.footage[: len(made.footage)] == made.footage
    same_recording = not claimed and (continued or set(present.footage) <= set(made.footage))
    return Retiming(shifts, files, same_recording, claimed)


def _shifts(made: Clock, present: Clock, window: Span = ALL_TIME) -> list[Shift]:
    """The footage that both have, and that lies in a window of the present clock."""
    shifts, spans = list[Shift](), present.spans()
    for file, old in sorted(made.spans().items(), key=lambda item: item[1]):
        if new := spans.get(file):
            by_s = round(new.start_s - old.start_s, 6)
            start_s = max(old.start_s, window.start_s - by_s)
            end_s = min(old.end_s, new.end_s - by_s, window.end_s - by_s)
            if shifts and shifts[-1].by_s == by_s and start_s - shifts[-1].end_s < 10 * ROUNDING_S:
                start_s = shifts.pop().start_s
            if end_s > start_s:
                shifts.append(Shift(start_s, end_s, by_s))
    return shifts


def _pieces(start_s: float, end_s: float, shifts: list[Shift]) -> list[Span]:
    moved = (Span(max(start_s, first) + by_s, min(end_s, last) + by_s) for first, last, by_s in shifts)
    return [piece for piece in moved if piece.end_s - piece.start_s > 10 * ROUNDING_S]
