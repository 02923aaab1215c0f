"""Settings that change only what is worked out from the detections. Once given, a folder keeps them."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shoalwatch.core.analysis import RunSettings
from shoalwatch.core.errors import UsageError
from shoalwatch.formats.length_weight import read_relations


def with_extras(
    settings: RunSettings,
    line: str | Sequence[float] | None = None,
    pixels_per_cm: float | None = None,
    length_weight: str | Path | None = None,
) -> RunSettings:
    if pixels_per_cm is not None and not 0 < pixels_per_cm < math.inf:
        raise UsageError("--pixels-per-cm must be above 0.")
    return replace(
        settings,
        line=settings.line if line is None else _ends(line),
        pixels_per_cm=pixels_per_cm or settings.pixels_per_cm,
        relations=read_relations(Path(length_weight)) if length_weight else settings.relations,
    )


def keeping_extras(new: RunSettings, old: RunSettings) -> RunSettings:
    return replace(
        new,
        line=new.line or old.line,
        pixels_per_cm=new.pixels_per_cm or old.pixels_per_cm,
        relations=new.relations or old.relations,
    )


def _ends(line: str | Sequence[float]) -> list[float]:
    try:
        numbers = [*map(float, re.split(r"[\s,;]+", line.strip("()[] ")) if isinstance(line, str) else line)]
    except ValueError:
        numbers = []
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)) or numbers[:2] == numbers[2:]:
        raise UsageError(
            f"--line is {line}. Give two different points, X1,Y1,X2,Y2, in pixels or shares of the frame."
        )
    return numbers
