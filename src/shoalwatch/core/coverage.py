"""Which time of a deployment was observed, and what went wrong with the rest."""

import math
from dataclasses import dataclass, field, replace

from shoalwatch.core.analysis import FileSpan, Problem, Status

MIN_COMPLETE_SHARE = 0.95
ENDS_EARLY, MIN_SHORTFALL_S = "the footage ends before the window does", 1.0


def status_of(observed_share: float, damaged: bool) -> Status:
    if not observed_share:
        return "unreadable"
    return "complete" if observed_share >= MIN_COMPLETE_SHARE - 1e-9 and not damaged else "partial"


@dataclass
class Coverage:
    """Filled in while a deployment's files or its camera are read. Times are on the deployment's clock."""

    deployment: str
    start_s: float = 0.0
    end_s: float = math.inf
    observed_s: float = 0.0
    has_frames: bool = False
    damaged: bool = False
    problems: list[Problem] = field(default_factory=list)
    file_spans: list[FileSpan] = field(default_factory=list)

    def copy(self) -> "Coverage":
        return replace(self, problems=list(self.problems), file_spans=list(self.file_spans))

    def add_note(self, file: str, cause: str) -> None:
        self.problems.append(Problem(self.deployment, file, cause))

    def add_gap(self, file: str, cause: str, start_s: float, end_s: float) -> float:
        """Note the part of a gap that is in the window, and return the seconds that are newly lost.

        Gaps must come in order of their starts. One that overlaps the last gap extends it.
        """
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        if end_s <= start_s:
            return 0.0
        for row in reversed(range(len(self.problems))):
            if (last := self.problems[row]).end_s is not None:
                if round(start_s, 3) >= last.end_s:
                    break
                self.problems[row] = replace(last, end_s=max(last.end_s, round(end_s, 3)))
                return max(end_s - last.end_s, 0)
        self.problems.append(Problem(self.deployment, file, cause, round(start_s, 3), round(end_s, 3)))
        return end_s - start_s

    def seconds_in_window(self, start_s: float, end_s: float) -> float:
        return min(end_s, self.end_s) - max(start_s, self.start_s)
