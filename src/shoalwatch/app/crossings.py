"""The queue of crossings, and each one as the page shows it."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime

import numpy as np

from shoalwatch.app.publisher import Publisher
from shoalwatch.app.session import DeploymentReview, ReviewSession, StaleEdit
from shoalwatch.app.tracks import track_rows
from shoalwatch.app.views import Json, line_view, name_source
from shoalwatch.core.detections import centres
from shoalwatch.formats.times import clock
from shoalwatch.measures.crossings import Crossing
from shoalwatch.measures.line import OPPOSITES
from shoalwatch.measures.timed_crossings import TimedCrossing

AROUND_S = 2.0
"""A loop reaches this far to each side of the crossing, if the fish is in view for so long."""
MARGIN_S = 0.4


class CrossingQueue:
    """The crossings of the latest tables, with what the person has said since."""

    def __init__(self, session: ReviewSession, publisher: Publisher) -> None:
        self._session, self._publisher = session, publisher
        self._changed: set[str] = set()
        self._newer: dict[str, tuple[int, dict[int, Crossing]]] = {}
        """For a deployment that the tables may be behind: the session's revision, and its crossings then."""
        self._made_from, self._ordered = (-1, -1), list[TimedCrossing]()
        self._lacks_line = -1, True
        session.subscribe(self._changed.update)

    def ordered(self) -> list[TimedCrossing]:
        """The most doubtful first."""
        session, (published, results) = self._session, self._publisher.latest
        with session.lock:
            if self._made_from != (made_from := (published, session.revision)):
                crossings = results.passage.crossings if results else []
                self._catch_up(published, {each.deployment for each in crossings})
                current = filter(None, map(self._as_now, crossings))
                self._ordered = sorted(current, key=lambda each: -each.crossing.doubt)
                self._made_from = made_from
            return self._ordered

    def cameras(self) -> dict[str, list[str]]:
        """The clips of each."""
        timeline, clips = self._session.timeline(), defaultdict[str, list[str]](list)
        for name in self._session.record.statuses():
            clips[timeline.camera(name)].append(name)
        return clips

    def lacks_line(self) -> bool:
        if self._lacks_line[0] != (revision := self._session.revision) and self._session.record.has_run:
            lines = self._session.lines()
            self._lacks_line = revision, not all(lines.of(clips[0]) for clips in self.cameras().values())
        return self._lacks_line[1]

    def _catch_up(self, published: int, crossed: set[str]) -> None:
        for name in self._changed & crossed:
            if review := self._session.if_open(name):
                self._newer[name] = self._session.revision, review.crossings()
        self._changed.clear()
        self._newer = {name: each for name, each in self._newer.items() if each[0] > published}

    def _as_now(self, timed: TimedCrossing) -> TimedCrossing | None:
        if timed.deployment not in self._newer:
            return timed
        crossing = self._newer[timed.deployment][1].get(timed.crossing.track)
        return replace(timed, crossing=crossing) if crossing else None


def crossing_view(deployment: str, crossing: Crossing, date_time: datetime | None) -> Json:
    return {
        "deployment": deployment,
        "track": crossing.track,
        "when": f"{date_time:%Y-%m-%d %H:%M:%S}" if date_time else f"{deployment}, {clock(crossing.time_s)}",
        "direction": crossing.direction,
        "taxon": crossing.taxon,
        "reasons": crossing.reasons,
        "verdict": crossing.verdict,
    }


def crossing_detail(review: DeploymentReview, track: int) -> Json:
    if not (crossing := review.crossings().get(track)):
        raise StaleEdit
    corrections, side = review.corrections, crossing.tracked_side
    start_s = max(crossing.time_s - AROUND_S, crossing.first_s - MARGIN_S)
    end_s = min(crossing.time_s + AROUND_S, crossing.last_s + MARGIN_S)
    first, rows = int(np.searchsorted(corrections.times, start_s)), track_rows(corrections, track)
    first, seen_s = min(first, max(crossing.sample - 1, 0)), corrections.times[corrections["sample"][rows]]
    date_time = review.session.timeline().date_time(review.name, crossing.time_s)
    return crossing_view(review.name, crossing, date_time) | {
        "version": review.version,
        "line": line_view(review),
        "side": OPPOSITES[side] if crossing.verdict == "reversed" else side,
        "path": centres(corrections["box"][rows[(seen_s >= start_s) & (seen_s <= end_s)]]).tolist(),
        "named_by": name_source(corrections.name_sources(rows[:1])[0]),
        "sample": crossing.sample,
        "loop": {"sample": first, "seconds": end_s - float(corrections.times[first])},
    }
