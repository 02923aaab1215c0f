"""What a person has added to a deployment, beyond their changes to its boxes."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np


class Interval(NamedTuple):
    start_s: float
    end_s: float
    behaviour: str


@dataclass(frozen=True, eq=False)
class Review:
    confirmed: frozenset[int]
    """The samples in which every fish has been checked."""
    checked: np.ndarray
    """For each detection, whether a person vouches for it and its name."""
    first_sample: int = 0
    """How many samples the soak window has cut from the start."""
    line: list[float] | None = None
    ignored: list[list[float]] = field(default_factory=list)
    pixels_per_cm: float | None = None
    lengths_px: dict[int, float] = field(default_factory=dict)
    """From head to tail, by track."""
    intervals: list[Interval] = field(default_factory=list)


class LengthWeightRelation(NamedTuple):
    """Weight in grams is `a` times length in centimetres to the power `b`."""

    taxon: str
    a: float
    b: float
    scatter: float
    """The standard deviation of the logarithm of weight, at one length."""
    samples: int = 0
    """How many fish it was fitted to; 0 if it came from a table."""
    mean_log_length: float = 0.0
    log_length_squares: float = 0.0
