"""The options of a run, checked and in one place. Nothing here loads a model."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from shoalwatch.analysis.behaviour import BEHAVIOUR_RATE
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.review import LengthWeightRelation
from shoalwatch.formats.length_weight import read_relations
from shoalwatch.formats.sheet_meanings import Answers
from shoalwatch.formats.times import option_seconds
from shoalwatch.measures.line import parse_line, parse_upstream


@dataclass(frozen=True, kw_only=True)
class AnalysisConfig:
    """`shoalwatch.analyse` says what each option means."""

    detector: str | Path = "general"
    species: str | Path | None = None
    behaviour: str | Path | None = None
    backbone: str | Path | None = None
    rate: float | None = 5.0
    """Frames a second; None for every frame."""
    min_score: float | None = None
    thorough: bool = False
    skim: bool = False
    start_s: float | None = None
    """None is from touchdown."""
    duration_s: float | None = None
    deployments: Path | None = None
    columns: Answers = None
    timezone: str | None = None
    date_order: str | None = None
    camera_clock: str | None = None
    upstream: str | None = None
    calibration: tuple[Path, ...] = ()
    frame_interval_s: float | None = None
    line: tuple[float, ...] | None = None
    pixels_per_cm: float | None = None
    relations: tuple[LengthWeightRelation, ...] = ()
    render: bool = False
    workers: int = 1
    cluster: str | None = None
    overwrite: bool = False
    discard_others: bool = False

    def __post_init__(self) -> None:
        if self.behaviour and self.skim:
            raise UsageError("--behaviour needs every second of footage, so it cannot go with --skim.")
        if self.behaviour and self.rate and self.rate < BEHAVIOUR_RATE:
            raise UsageError(
                f"--behaviour needs a --rate of {BEHAVIOUR_RATE} or more, at which its model learned."
            )
        if self.pixels_per_cm is not None and not 0 < self.pixels_per_cm < math.inf:
            raise UsageError("--pixels-per-cm must be above 0.")
        if self.discard_others and not self.overwrite:
            raise UsageError("--discard-others goes with --overwrite.")

    @classmethod
    def parse(
        cls,
        *,
        rate: float | str = 5,
        start: float | str | None = None,
        duration: float | str | None = None,
        deployments: str | Path | None = None,
        time_lapse: float | str | None = None,
        line: str | Sequence[float] | None = None,
        upstream: str | None = None,
        length_weight: str | Path | None = None,
        calibration: str | Path | Iterable[str | Path] | None = None,
        listener: Listener = SILENT,
        **others: Any,
    ) -> Self:
        """From options as people type them. The `others` need no parsing, and have their fields' names."""
        ends = None if line is None else parse_line(line)
        return cls(
            rate=_parse_rate(rate),
            start_s=None if start is None else option_seconds("--start", start, may_be_zero=True),
            duration_s=None if duration is None else option_seconds("--duration", duration),
            deployments=Path(deployments) if deployments else None,
            frame_interval_s=None if time_lapse is None else option_seconds("--time-lapse", time_lapse),
            line=ends,
            upstream=parse_upstream(upstream, ends) if upstream else None,
            relations=tuple(read_relations(Path(length_weight), listener)) if length_weight else (),
            calibration=tuple(as_paths(calibration or ())),
            **others,
        )


def as_paths(inputs: str | Path | Iterable[str | Path]) -> list[Path]:
    """One path, or several."""
    return [Path(path) for path in ([inputs] if isinstance(inputs, str | Path) else inputs)]


def _parse_rate(rate: float | str) -> float | None:
    text = str(rate).strip().lower()
    if text == "all":
        return None
    try:
        hertz = float(text.removesuffix("hz").replace(",", "."))
    except ValueError:
        hertz = math.nan
    if not 0 < hertz < math.inf:
        raise UsageError(f"--rate is {rate}; give a number of frames a second above 0, or all.")
    return hertz
