"""Tell a dead camera from a brief loss of the picture, and from the dark of every night."""

from shoalwatch.imaging.visibility import DARK
from shoalwatch.live.history import History
from shoalwatch.live.observer import LiveEvent

DARKNESS = "darkness"
MIN_OUTAGE_S = 15.0
DAY_S, DUSK_S = 86_400, 3600
"""Darkness is expected from this long before it began yesterday, until this long after it ended."""


class OutageDetector:
    """Its times are Unix times."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._since_s: float | None = None
        self._reported = False
        self._dark_yesterday: list[tuple[float, float]] = []
        self._dark: tuple[float, float] | None = None
        """When the present loss of the picture was first and last due to darkness."""

    def new_outage(self, now_s: float, problem: str | None) -> float | None:
        """When the picture went, if this is the moment to report that. `problem` is why there is none."""
        if not problem:
            self._since_s, self._reported = None, False
            return None
        if self._since_s is None:
            self._since_s, self._dark_yesterday = now_s, []
        if now_s - self._since_s < MIN_OUTAGE_S:
            return None
        if problem == DARK:
            if not self._dark:
                events = self._history.events(now_s - DAY_S - DUSK_S, now_s - DUSK_S)
                self._dark_yesterday = [
                    (each.start_s, each.end_s) for each in events if each.kind == DARKNESS and each.end_s
                ]
            self._dark = self._dark[0] if self._dark else self._since_s, now_s
            if any(
                start_s - DUSK_S < now_s - DAY_S < end_s + DUSK_S for start_s, end_s in self._dark_yesterday
            ):
                return None
        already, self._reported = self._reported, True
        return None if already else self._since_s

    def take_darkness(self) -> LiveEvent | None:
        """The spell since the last call, if there was one. Tomorrow's is judged by it, once it is saved."""
        if not self._dark:
            return None
        (start_s, end_s), self._dark = self._dark, None
        message = "It was too dark to see."
        return LiveEvent(
            camera=self._history.camera, kind=DARKNESS, start_s=start_s, end_s=end_s, message=message
        )
