"""Find events in a sliding window over a live camera's recent past, and tell when each begins."""

from collections import deque

import numpy as np

from shoalwatch.analysis.behaviour import BehaviourPrediction, BehaviourRecogniser
from shoalwatch.core.analysis import FLOW, Event, FlowStats
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.measures.events import REST_S, STARTLE, activity_anomalies, startles

STARTLE_SAMPLES = 200
BASELINE_S = 1800
STATE_SECONDS = 12
MIN_STATE_SCORE = 0.6
STALE_S = 3.0
"""An event that has not been seen for this long is over."""


class EventDetector:
    """Times are by `time.monotonic`."""

    def __init__(self) -> None:
        self._flows: deque[tuple[float, FlowStats]] = deque(maxlen=STARTLE_SAMPLES)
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
    ) -> list[Event]:
        """The events that begin with this frame."""
        seen = []
        if not np.isnan(flow.activity):
            self._flows.append((time_s, flow))
            self._activity.append((time_s, flow.activity))
            times, flows = zip(*self._flows, strict=True)
            seen += [
                each
                for each in startles(np.array(times), np.array(list(flows), FLOW))
                if each.end_s > time_s - 0.1
            ]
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
            seen.append(self.state)
        return [begun for event in seen if (begun := self._extend_or_begin(event))]

    def state_problem(self, now_s: float) -> str | None:
        """Why the state cannot be acted on, if it cannot. The last second must be sure on its own."""
        if not self.state or now_s - self._predictions[-1][0] > STALE_S:
            return "the state is not known yet"
        return (
            "the state is unsure"
            if self.state.behaviour == UNKNOWN or self._predictions[-1][1].max() < MIN_STATE_SCORE
            else None
        )

    def _extend_or_begin(self, event: Event) -> Event | None:
        """Lengthen the event that this one continues, or else begin one."""
        lapse_s = REST_S if event.behaviour == STARTLE else STALE_S
        for row in reversed(range(len(self.events))):
            last = self.events[row]
            if last.behaviour == event.behaviour:
                if event.end_s - last.end_s <= lapse_s:
                    self.events[row] = last._replace(end_s=event.end_s, score=max(last.score, event.score))
                    return None
                event = event._replace(start_s=max(event.start_s, last.end_s))
                break
        self.events.append(event)
        return event
