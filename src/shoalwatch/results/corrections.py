"""Lay a person's actions over a model's output, which itself never changes."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import scipy

from shoalwatch.core import actions
from shoalwatch.core.actions import Action, Anchor
from shoalwatch.core.analysis import Analysis, TrackedDetections
from shoalwatch.core.detections import NO_OUTLINE, Detections, centres, iou, paired_iou, ragged
from shoalwatch.core.review import Interval, Review
from shoalwatch.core.taxa import FISH, UNKNOWN, name_key
from shoalwatch.measures.abundance import Abundance, abundance_by_taxon
from shoalwatch.results.window import cut_to_window, samples_within, with_intervals

SAME_MOMENT_S = 0.11
SAME_FISH_IOU, SAME_BOX_IOU = 0.5, 0.3
SPARE_ROWS = 256


@dataclass(frozen=True)
class Annotations:
    """What a review holds besides its boxes."""

    confirmed: frozenset[int] = frozenset()
    lengths: tuple[tuple[int, float], ...] = ()
    """A row, and the pixels from its snout to its tail."""
    intervals: tuple[Interval, ...] = ()
    line: list[float] | None = None
    ignored: list[list[float]] = field(default_factory=list)
    window: tuple[float, float] | None = None
    pixels_per_cm: float | None = None


@dataclass(frozen=True)
class _Before:
    """All that is needed to take one action back."""

    annotations: Annotations
    rows: int
    last_track: int
    taxa: int
    cells: list[tuple[str, np.ndarray, np.ndarray]] = field(default_factory=list)


class Corrections:
    """The tracked detections as columns that are edited in place. Added fish are rows at the end."""

    def __init__(self, analysis: Analysis, review: list[Action]) -> None:
        self.base, tracked = analysis, analysis.tracked
        found, none = tracked.detections, np.zeros(len(tracked), bool)
        given = {
            "sample": tracked.samples,
            "track": tracked.tracks,
            "box": found.boxes,
            "score": found.scores,
            "label": found.classes,
            "counted": tracked.counted,
        }
        self.columns = {
            name: column.copy() for name, column in (given | {"rejected": none, "checked": none}).items()
        }
        self.taxa, self.times = list(analysis.taxa), np.ascontiguousarray(analysis.samples["time_s"])
        self.rows, self.last_track = len(tracked), int(tracked.tracks.max(initial=0))
        self.annotations = Annotations()
        self._journal: list[_Before] = []
        self.unmatched = sum(not self.apply(action) for action in review)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name][: self.rows]

    def apply(self, action: Action) -> bool:
        """Whether it found what it points at."""
        self._journal.append(_Before(self.annotations, self.rows, self.last_track, len(self.taxa)))
        match action:
            case actions.Accept():
                return self._accept(action.fish)
            case actions.Reject():
                return self._reject(action.fish)
            case actions.Rename():
                return self._rename(action.fish, action.taxon)
            case actions.Merge():
                return self._merge(action.fish)
            case actions.Split():
                return self._split(action.fish)
            case actions.MeasureLength():
                return self._length(action.fish, action.points)
            case actions.SetFrame():
                return self._frame(action.time_s, action.boxes, action.taxa, action.confirmed)
            case actions.MarkInterval():
                return self._interval(action.start_s, action.end_s, action.behaviour)
            case actions.SetLine():
                self._annotate(line=action.value)
            case actions.SetIgnoredRegions():
                self._annotate(ignored=action.value)
            case actions.SetWindow():
                self._annotate(window=action.value)
            case actions.SetScale():
                self._annotate(pixels_per_cm=action.value)
        return True

    def undo(self) -> None:
        before = self._journal.pop()
        self.annotations, self.rows, self.last_track = before.annotations, before.rows, before.last_track
        del self.taxa[before.taxa :]
        for name, rows, old in reversed(before.cells):
            self.columns[name][rows] = old

    def counted(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        counted = self["counted"][rows] & ~self["rejected"][rows]
        if regions := self.annotations.ignored:
            x, y = centres(self["box"][rows]).T
            for left, top, right, bottom in regions:
                counted &= (x < left) | (x > right) | (y < top) | (y > bottom)
        return counted

    @property
    def window(self) -> slice:
        """The samples that count."""
        return samples_within(self.times, *(self.annotations.window or (-np.inf, np.inf)))

    def abundance(self) -> dict[str, Abundance]:
        """As the tables will give it. Its samples are numbered from the start of `window`."""
        window, samples = self.window, self["sample"]
        rows = self.counted() & (samples >= window.start) & (samples < window.stop)
        confirmed = [sample - window.start for sample in self.annotations.confirmed]
        return abundance_by_taxon(
            self.taxa, samples[rows] - window.start, self["label"][rows], self.times[window], confirmed
        )

    def rows_at(self, sample: int) -> np.ndarray:
        own = np.arange(*np.searchsorted(self.base.tracked.samples, [sample, sample + 1]))
        first_added = len(self.base.tracked)
        return np.append(own, first_added + np.flatnonzero(self["sample"][first_added:] == sample))

    def rows_of(self, tracks: np.ndarray | list[int]) -> np.ndarray:
        wanted = np.zeros(self.last_track + 1, bool)
        wanted[tracks] = True
        return np.flatnonzero(wanted[self["track"]])

    def anchors(self, rows: np.ndarray) -> list[Anchor]:
        return np.c_[self.times[self["sample"][rows]], self["box"][rows]].tolist()

    def analysis(self) -> Analysis:
        order, annotations, outlines = (
            np.argsort(self["sample"], kind="stable"),
            self.annotations,
            self.base.tracked.detections.outlines,
        )
        if outlines is not None:  # a box that was moved has left its mask behind
            unmoved = (
                np.abs(self["box"][: len(outlines)] - self.base.tracked.detections.boxes).max(1, initial=0)
                < 1
            )
            outlines = ragged(
                outlines[row] if row < len(outlines) and unmoved[row] else NO_OUTLINE for row in order
            )
        found = Detections(self["box"][order], self["score"][order], self["label"][order], outlines)
        tracked = TrackedDetections(found, self["sample"][order], self["track"][order], self.counted()[order])
        lengths = {int(self["track"][row]): length for row, length in annotations.lengths}
        intervals = list(annotations.intervals)
        review = Review(
            confirmed=annotations.confirmed,
            checked=self["checked"][order],
            line=annotations.line,
            ignored=annotations.ignored,
            pixels_per_cm=annotations.pixels_per_cm,
            lengths_px=lengths,
            intervals=intervals,
        )
        analysis = replace(
            self.base,
            taxa=list(self.taxa),
            tracked=tracked,
            review=review,
            events=with_intervals(self.base.events, intervals),
        )
        return cut_to_window(analysis, *annotations.window) if annotations.window else analysis

    def _accept(self, fish: list[Anchor]) -> bool:
        return self._set(self._whole_tracks(fish), rejected=False, checked=True)

    def _reject(self, fish: list[Anchor]) -> bool:
        return self._set(self._whole_tracks(fish), rejected=True, checked=True)

    def _rename(self, fish: list[Anchor], taxon: str) -> bool:
        return self._set(self._whole_tracks(fish), label=self._label(taxon), rejected=False, checked=True)

    def _merge(self, fish: list[Anchor]) -> bool:
        """The first gives its number and name. Where two boxes share a frame, the surer one counts."""
        if not (found := self._rows(fish)):
            return False
        rows = self._whole_tracks(fish)
        ranked = rows[np.lexsort((-self["score"][rows], ~self.counted(rows), self["sample"][rows]))]
        self._set(ranked[1:][np.diff(self["sample"][ranked]) == 0], counted=False)
        return self._set(rows, track=self["track"][found[0]], label=self["label"][found[0]])

    def _split(self, fish: list[Anchor]) -> bool:
        """From the anchor's frame on, it is another fish."""
        if not (found := self._rows(fish)):
            return False
        rows = self._whole_tracks(fish)
        return self._set(rows[self["sample"][rows] >= self["sample"][found[0]]], track=self._new_track())

    def _length(self, fish: list[Anchor], points: list[float]) -> bool:
        found = self._rows(fish)
        length = float(np.hypot(*np.subtract(points[:2], points[2:])))
        self._annotate(lengths=(*self.annotations.lengths, *((row, length) for row in found)))
        return bool(found)

    def _interval(self, start_s: float, end_s: float, behaviour: str) -> bool:
        """It replaces what it overlaps. With no name, it only erases."""
        pieces = (
            piece
            for old in self.annotations.intervals
            for piece in (
                old._replace(end_s=min(old.end_s, start_s)),
                old._replace(start_s=max(old.start_s, end_s)),
            )
        )
        marked = [*pieces, Interval(start_s, end_s, behaviour)]
        kept = (each for each in marked if each.behaviour and each.end_s > each.start_s)
        self._annotate(intervals=tuple(sorted(kept)))
        return True

    def _frame(self, time_s: float, boxes: list[list[float]], taxa: list[str], confirmed: bool) -> bool:
        """These are all of the fish in a frame."""
        if (sample := int(self.samples_near(np.array(time_s)))) < 0:
            return False
        rows, drawn = self.rows_at(sample), np.reshape(boxes, (-1, 4)).astype(float)
        overlaps = iou(drawn, self["box"][rows])
        pairs = zip(
            *scipy.optimize.linear_sum_assignment(
                (overlaps + 0.2 * self.counted(rows)) * (overlaps >= SAME_BOX_IOU), maximize=True
            ),
            strict=True,
        )
        partners = {ours: rows[theirs] for ours, theirs in pairs if overlaps[ours, theirs] >= SAME_BOX_IOU}
        self._set(rows, counted=False)
        for place, taxon in enumerate(taxa):
            row = np.array([partners[place] if place in partners else self._new_row(sample)])
            if (
                taxon == FISH and FISH not in self.base.taxa and UNKNOWN in self.base.taxa
            ):  # species came after it
                confirmed, label = False, self["label"][row[0]] if place in partners else self._label(UNKNOWN)
            else:
                label = self._label(taxon)
            self._set(row, box=drawn[place], label=label, counted=True, rejected=False)
        if confirmed:
            self._set(self.rows_at(sample), checked=True)
        self._annotate(confirmed=self.annotations.confirmed - {sample} | ({sample} if confirmed else set()))
        return True

    def _annotate(self, **values: Any) -> None:
        self.annotations = replace(self.annotations, **values)

    def _set(self, rows: np.ndarray, **values: Any) -> bool:
        for name, value in values.items():
            self._journal[-1].cells.append((name, rows, self.columns[name][rows]))
            self.columns[name][rows] = value
        return len(rows) > 0

    def samples_near(self, times_s: np.ndarray) -> np.ndarray:
        """The sample at each of these moments, or -1."""
        after = np.searchsorted(self.times, times_s).clip(0, len(self.times) - 1)
        before = (after - 1).clip(0)
        nearest = np.where(
            np.abs(self.times[before] - times_s) < np.abs(self.times[after] - times_s), before, after
        )
        return np.where(np.abs(self.times[nearest] - times_s) <= SAME_MOMENT_S, nearest, -1)

    def _rows(self, anchors: list[Anchor]) -> list[int]:
        """For each anchor that finds a fish, its row."""
        given, first_added = np.array(anchors), len(self.base.tracked)
        samples = self.samples_near(given[:, 0])
        starts, stops = np.searchsorted(self.base.tracked.samples, [samples, samples + 1])
        owners = np.repeat(np.arange(len(given)), stops - starts)
        rows = starts[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners)
        more_owners, added = np.nonzero(samples[:, None] == self["sample"][first_added:])
        owners, rows = np.append(owners, more_owners), np.append(rows, first_added + added)
        overlaps = paired_iou(given[owners, 1:], self["box"][rows])
        ranked = np.lexsort((~self["counted"][rows], -overlaps, owners))
        best = ranked[np.unique(owners[ranked], return_index=True)[1]]
        return rows[best[overlaps[best] >= SAME_FISH_IOU]].tolist()

    def _whole_tracks(self, anchors: list[Anchor]) -> np.ndarray:
        return self.rows_of(self["track"][self._rows(anchors)])

    def _label(self, taxon: str) -> int:
        keys = [*map(name_key, self.taxa)]
        if name_key(taxon) not in keys:
            self.taxa.append(taxon)
        return [*keys, name_key(taxon)].index(name_key(taxon))

    def _new_track(self) -> int:
        self.last_track += 1
        return self.last_track

    def _new_row(self, sample: int) -> int:
        row = self.rows
        if row == len(self.columns["sample"]):
            self.columns = {
                name: np.concatenate([old, np.zeros((SPARE_ROWS, *old.shape[1:]), old.dtype)])
                for name, old in self.columns.items()
            }
        self.rows += 1
        self._set(np.array([row]), sample=sample, track=self._new_track(), score=1, checked=False)
        return row
