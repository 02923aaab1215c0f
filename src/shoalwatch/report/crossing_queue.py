"""A campaign's crossings in the order in which a person should check them, and what they can say of one."""

from collections.abc import Iterable
from typing import Literal, cast

import numpy as np

from shoalwatch.core.actions import Action, JudgeCrossing, Rename, Side
from shoalwatch.core.errors import UsageError
from shoalwatch.measures.crossings import Crossing
from shoalwatch.measures.line import OPPOSITES, line_of
from shoalwatch.measures.passage import Passage, measure_passage
from shoalwatch.measures.timed_crossings import TimedCrossing, timed_crossings
from shoalwatch.report.incremental import Layout, current_findings
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.record import Record
from shoalwatch.results.timeline import load_timeline


class CrossingQueue:
    """It starts from the last tables, and loads only the deployments that have changed since."""

    def __init__(self, record: Record) -> None:
        self._record, self._passages = record, dict[str, Passage]()
        self.crossings: list[TimedCrossing] = []
        """Those that nobody has judged come first, and of those the most doubtful."""
        self.update()

    def update(self, names: Iterable[str] | None = None) -> None:
        """After a change to some deployments; or, with no names, to any."""
        record, included = self._record, self._record.statuses()
        if names is None:
            self.timeline = load_timeline(record)
        layout = Layout.of(record, self.timeline)
        for name in included.keys() if names is None else included.keys() & set(names):
            self._passages.pop(name, None)
            if passage := self._passage(name, layout):
                self._passages[name] = passage
        passages = {name: self._passages[name] for name in included if name in self._passages}
        self.crossings = sorted(
            timed_crossings(passages, self.timeline),
            key=lambda each: (bool(each.crossing.verdict), -each.crossing.doubt),
        )

    def _passage(self, name: str, layout: Layout) -> Passage | None:
        if findings := current_findings(self._record, name, layout):
            return findings.passage
        analysis = load_reviewed(self._record, name, thumbnails=False)
        line = line_of(analysis.review, layout.lines.of(name))
        return measure_passage(analysis, line) if line else None


def crossing_actions(
    corrections: Corrections,
    crossing: Crossing,
    verdict: Literal["accept", "reverse", "reject"],
    taxon: str = "",
) -> list[Action]:
    """`accept` and `reverse` are of the direction that is shown, which a person may already have reversed.

    The actions point at the fish as it crosses, and so find it again after it has been tracked otherwise.
    """
    rows = corrections.rows_at(crossing.sample)
    if not len(rows := rows[corrections["track"][rows] == crossing.track]):
        raise UsageError("That crossing is not there any more.")
    fish, side = corrections.anchors(np.array(rows[:1])), crossing.tracked_side
    if (verdict == "reverse") != (crossing.verdict == "reversed"):
        side = OPPOSITES[side]
    judged = JudgeCrossing(fish=fish, side=None if verdict == "reject" else cast(Side, side))
    return [judged, Rename(fish=fish, taxon=taxon)] if taxon else [judged]
