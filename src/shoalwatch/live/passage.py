"""Count a live camera's passage from the period so far, by the same rule as for files."""

import math
from collections import Counter
from datetime import tzinfo

from shoalwatch.core.analysis import Analysis, RunSettings
from shoalwatch.core.taxa import NOT_FISH
from shoalwatch.live.history import History, TimedCrossing
from shoalwatch.live.local_time import local, midnight_s
from shoalwatch.live.observer import Passage
from shoalwatch.measures.crossings import find_crossings, frame_size
from shoalwatch.measures.line import CountingLine
from shoalwatch.results.species import apply_species

GONE_S = 5.0
"""A fish that has not been seen for this long can no longer turn back."""


class PassageCounter:
    def __init__(
        self, line: CountingLine, settings: RunSettings, history: History, zone: tzinfo | None
    ) -> None:
        self._line, self._settings, self._history, self._zone = line, settings, history, zone
        self._directions: tuple[str, str] | None = None
        self._settled_s = -math.inf
        self.today: Passage | None = None
        """None until there has been a picture."""

    def update(self, analysis: Analysis, start_s: float, now_s: float, final: bool) -> list[TimedCrossing]:
        """Save the crossings of a period that began at `start_s`, and give those that have become certain."""
        not_fish = {track for track, name in analysis.names.items() if name.taxon == NOT_FISH}
        named = apply_species(analysis, self._settings)
        crossings = [
            (TimedCrossing(start_s + each.time_s, each.direction, each.taxon), start_s + each.last_s)
            for each in find_crossings(named.tracked, named.samples, named.taxa, self._line)
            if each.track not in not_fish
        ]
        self._history.replace_crossings(analysis.deployment.name, (crossing for crossing, _ in crossings))
        if len(analysis.samples):
            self._directions = self._line.directions(frame_size(analysis.samples))
        if self._directions:
            self.today = self._today(now_s, *self._directions)
        settled_s = math.inf if final else now_s - GONE_S
        certain = [crossing for crossing, last_s in crossings if self._settled_s <= last_s < settled_s]
        self._settled_s = -math.inf if final else settled_s
        return certain

    def _today(self, now_s: float, against: str, along: str) -> Passage:
        crossings = self._history.crossings(midnight_s(local(now_s, self._zone).date(), self._zone), math.inf)
        return {
            direction: dict(Counter(each.taxon for each in crossings if each.direction == direction))
            for direction in (along, against)
        }
