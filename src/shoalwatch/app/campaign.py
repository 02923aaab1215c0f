"""Each deployment's MaxNs, kept up to date behind the page, so that it can say at once what is left."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from shoalwatch.app.session import ReviewSession
from shoalwatch.core.analysis import RunSettings
from shoalwatch.core.taxa import is_unnamed
from shoalwatch.measures.provenance import PERSON, counter
from shoalwatch.report.incremental import Layout, current_findings
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.published import Findings, load_findings

QUIET_S = 0.3
PROBLEMS_KEPT = 5


@dataclass(frozen=True, kw_only=True)
class MaxN:
    taxon: str
    count: int
    confirmed: bool


@dataclass(frozen=True, kw_only=True)
class DeploymentCounts:
    max_ns: list[MaxN]
    readable: bool
    confirmed_empty: bool
    window: tuple[float, float] | None
    """What is counted, unless it is stills."""
    problems: tuple[str, ...] = ()
    unverified: bool = False
    """Whether a MaxN rests on a frame that neither the asked-for detector nor a person has seen."""

    @classmethod
    def of(cls, corrections: Corrections) -> Self:
        peaks = corrections.peaks() if len(corrections.times) else []
        return cls(
            max_ns=[MaxN(taxon=peak.taxon, count=peak.max_n, confirmed=peak.confirmed) for peak in peaks],
            readable=corrections.base.status != "unreadable",
            confirmed_empty=not peaks and corrections.confirmed_empty(),
            window=corrections.span_s if corrections.base.analysed_s else None,
            problems=tuple(map(str, corrections.base.problems[:PROBLEMS_KEPT])),
            unverified=any(not (peak.verified or peak.confirmed) for peak in peaks),
        )

    @classmethod
    def published(cls, findings: Findings, settings: RunSettings) -> Self:
        rows = sorted(findings.summary, key=lambda row: -(row.max_n or 0))
        start_s = rows[0].window_start_s or 0.0
        trusted = PERSON, counter(settings, confirmed=False, verified=True)
        return cls(
            max_ns=[
                MaxN(taxon=row.taxon, count=row.max_n, confirmed=row.confirmed) for row in rows if row.max_n
            ],
            readable=rows[0].status != "unreadable",
            confirmed_empty=all(row.confirmed and not row.max_n for row in rows),
            window=(start_s, start_s + findings.window_s) if findings.window_s else None,
            problems=tuple(map(str, findings.problems[:PROBLEMS_KEPT])),
            unverified=any(row.counted_by not in trusted for row in rows if row.max_n),
        )

    @property
    def queue(self) -> list[MaxN]:
        """Those to confirm. Unnamed fish are no species, so they are among them only if none has a name."""
        return [each for each in self.max_ns if not is_unnamed(each.taxon)] or self.max_ns

    @property
    def checks(self) -> list[bool]:
        """Whether each thing to confirm has been. In a deployment with no fish, that is the thing."""
        return [each.confirmed for each in self.queue] or [self.confirmed_empty] * self.readable


class CampaignCounts:
    """It starts from the last tables, and then reads each deployment for which those are behind."""

    def __init__(self, session: ReviewSession) -> None:
        self._session, self._lock = session, threading.Lock()
        record = session.record
        self._counts = {
            name: DeploymentCounts.published(kept[1], record.settings)
            for name in record.statuses()
            if (kept := load_findings(record, name))
        }
        self._changed: set[str] = set()
        self.on_unverified: Callable[[], object] = lambda: None
        self._worker = session.start_worker("Updating the counts", self._update, QUIET_S)
        session.subscribe(self._mark)
        self._mark(set(session.record.statuses()))

    @property
    def up_to_date(self) -> bool:
        return not (self._changed or self._worker.busy)

    def by_deployment(self) -> dict[str, DeploymentCounts]:
        """Of the included deployments that have been read, in the record's order."""
        with self._session.lock:
            for name in self._changed.copy():
                if review := self._session.if_open(name):
                    self._keep(name, DeploymentCounts.of(review.corrections))
        return {name: self._counts[name] for name in self._session.record.statuses() if name in self._counts}

    def _mark(self, names: set[str]) -> None:
        with self._lock:
            self._changed |= names
        self._worker.wake()

    def _keep(self, name: str, counts: DeploymentCounts) -> None:
        with self._lock:
            self._changed.discard(name)
            self._counts[name] = counts
        if counts.unverified:
            self.on_unverified()

    def _read(self, name: str, layout: Layout) -> DeploymentCounts:
        record = self._session.record
        if findings := current_findings(record, name, layout):
            return DeploymentCounts.published(findings, record.settings)
        return DeploymentCounts.of(open_corrections(record, name))

    def _update(self) -> None:
        session = self._session
        self.by_deployment()
        if not session.record.has_run:
            return
        layout = Layout.of(session.record)
        for name in session.record.statuses():
            if name in self._changed:
                revision = session.revision
                counts = self._read(name, layout)
                with session.lock:
                    if revision == session.revision:
                        self._keep(name, counts)
                self._worker.give_way()
        with session.lock:
            self._changed &= session.record.statuses().keys()
