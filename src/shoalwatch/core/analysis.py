"""Everything that is known about one deployment, before and after it is analysed."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from shoalwatch.core.detections import Detections
from shoalwatch.core.lengths import FishLength
from shoalwatch.core.review import LengthWeightRelation, Review

Status = Literal["complete", "partial", "unreadable"]

SAMPLE = np.dtype(
    [
        ("part", int),
        ("frame", int),
        ("file_time_s", float),
        ("time_s", float),
        ("width", int),
        ("height", int),
        ("verified", bool),
        ("crowded", bool),
    ]
)
"""An analysed frame: where it is in which file, its time on the clock, and its displayed size.

It is `verified` if the main detector itself saw it, and `crowded` if it holds too many fish to count.
"""


@dataclass(frozen=True)
class ModelInfo:
    name: str
    checksum: str
    labels: list[str]


@dataclass(frozen=True)
class RunSettings:
    """What a folder's results depend on, besides the footage and its windows."""

    detector: str
    detector_checksum: str
    taxa: list[str]
    rate: float | None
    """Frames a second; None for every frame."""
    min_score: float
    version: str
    device: str
    species: ModelInfo | None = None
    behaviour: ModelInfo | None = None
    live: bool = False
    line: list[float] | None = None
    pixels_per_cm: float | None = None
    relations: list[LengthWeightRelation] = field(default_factory=list)
    fast_detector: ModelInfo | None = None
    """The first stage of a cascade, which sees the frames that the main detector does not."""
    skim: bool = False
    timezone: str | None = None
    upstream: str | None = None
    """The side of the picture towards which fish swim upstream."""

    @property
    def species_checksum(self) -> str | None:
        return self.species.checksum if self.species else None


@dataclass(frozen=True)
class Part:
    """One file of a deployment."""

    path: Path
    name: str
    """Its path below the input folder."""
    fingerprint: str
    """Of its content; empty for a file that is missing."""
    size: int = 0
    head: str = ""
    """A checksum of its first bytes. With the size, it finds a fuller copy of a file that was cut short."""
    frame_interval_s: float | None = None
    """The real time between the frames of a time-lapse."""
    start_time: str = ""
    """When its first frame was taken, in ISO 8601. Empty if that is not known."""
    time_source: str = ""
    """Where that time was found."""


class FileSpan(NamedTuple):
    """Where one of a deployment's files lies on its clock."""

    part: int
    offset_s: float
    length_s: float


class RequestedWindow(NamedTuple):
    """What the options or the sheet ask for. With no start, counting starts at touchdown."""

    start_s: float | None = None
    duration_s: float | None = None


class Soak(NamedTuple):
    """When the camera came to rest, and when it was lifted. Each is None if the footage does not show it."""

    touchdown_s: float | None = None
    haul_s: float | None = None


class WindowPicture(NamedTuple):
    """What the camera saw just before or after touchdown or the haul."""

    time_s: float
    caption: str
    jpeg: bytes


@dataclass(frozen=True)
class Deployment:
    """One camera drop: files on one clock, and the window in which fish are counted."""

    name: str
    parts: list[Part]
    start_s: float = 0.0
    duration_s: float | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    from_sheet: bool = False
    right_parts: list[Part] = field(default_factory=list)
    """The files of a stereo pair's right camera, in which fish are measured but not counted."""
    rig: dict[str, Any] | None = None
    """The pair's calibration, as a rig file holds it."""
    requested: RequestedWindow = field(default_factory=RequestedWindow)
    soak: Soak = field(default_factory=Soak)
    window_moved: bool = False
    """More was analysed than follows from `requested` and `soak`, to cover the window of its review."""

    @property
    def end_s(self) -> float:
        return self.start_s + (self.duration_s or math.inf)

    def as_requested(self) -> "Deployment":
        """As it was before its touchdown was found, or its window was moved."""
        start_s, duration_s = self.requested
        return replace(self, start_s=start_s or 0, duration_s=duration_s, soak=Soak(), window_moved=False)


