"""A counting line: where it lies, and what its two directions are called."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import Size

SIDES = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
OPPOSITES = {"left": "right", "right": "left", "up": "down", "down": "up"}
UPSTREAM, DOWNSTREAM = "upstream", "downstream"
MIN_SINE = 0.25
"""A direction that meets the line at a flatter angle, about 15 degrees, runs along it and not across."""
TYPICAL_SIZE = 1920, 1080
_OTHER_WORDS = {"top": "up", "bottom": "down"}


@dataclass(frozen=True)
class CountingLine:
    """A way across it is 1 for right or, if the line lies flatter than 45 degrees, down; otherwise -1."""

    ends: list[float]
    """X1, Y1, X2, Y2 in pixels, or in shares of the frame if none is over 1."""
    upstream: str | None = None
    """The side of the picture towards which a fish swims upstream."""

    def pixels(self, size: Size) -> np.ndarray:
        """The two ends, from the bottom up or from left to right."""
        ends = np.reshape(self.ends, (2, 2)) * (size if max(self.ends) <= 1 else 1)
        across, down = ends[1] - ends[0]
        return ends[::-1] if (down > 0 if abs(down) > abs(across) else across < 0) else ends

    def normal(self, size: Size) -> np.ndarray:
        """The unit vector of way 1."""
        (x1, y1), (x2, y2) = self.pixels(size)
        return np.array([y1 - y2, x2 - x1]) / math.hypot(x2 - x1, y2 - y1)

    def way_towards(self, side: str | None, size: Size) -> int:
        """0 if a fish that swims to that side of the picture does not cross."""
        sine = self.normal(size) @ SIDES[side] if side else 0
        return int(np.sign(sine)) if abs(sine) >= MIN_SINE else 0

    def sides(self, size: Size) -> dict[int, str]:
        """The side of the picture that each way leads to."""
        x, y = np.abs(self.normal(size))
        return {-1: "left", 1: "right"} if x > y else {-1: "up", 1: "down"}

    def names(self, size: Size) -> dict[int, str]:
        """What the tables call each way. The second is the one in which the net count is positive."""
        way = self.way_towards(self.upstream, size)
        return {-way: DOWNSTREAM, way: UPSTREAM} if way else self.sides(size)

    def directions(self, size: Size) -> tuple[str, str]:
        against, along = self.names(size).values()
        return against, along


class HasLine(Protocol):
    @property
    def line(self) -> list[float] | None: ...

    @property
    def upstream(self) -> str | None: ...


def line_of(own: HasLine | None, shared: CountingLine | None) -> CountingLine | None:
    """A deployment's own line comes before that of its camera or folder."""
    if own and own.line:
        return CountingLine(own.line, own.upstream or (shared.upstream if shared else None))
    return shared


def parse_line(line: str | Sequence[float]) -> tuple[float, ...]:
    parts = re.split(r"[\s,;]+", line.strip("()[] ")) if isinstance(line, str) else line
    try:
        numbers = tuple(map(float, parts))
    except ValueError:
        numbers = ()
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)) or numbers[:2] == numbers[2:]:
        raise UsageError(
            f"--line is {line}. Give two different points, X1,Y1,X2,Y2, in pixels or shares of the frame."
        )
    return numbers


def side_named(text: str) -> str | None:
    word = text.strip().lower()
    return word if word in SIDES else _OTHER_WORDS.get(word)


def parse_upstream(text: str, line: Sequence[float] | None) -> str:
    if not (side := side_named(text)):
        raise UsageError(
            f"--upstream is {text}. Say which way a fish swims in the picture when it goes upstream: "
            "left, right, up or down."
        )
    if line and not (drawn := CountingLine(list(line))).way_towards(side, TYPICAL_SIZE):
        choices = " or ".join(drawn.directions(TYPICAL_SIZE))
        raise UsageError(f"Upstream cannot be {side}, which runs along the line. It is {choices}.")
    return side
