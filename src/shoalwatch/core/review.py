"""What a person has added to a deployment, beyond their changes to its boxes."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Interval(NamedTuple):
    start_s: float
    end_s: float
    behaviour: str


class NameSource(IntEnum):
    """Who gave a fish its name, from the least sure to the most."""

    NOBODY = 0
    MODEL = 1
    SUGGESTION = 2
    """Learned from the names that a person gave to other fish."""
    PERSON = 3


MARKS = np.dtype(
    [
        ("checked", bool),  # a person has said whether it is a fish
        ("rejected", bool),  # the detector counted it, and a person took it out
        ("dismissed", bool),  # by a suggestion that it is no fish
        ("drawn", bool),
        ("examined", bool),  # compared with the campaign's taxa, by a person or for a suggestion
        ("name_source", np.int8),
    ]
)
"""What a review says of one box."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Review:
    marks: np.ndarray
    """`MARKS` for each detection."""
    model_taxa: int
    """How many of the analysis's taxa, from the first, are a model's own."""
    confirmed: frozenset[int] = frozenset()
    """The samples in which a person has boxed every fish."""
    confirmed_counts: frozenset[tuple[int, int]] = frozenset()
    """Each sample and label whose count a person confirmed, and which has not changed since."""
    confirmed_empty: bool = False
    first_sample: int = 0
    """How many samples the soak window has cut from the start."""
    window: tuple[float, float] | None = None
    line: list[float] | None = None
    upstream: str | None = None
    crossings: dict[int, str | None] = field(default_factory=dict)
    """By track, the side of the picture to which a person says that it crossed; None if it did not."""
    ignored: list[list[float]] = field(default_factory=list)
    pixels_per_cm: float | None = None
    lengths_px: dict[int, float] = field(default_factory=dict)
    """From head to tail, by track."""
    intervals: list[Interval] = field(default_factory=list)

    @property
    def checked(self) -> np.ndarray:
        return self.marks["checked"]

    def cut(self, samples: slice, rows: slice) -> "Review":
        """For a stretch of the samples, whose detections are these rows."""
        first, stop = samples.start, samples.stop
        return replace(
            self,
            marks=self.marks[rows],
            confirmed=frozenset(sample - first for sample in self.confirmed if first <= sample < stop),
            confirmed_counts=frozenset(
                (sample - first, label) for sample, label in self.confirmed_counts if first <= sample < stop
            ),
            first_sample=first,
        )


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