@dataclass(frozen=True)
class Problem:
    """Something that went wrong or was assumed. With times, it is a gap on the deployment's clock."""

    deployment: str
    file: str
    cause: str
    start_s: float | None = None
    end_s: float | None = None

    def __str__(self) -> str:
        span = "" if self.start_s is None else f" (no picture from {self.start_s:.1f} to {self.end_s:.1f} s)"
        return f"{self.file or self.deployment}: {self.cause}{span}"


@dataclass(frozen=True, eq=False)
class TrackedDetections:
    """The boxes of many frames, in order of time, as parallel arrays."""

    detections: Detections
    samples: np.ndarray
    """The row of each box's frame in the table of samples."""
    tracks: np.ndarray
    counted: np.ndarray

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: np.ndarray | slice) -> "TrackedDetections":
        return TrackedDetections(
            self.detections[rows], self.samples[rows], self.tracks[rows], self.counted[rows]
        )

    def at(self, sample: int) -> "TrackedDetections":
        return self[slice(*np.searchsorted(self.samples, [sample, sample + 1]))]


class FlowStats(NamedTuple):
    """How a sampled frame moves. Speeds are in diagonals of the frame a second."""

    activity: float
    """The mean speed over the whole frame."""
    changed: float
    """The share of the frame that moves."""
    fastest: float
    """The speed of its fastest patch."""
    surge: float
    """The most speed that any patch has gained since the last frame. What comes in at the edge has none."""
    coherence: float
    """From 0, if all that moves goes different ways, to 1."""
    height: float
    """Of the motion's centre, from 0 at the bottom to 1."""
    upright: float
    """The share of the motion that is up or down."""


FLOW = np.dtype([(name, float) for name in FlowStats._fields])


class Event(NamedTuple):
    start_s: float
    end_s: float
    behaviour: str
    score: float
    picture: bytes | None = None
    confirmed: bool = False


class SpeciesPrediction(NamedTuple):
    taxon: str
    score: float
    best_guess: str
    """The same as the taxon, unless that is `unknown`."""


@dataclass(frozen=True, eq=False)
class Analysis:
    deployment: Deployment
    status: Status
    analysed_s: float
    """The time inside the window of which there is a picture."""
    taxa: list[str]
    samples: np.ndarray
    tracked: TrackedDetections
    problems: list[Problem]
    pictures: dict[int, bytes] = field(default_factory=dict)
    """JPEG of the samples that prove each MaxN."""
    thumbnails: dict[int, bytes] = field(default_factory=dict)
    """JPEG of each counted track."""
    names: dict[int, SpeciesPrediction] = field(default_factory=dict)
    """What the species model made of each counted track."""
    flows: np.ndarray = field(default_factory=lambda: np.empty(0, FLOW))
    """One for each sample, NaN where none was measured. A record of format 1 has none."""
    events: list[Event] = field(default_factory=list)
    review: Review | None = None
    skimmed: bool = False
    """Its samples are key frames and the stretches around peaks, so only MaxN follows from them."""
    damaged: bool = False
    """Some of its files are missing or broken, so more may be lost than its gaps show."""
    file_spans: list[FileSpan] = field(default_factory=list)
    window_pictures: list[WindowPicture] = field(default_factory=list)
    lengths: list[FishLength] = field(default_factory=list)
    """Proposals and stereo measurements, which are laid over it when it is loaded."""

    @property
    def gaps(self) -> list[tuple[float, float]]:
        """The start and end of each stretch of the window that was not observed. None overlap."""
        spans = ((problem.start_s, problem.end_s) for problem in self.problems)
        return [(start_s, end_s) for start_s, end_s in spans if start_s is not None and end_s is not None]

    @property
    def window_s(self) -> float:
        return self.analysed_s + sum(end_s - start_s for start_s, end_s in self.gaps)

    @property
    def observed_share(self) -> float:
        """Of the window's time; or, for stills, of their number."""
        if not len(self.samples):
            return 0.0
        if not self.window_s:
            return min(len(self.samples) / len(self.deployment.parts), 1.0)
        return self.analysed_s / self.window_s
