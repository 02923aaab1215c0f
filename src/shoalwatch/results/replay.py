"""What each action of a review does to a deployment's detections, and how it is taken back."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from shoalwatch.core import actions
from shoalwatch.core.actions import Action
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.detections import centres, iou
from shoalwatch.core.review import Interval
from shoalwatch.core.taxa import FISH, UNKNOWN, is_unnamed, name_key
from shoalwatch.results.editable import ALL, EditableDetections, Rows

SAME_BOX_IOU = 0.3
MOVED_PX = 0.5
EVERY_FISH = -1
"""In place of a label, where a whole frame was confirmed."""


@dataclass(frozen=True)
class Annotations:
    """What a review holds besides its boxes."""

    confirmations: dict[tuple[int, int], frozenset[int]] = field(default_factory=dict)
    """By sample and label, the rows that a person confirmed to be all there are."""
    empty: tuple[tuple[float, float], ...] = ()
    """The stretches of time that a person confirmed to have no fish."""
    lengths: tuple[tuple[int, float], ...] = ()
    """A row, and the pixels from its snout to its tail."""
    length_edits: tuple[tuple[int, actions.MeasureStereo | actions.RejectLength], ...] = ()
    """Each with its fish's row."""
    syncs: tuple[actions.SetSync, ...] = ()
    intervals: tuple[Interval, ...] = ()
    crossings: tuple[tuple[int, str | None], ...] = ()
    """A row, and the side to which its fish crossed the line."""
    line: list[float] | None = None
    upstream: str | None = None
    ignored: list[list[float]] = field(default_factory=list)
    window: tuple[float, float] | None = None
    pixels_per_cm: float | None = None


class _Before(NamedTuple):
    annotations: Annotations
    rows: int
    last_track: int
    writes: int


