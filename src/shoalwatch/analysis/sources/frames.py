"""Sampled frames, and the cursors from which reading can resume."""

from dataclasses import dataclass, field, replace
from typing import Any

from shoalwatch.core.analysis import FileSpan, Problem
from shoalwatch.core.coverage import Coverage
from shoalwatch.core.frame import Frame
from shoalwatch.video.reader import Gap


@dataclass
class ReadCursor:
    """How far a deployment has been read."""

    coverage: Coverage
    part: int = 0
    """The file that is being read. Stills are counted in order of time."""
    offset_s: float = 0.0
    """Where that file starts on the deployment's clock."""
    frame: tuple[int, float] | None = None
    """The index and time, in that file, of the frame to go on with."""
    gaps: list[Gap] = field(default_factory=list)
    damage: str | None = None
    """These two are of that file. They go into the coverage when it ends."""
    continuous: bool = False
    """Whether the next frame follows on from the last."""

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "ReadCursor":
        problems = [Problem(**each) for each in fields["coverage"]["problems"]]
        spans = [FileSpan(*each) for each in fields["coverage"]["file_spans"]]
        coverage = Coverage(**fields["coverage"] | {"problems": problems, "file_spans": spans})
        return replace(cls(**fields), coverage=coverage, gaps=[Gap(**each) for each in fields["gaps"]])


@dataclass(frozen=True, eq=False)
class SampledFrame:
    """A frame that is to be analysed, with its place in its deployment."""

    frame: Frame
    part: int
    time_s: float
    continuous: bool
    """False for a still, and for the first frame after a gap."""
    cursor: ReadCursor | None = None
    """For the first frame of a segment: from where to read it again."""
