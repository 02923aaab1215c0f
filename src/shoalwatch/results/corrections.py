"""A model's output, which itself never changes, with a person's actions and any suggestions laid over it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shoalwatch.core.actions import Action
from shoalwatch.core.analysis import Analysis, TrackedDetections
from shoalwatch.core.detections import NO_OUTLINE, Detections, ragged
from shoalwatch.core.review import MARKS, NameSource, Review
from shoalwatch.core.taxa import NOT_FISH, is_unnamed
from shoalwatch.measures.abundance import abundance_by_taxon
from shoalwatch.measures.provenance import model_name_sources
from shoalwatch.results.editable import ALL, Rows
from shoalwatch.results.replay import EVERY_FISH, Replay
from shoalwatch.results.window import cut_to_window, samples_within, with_intervals

NO_SUGGESTION, UNSURE, DISMISSED = -1, -2, -3
"""In place of a suggested label."""


class Peak(NamedTuple):
    """A taxon's MaxN."""

    taxon: str
    max_n: int
    sample: int
    confirmed: bool
    verified: bool
    """Whether the detector that was asked for saw this frame."""
    named_by: NameSource


class Corrections(Replay):
    def __init__(self, analysis: Analysis, actions: Iterable[Action] = ()) -> None:
        super().__init__(analysis)
        self._suggested = np.full(self.last_track + 1, NO_SUGGESTION)
        self._not_fish = [track for track, name in analysis.names.items() if name.taxon == NOT_FISH]
        self.set_suggestions({})
        self.unmatched = sum(not self.apply(action) for action in actions)

    def set_suggestions(self, suggestions: Mapping[int, str]) -> None:
        """By the model's track number. A species model's `NOT_FISH` is taken as a suggestion too."""
        labels = {
            taxon: DISMISSED if taxon == NOT_FISH else UNSURE if is_unnamed(taxon) else self.label_of(taxon)
            for taxon in sorted(set(suggestions.values()))
        }
        self._suggested[:] = NO_SUGGESTION
        for track, taxon in suggestions.items():
            if 0 < track < len(self._suggested):
                self._suggested[track] = labels[taxon]
        self._suggested[[track for track in self._not_fish if self._suggested[track] < 0]] = DISMISSED

    @property
    def is_edited(self) -> bool:
        return bool(self._journal) or bool((self._suggested != NO_SUGGESTION).any())

    def counted(self, rows: Rows = ALL) -> np.ndarray:
        return self.kept(rows) & ~self._dismissed(rows)

    def hidden_boxes(self, sample: int) -> list[list[float]]:
        """Those that only a suggestion keeps out of a frame."""
        rows = self.rows_at(sample)
        return self["box"][rows[self.kept(rows) & self._dismissed(rows)]].tolist()

    def labels(self, rows: Rows = ALL) -> np.ndarray:
        """A person's, or else a suggestion's, or else the model's."""
        suggested = self._suggestions(rows)
        return np.where(suggested >= 0, suggested, self["label"][rows])

    def name_sources(self, rows: Rows = ALL) -> np.ndarray:
        return np.select(
            [self["named"][rows], self._suggestions(rows) >= 0],
            [NameSource.PERSON, NameSource.SUGGESTION],
            model_name_sources(self.taxa, self["label"][rows]),
        )

    @property
    def window(self) -> slice:
        """The samples that count."""
        return samples_within(self.times, *(self.annotations.window or (-np.inf, np.inf)))

    @property
    def span_s(self) -> tuple[float, float]:
        """From the first sample that counts to just after the last."""
        if not len(times_s := self.times[self.window]):
            return 0.0, 0.0
        step_s = np.median(np.diff(times_s)) if len(times_s) > 1 else 1.0
        return float(times_s[0]), float(times_s[-1] + step_s)

    def confirmed_frames(self) -> frozenset[int]:
        """The samples in which a person has boxed every fish."""
        return frozenset(sample for sample, label in self._confirmations() if label == EVERY_FISH)

    def confirmed_empty(self) -> bool:
        times_s = self.times[self.window]
        unconfirmed = np.ones(len(times_s), bool)
        for span_s in self.annotations.empty:
            unconfirmed[samples_within(times_s, *span_s)] = False
        return len(times_s) > 0 and not unconfirmed.any() and not len(self.counted_in_window())

    def counted_in_window(self) -> np.ndarray:
        window, samples = self.window, self["sample"]
        return np.flatnonzero(self.counted() & (samples >= window.start) & (samples < window.stop))

    def peaks(self) -> list[Peak]:
        """As the tables will give them, the fullest first."""
        rows, first = self.counted_in_window(), self.window.start
        found = abundance_by_taxon(
            self.taxa,
            self.times[self.window],
            samples=self["sample"][rows] - first,
            labels=self.labels(rows),
            name_sources=self.name_sources(rows),
            confirmed={(sample - first, label) for sample, label in self._confirmations()},
        )
        peaks = [
            Peak(
                taxon=taxon,
                max_n=seen.max_n,
                sample=first + seen.max_n_sample,
                confirmed=seen.confirmed,
                verified=bool(self.base.samples["verified"][first + seen.max_n_sample]),
                named_by=seen.named_by,
            )
            for taxon, seen in found.items()
            if seen.max_n
        ]
        return sorted(peaks, key=lambda peak: -peak.max_n)

    def analysis(self) -> Analysis:
        order, annotations = np.argsort(self["sample"], kind="stable"), self.annotations
        found = Detections(
            self["box"][order], self["score"][order], self.labels(order), self._outlines(order)
        )
        tracked = TrackedDetections(found, self["sample"][order], self["track"][order], self.counted(order))
        review = Review(
            marks=self._marks(order),
            model_taxa=len(self.base.taxa),
            confirmed=self.confirmed_frames(),
            confirmed_counts=frozenset(each for each in self._confirmations() if each[1] != EVERY_FISH),
            confirmed_empty=self.confirmed_empty(),
            window=annotations.window,
            line=annotations.line,
            upstream=annotations.upstream,
            crossings={int(self["track"][row]): side for row, side in annotations.crossings},
            ignored=annotations.ignored,
            pixels_per_cm=annotations.pixels_per_cm,
            lengths_px={int(self["track"][row]): length for row, length in annotations.lengths},
            intervals=list(annotations.intervals),
        )
        events = with_intervals(self.base.events, review.intervals)
        analysis = replace(self.base, taxa=list(self.taxa), tracked=tracked, review=review, events=events)
        return cut_to_window(analysis, *annotations.window) if annotations.window else analysis

    def _suggestions(self, rows: Rows) -> np.ndarray:
        return np.where(self["named"][rows], NO_SUGGESTION, self._suggested[self["model_track"][rows]])

    def _dismissed(self, rows: Rows) -> np.ndarray:
        """A track of which a person has checked any box is theirs to judge."""
        dismissed = self._suggestions(rows) == DISMISSED
        if dismissed.any():
            dismissed &= ~np.isin(self["track"][rows], self["track"][self["checked"] & self["counted"]])
        return dismissed

    def _confirmations(self) -> list[tuple[int, int]]:
        """Those that hold: exactly the boxes that were confirmed still count."""
        held = []
        for (sample, label), confirmed in self.annotations.confirmations.items():
            rows = self.rows_at(sample)
            rows = rows[self.counted(rows)]
            if confirmed == set((rows if label == EVERY_FISH else rows[self.labels(rows) == label]).tolist()):
                held.append((sample, label))
        return held

    def _marks(self, rows: np.ndarray) -> np.ndarray:
        marks = np.empty(len(rows), MARKS)
        proposed = np.append(self.base.tracked.counted, np.zeros(self.rows - len(self.base.tracked), bool))
        marks["checked"] = self["checked"][rows]
        removed = ~self["counted"][rows] & ~self._dismissed(rows)  # nobody is shown a dismissed box
        marks["rejected"] = proposed[rows] & (self["rejected"][rows] | removed)
        marks["dismissed"] = self.kept(rows) & self._dismissed(rows)
        marks["drawn"] = rows >= len(self.base.tracked)
        marks["examined"] = self["named"][rows] | (self._suggestions(rows) != NO_SUGGESTION)
        marks["name_source"] = self.name_sources(rows)
        return marks

    def _outlines(self, rows: np.ndarray) -> np.ndarray | None:
        """A box that was moved has left its mask behind."""
        found = self.base.tracked.detections
        if found.outlines is None:
            return None
        unmoved = np.abs(self["box"][: len(found)] - found.boxes).max(1, initial=0) < 1
        return ragged(
            found.outlines[row] if row < len(found) and unmoved[row] else NO_OUTLINE for row in rows
        )