class Replay(EditableDetections):
    """No action's effect depends on a suggestion, since suggestions change while actions stand."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.taxa, self.annotations = list(analysis.taxa), Annotations()
        self._labels = {name_key(taxon): label for label, taxon in enumerate(self.taxa)}
        self._journal: list[_Before] = []

    def apply(self, action: Action) -> bool:
        """Whether it found what it points at."""
        self._journal.append(_Before(self.annotations, self.rows, self.last_track, len(self._overwritten)))
        match action:
            case actions.TrackAction():
                found = self.find(action.fish)
                if len(found):
                    self._edit_tracks(action, found)
                return len(found) > 0
            case actions.SetFrame():
                if (sample := int(self.samples_near(np.array(action.time_s)))) >= 0:
                    self._set_frame(action, sample)
                return sample >= 0
            case actions.ConfirmEmpty():
                self._annotate(empty=(*self.annotations.empty, (action.start_s, action.end_s)))
            case actions.MarkInterval():
                self._mark_interval(Interval(action.start_s, action.end_s, action.behaviour))
            case actions.SetLine(whole_camera=True):  # the camera's line takes the place of its own
                self._annotate(line=None, upstream=None)
            case actions.SetLine():
                self._annotate(line=action.value, upstream=action.upstream)
            case actions.SetIgnoredRegions():
                self._annotate(ignored=action.value)
            case actions.SetWindow():
                self._annotate(window=action.value)
            case actions.SetSync():
                self._annotate(syncs=(*self.annotations.syncs, action))
            case actions.SetScale():
                self._annotate(pixels_per_cm=action.value)
        return True

    def undo(self) -> None:
        self.annotations, self.rows, self.last_track, writes = self._journal.pop()
        self._restore(writes)

    def is_ignored(self, boxes: np.ndarray) -> np.ndarray:
        ignored = np.zeros(len(boxes), bool)
        if regions := self.annotations.ignored:
            x, y = centres(boxes).T
            for left, top, right, bottom in regions:
                ignored |= (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
        return ignored

    def kept(self, rows: Rows = ALL) -> np.ndarray:
        """Whether each box counts, as far as the detector and the person go."""
        return self["counted"][rows] & ~self["rejected"][rows] & ~self.is_ignored(self["box"][rows])

    def match_boxes(self, boxes: np.ndarray, sample: int) -> dict[int, int]:
        """For each of these boxes that is already in the frame, its row. The closest pairs go first."""
        rows = self.rows_at(sample)
        rows = rows[self.kept(rows)]
        overlaps = iou(boxes, self["box"][rows])
        ours, theirs = np.nonzero(overlaps >= SAME_BOX_IOU)
        places: dict[int, int] = {}
        taken = set()
        for pair in np.argsort(-overlaps[ours, theirs], kind="stable"):
            if (place := int(ours[pair])) not in places and theirs[pair] not in taken:
                places[place] = int(rows[theirs[pair]])
                taken.add(theirs[pair])
        return places

    def label_of(self, taxon: str) -> int:
        """`fish` and `unknown` are one label."""
        if is_unnamed(taxon):
            taxon = FISH if FISH in self._labels else UNKNOWN
        if (key := name_key(taxon)) not in self._labels:
            self._labels[key] = len(self.taxa)
            self.taxa.append(taxon)
        return self._labels[key]

    def _edit_tracks(self, action: actions.TrackAction, found: np.ndarray) -> None:
        rows = self.whole_tracks(found)
        if isinstance(action, actions.Accept | actions.Rename):
            self._set(rows[self["withheld"][rows]], counted=True, withheld=False)
        match action:
            case actions.Accept():
                self._set(rows, rejected=False, checked=True)
            case actions.Reject():
                self._set(rows, rejected=True, checked=True)
            case actions.Rename():
                self._set(rows, label=self.label_of(action.taxon), named=True, checked=True)
            case actions.Merge():
                self._merge(found, rows)
            case actions.Split():
                self._set(rows[self["sample"][rows] >= self["sample"][found[0]]], track=self._new_track())
            case actions.MeasureStereo() | actions.RejectLength():
                self._annotate(
                    lengths=tuple(each for each in self.annotations.lengths if each[0] not in rows),
                    length_edits=(*self.annotations.length_edits, *((int(row), action) for row in found)),
                )
            case actions.MeasureLength():
                length = math.dist(action.points[:2], action.points[2:])
                self._annotate(lengths=(*self.annotations.lengths, *((int(row), length) for row in found)))
            case actions.JudgeCrossing():
                self._annotate(crossings=(*self.annotations.crossings, (int(found[0]), action.side)))
                if action.side:
                    self._set(rows, checked=True)

    def _merge(self, found: np.ndarray, rows: np.ndarray) -> None:
        """The first track gives its number. The best name is kept: a person's, or else a model's.

        Tracks that share a frame are refused before this, but another detector's may. The surer box counts.
        """
        ranked = rows[np.lexsort((-self["score"][rows], ~self.kept(rows), self["sample"][rows]))]
        self._set(ranked[1:][np.diff(self["sample"][ranked]) == 0], counted=False)
        candidates = np.append(found, rows)
        has_name = np.array([not is_unnamed(taxon) for taxon in self.taxa])[self["label"][candidates]]
        best = candidates[np.lexsort((~self["named"][candidates], ~has_name))[0]]
        model_tracks = self["model_track"][candidates]
        self._set(
            rows,
            track=self["track"][found[0]],
            model_track=model_tracks[np.argmax(model_tracks > 0)],
            label=self["label"][best],
            named=self["named"][best],
        )

    def _set_frame(self, action: actions.SetFrame, sample: int) -> None:
        boxes, before = np.reshape(action.boxes, (-1, 4)).astype(float), self.rows_at(sample)
        partners = self.match_boxes(boxes, sample)
        rows = np.array([partners.get(place, -1) for place in range(len(boxes))], int)
        removed, drawn = np.setdiff1d(before[self.kept(before)], rows), rows < 0
        hidden = np.isin(removed, [*self.match_boxes(np.reshape(action.hidden, (-1, 4)), sample).values()])
        self._set(removed[~hidden], counted=False)
        if action.confirmed:
            self._set(removed[hidden], counted=False, withheld=True)
            self._set(before[~self["counted"][before]], checked=True)
        if drawn.any():
            rows[drawn] = [self._new_row(sample) for _ in range(drawn.sum())]
            self._set(rows[drawn], label=self.label_of(FISH))
        self._set(rows[np.abs(self["box"][rows] - boxes).max(1) > MOVED_PX], checked=True)
        self._set(rows, box=boxes)
        self._name_in_frame(action, sample, rows)

    def _name_in_frame(self, action: actions.SetFrame, sample: int, rows: np.ndarray) -> None:
        """A name goes on to the rest of its track, but for boxes that a person has named."""
        taxa = np.array([*map(name_key, action.taxa)], str)
        labels = np.array([self.label_of(taxon or FISH) for taxon in action.taxa], int)
        vouched = action.confirmed | ((taxa != "") & (taxa == name_key(action.confirmed_taxon)))
        self._set(rows[vouched], checked=True)
        said = (taxa != "") & ((taxa != FISH) | self["named"][rows])  # "it is a fish" is no name
        naming = said & (vouched | (labels != self["label"][rows]))
        for label in np.unique(labels[naming]):
            own = rows[naming & (labels == label)]
            rest = self.whole_tracks(own)
            self._set(np.union1d(own, rest[~self["named"][rest]]), label=label, named=True)
        self._confirm(action, sample, rows[vouched], labels[vouched])

    def _confirm(self, action: actions.SetFrame, sample: int, rows: np.ndarray, labels: np.ndarray) -> None:
        confirmations = dict(self.annotations.confirmations)
        if action.confirmed:
            confirmations[sample, EVERY_FISH] = frozenset(rows.tolist())
        elif not action.confirmed_taxon:
            confirmations.pop((sample, EVERY_FISH), None)
        for label in np.unique(labels).tolist():
            confirmations[sample, label] = frozenset(rows[labels == label].tolist())
        self._annotate(confirmations=confirmations)

    def _mark_interval(self, new: Interval) -> None:
        pieces = (
            piece
            for old in self.annotations.intervals
            for piece in (
                old._replace(end_s=min(old.end_s, new.start_s)),
                old._replace(start_s=max(old.start_s, new.end_s)),
            )
        )
        kept = (each for each in (*pieces, new) if each.behaviour and each.end_s > each.start_s)
        self._annotate(intervals=tuple(sorted(kept)))

    def _annotate(self, **values: Any) -> None:
        self.annotations = replace(self.annotations, **values)
