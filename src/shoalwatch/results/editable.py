"""A deployment's detections as columns that can be edited in place, and searched by time and box."""

from typing import Any

import numpy as np

from shoalwatch.core.actions import Anchor
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.detections import paired_iou
from shoalwatch.results.retiming import ROUNDING_S, starts_apart

SAME_MOMENT_S = 0.11
SAME_FISH_IOU = 0.5
SPARE_ROWS = 256

Rows = np.ndarray | slice
ALL = slice(None)


class EditableDetections:
    """The model's rows come first, in order of time. Boxes that a person drew are rows at the end."""

    def __init__(self, analysis: Analysis) -> None:
        self.base, tracked = analysis, analysis.tracked
        found, none = tracked.detections, np.zeros(len(tracked), bool)
        given = {
            "sample": tracked.samples,
            "track": tracked.tracks,
            "model_track": tracked.tracks,  # whose suggestion it takes; 0 for none
            "box": found.boxes,
            "score": found.scores,
            "label": found.classes,
            "counted": tracked.counted,
            "rejected": none,
            "withheld": none,  # left out of a confirmed frame unseen, until its track is accepted
            "checked": none,  # a person has said whether it is a fish
            "named": none,  # the label is a person's
        }
        self.columns = {name: column.copy() for name, column in given.items()}
        self.rows, self.last_track = len(tracked), int(tracked.tracks.max(initial=0))
        known = {span.part: span.offset_s for span in analysis.file_spans}
        offsets_s = [known.get(part) for part in range(len(analysis.deployment.parts))]
        starts_s = np.array(starts_apart(offsets_s), float)
        nudges_s = np.nan_to_num(starts_s - np.array(offsets_s, float))
        self.times = analysis.samples["time_s"] + nudges_s[analysis.samples["part"]]
        self._file_starts_s = np.sort(starts_s[~np.isnan(starts_s)])
        self._overwritten: list[tuple[str, np.ndarray, np.ndarray]] = []

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name][: self.rows]

    def rows_at(self, sample: int) -> np.ndarray:
        own = np.arange(*np.searchsorted(self.base.tracked.samples, [sample, sample + 1]))
        first_drawn = len(self.base.tracked)
        return np.append(own, first_drawn + np.flatnonzero(self["sample"][first_drawn:] == sample))

    def rows_of(self, tracks: np.ndarray | list[int]) -> np.ndarray:
        wanted = np.zeros(self.last_track + 1, bool)
        wanted[tracks] = True
        return np.flatnonzero(wanted[self["track"]])

    def anchors(self, rows: np.ndarray) -> list[Anchor]:
        return np.c_[self.times[self["sample"][rows]], self["box"][rows]].tolist()

    def samples_near(self, times_s: np.ndarray) -> np.ndarray:
        """The nearest sample of the same file to each of these moments, or -1."""
        if not len(self.times):
            return np.full(np.shape(times_s), -1)
        after = np.searchsorted(self.times, times_s)
        pairs = np.clip([after - 1, after], 0, len(self.times) - 1)
        same_file = self._file_at(self.times[pairs]) == self._file_at(times_s)
        apart_s = np.where(same_file, np.abs(self.times[pairs] - times_s), np.inf)
        return np.where(apart_s.min(0) <= SAME_MOMENT_S, np.where(apart_s[0] < apart_s[1], *pairs), -1)

    def find(self, anchors: list[Anchor]) -> np.ndarray:
        """For each anchor that finds a fish, its row."""
        given, first_drawn = np.reshape(anchors, (-1, 5)), len(self.base.tracked)
        samples = self.samples_near(given[:, 0])
        starts, stops = np.searchsorted(self.base.tracked.samples, [samples, samples + 1])
        owners = np.repeat(np.arange(len(given)), stops - starts)
        rows = starts[owners] + np.arange(len(owners)) - np.searchsorted(owners, owners)
        more_owners, drawn = np.nonzero(samples[:, None] == self["sample"][first_drawn:])
        owners, rows = np.append(owners, more_owners), np.append(rows, first_drawn + drawn)
        overlaps = paired_iou(given[owners, 1:], self["box"][rows])
        ranked = np.lexsort((self["rejected"][rows], ~self["counted"][rows], -overlaps, owners))
        best = ranked[np.unique(owners[ranked], return_index=True)[1]]
        return rows[best[overlaps[best] >= SAME_FISH_IOU]]

    def whole_tracks(self, rows: np.ndarray) -> np.ndarray:
        return self.rows_of(self["track"][rows])

    def _file_at(self, times_s: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._file_starts_s, times_s + ROUNDING_S)

    def _set(self, rows: np.ndarray, **values: Any) -> bool:
        """Whether there were any rows."""
        for name, value in values.items():
            self._overwritten.append((name, rows, self.columns[name][rows]))
            self.columns[name][rows] = value
        return len(rows) > 0

    def _restore(self, kept: int) -> None:
        """Take back all but the first so many writes."""
        while len(self._overwritten) > kept:
            name, rows, old = self._overwritten.pop()
            self.columns[name][rows] = old

    def _new_track(self) -> int:
        self.last_track += 1
        return self.last_track

    def _new_row(self, sample: int) -> int:
        if self.rows == len(self.columns["sample"]):
            self.columns = {
                name: np.concatenate([old, np.zeros((SPARE_ROWS, *old.shape[1:]), old.dtype)])
                for name, old in self.columns.items()
            }
        self.rows += 1
        self._set(np.array([self.rows - 1]), sample=sample, track=self._new_track(), score=1, counted=True)
        return self.rows - 1
