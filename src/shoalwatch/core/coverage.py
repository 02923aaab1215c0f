"""Which time of a deployment was observed, and what went wrong with the rest."""

import math
from dataclasses import dataclass, field, replace

from shoalwatch.core.analysis import Problem, Status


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

    @property
    def status(self) -> Status:
        return "unreadable" if not self.has_frames else "partial" if self.damaged else "complete"

    def copy(self) -> "Coverage":
        return replace(self, problems=list(self.problems))

    def add_note(self, file: str, cause: str) -> None:
        self.problems.append(Problem(self.deployment, file, cause))

    def add_gap(self, file: str, cause: str, start_s: float, end_s: float) -> float:
        """Note the part of a gap that is in the window, and return the seconds that are newly lost.

        Gaps must come in order of their starts. One that overlaps the last gap extends it.
        """
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        if end_s <= start_s:
            return 0.0
        last = self.problems[-1] if self.problems else None
        if last and last.end_s is not None and round(start_s, 3) < last.end_s:
            self.problems[-1] = replace(last, end_s=max(last.end_s, round(end_s, 3)))
            return max(end_s - last.end_s, 0)
        self.problems.append(Problem(self.deployment, file, cause, round(start_s, 3), round(end_s, 3)))
        return end_s - start_s

    def seconds_in_window(self, start_s: float, end_s: float) -> float:
        return min(end_s, self.end_s) - max(start_s, self.start_s)
