"""Find events in a sliding window over a live camera's recent past, and tell when each begins."""

from collections import deque

import numpy as np

from shoalwatch.analysis.behaviour import BehaviourPrediction, BehaviourRecogniser
from shoalwatch.core.analysis import Event, FlowStats
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.measures.events import HIGH, LOW, STARTLE, activity_anomalies
from shoalwatch.measures.startles import REST_S, startles

BASELINE_S = 1800
STATE_SECONDS = 12
MIN_STATE_S = 2.5
"""A state begins only once it has lasted this long."""
MIN_STATE_SCORE = 0.6
STALE_S = 3.0
"""An event that has not been seen for this long is over."""


class EventDetector:
    """Times are by `time.monotonic`. No two states overlap, and nor do high and low activity."""

    def __init__(self) -> None:
        self._activity: deque[tuple[float, float]] = deque()
        self._predictions: deque[BehaviourPrediction] = deque(maxlen=STATE_SECONDS)
        self._second = 0
        self.events: list[Event] = []
        """Those that have begun. The session removes those that it has saved."""
        self.state: Event | None = None

    def add(
        self,
        time_s: float,
        flow: FlowStats,
        predictions: list[BehaviourPrediction],
        recogniser: BehaviourRecogniser | None,
        startle_strength: float,
    ) -> list[Event]:
        """The events that begin with this frame."""
        seen = startles(np.array([time_s]), np.array([startle_strength]))
        if not np.isnan(flow.activity):
            self._activity.append((time_s, flow.activity))
        if int(time_s) > self._second and self._activity:
            self._second = int(time_s)
            while self._activity and time_s - self._activity[0][0] > BASELINE_S:
                self._activity.popleft()
            seen += [
                each
                for each in activity_anomalies(*np.array(self._activity).reshape(-1, 2).T)
                if each.end_s >= time_s
            ]
        if predictions and recogniser:
            self._predictions.extend(predictions)
            self.state = recogniser.intervals(list(self._predictions))[-1]
            if self.state.end_s - self.state.start_s >= MIN_STATE_S:
                seen.append(self.state)
        return [begun for event in seen if (begun := self._extend_or_begin(event))]

    def state_problem(self, now_s: float) -> str | None:
        """Why the state cannot be acted on, if it cannot. The last second must be sure on its own."""
        if not self.state or now_s - self._predictions[-1][0] > STALE_S:
            return "the state is not known yet"
        if not (score := self._predictions[-1][1].max()):
            return "the view is unlike those that the model learned from"
        return "the state is unsure" if self.state.behaviour == UNKNOWN or score < MIN_STATE_SCORE else None

    def _extend_or_begin(self, event: Event) -> Event | None:
        """Lengthen the event that this one continues, or else end that one and begin this."""
        rows = (
            row for row in reversed(range(len(self.events))) if _series(self.events[row]) == _series(event)
        )
        if (row := next(rows, None)) is not None:
            last = self.events[row]
            lapse_s = event.end_s - last.end_s if event.behaviour == STARTLE else event.start_s - last.end_s
            if last.behaviour == event.behaviour and lapse_s <= (
                REST_S if event.behaviour == STARTLE else STALE_S
            ):
                self.events[row] = last._replace(end_s=event.end_s, score=max(last.score, event.score))
                return None
            # Later seconds can move a change of state back, but what has been announced keeps a second.
            start_s = max(event.start_s, min(last.start_s + 1, last.end_s))
            self.events[row], event = (
                last._replace(end_s=min(last.end_s, start_s)),
                event._replace(start_s=start_s),
            )
        self.events.append(event)
        return event


def _series(event: Event) -> str:
    """Events of one series exclude each other."""
    return {STARTLE: "startles", HIGH: "activity", LOW: "activity"}.get(event.behaviour, "states")
