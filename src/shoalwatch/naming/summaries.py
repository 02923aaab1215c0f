"""A deployment's tracks as its review left them: all that naming needs of it, besides the embeddings."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shoalwatch.core.detections import areas
from shoalwatch.core.taxa import NOT_FISH, UNKNOWN, is_unnamed
from shoalwatch.naming.campaign import ABSENT, UNNAMED
from shoalwatch.naming.peaks import RUN
from shoalwatch.results.corrections import Corrections

TRACK = np.dtype(
    [
        ("number", np.int32),  # as the page knows it, which after a merge may not be the model's
        ("label", np.int16),
        ("is_fish", bool),
        ("sample", np.int32),
        ("anchor", float, 5),
    ]
)


@dataclass(frozen=True, eq=False)
class TrackSummary:
    tracks: np.ndarray
    """A row for each of the model's track numbers, from 0."""
    runs: np.ndarray
    taxa: np.ndarray
    """What its labels stand for."""

    @classmethod
    def of(cls, review: Corrections) -> Self:
        taxa = [UNKNOWN if is_unnamed(taxon) else taxon for taxon in review.taxa]
        tracks = np.zeros(review.base.tracked.tracks.max(initial=0) + 1, TRACK)
        samples, window = review["sample"], review.window
        rows = np.flatnonzero(
            review["counted"]
            & (review["model_track"] > 0)
            & (samples >= window.start)
            & (samples < window.stop)
            & ~review.is_ignored(review["box"])
        )
        owners = review["model_track"][rows]
        labels = np.select(
            [review["rejected"][rows], review["named"][rows]], [len(taxa), review["label"][rows]], UNNAMED
        )
        merit = review["score"][rows] * areas(review["box"][rows]) ** 0.25
        ranked = np.lexsort((-merit, owners))
        present, firsts = np.unique(owners[ranked], return_index=True)
        best = rows[ranked[firsts]]
        tracks["label"] = ABSENT
        tracks["label"][present], tracks["number"][present] = labels[ranked[firsts]], review["track"][best]
        tracks["sample"][present] = samples[best]
        tracks["anchor"][present] = np.reshape(review.anchors(best), (-1, 5))
        tracks["is_fish"][owners[review["checked"][rows]]] = True
        divided = (tracks["number"][owners] != review["track"][rows]) | (tracks["label"][owners] != labels)
        tracks["label"][owners[divided]] = ABSENT
        return cls(tracks, _runs(owners, samples[rows]), np.array([*taxa, NOT_FISH]))

    def named(self, tracks: np.ndarray, taxon: str) -> Self:
        """As it will be once a person has given these tracks this name."""
        taxa, rows = self.taxa if taxon in self.taxa else np.append(self.taxa, taxon), self.tracks.copy()
        rows["label"][tracks], rows["is_fish"][tracks] = taxa.tolist().index(taxon), True
        return replace(self, tracks=rows, taxa=taxa)


def _runs(tracks: np.ndarray, samples: np.ndarray) -> np.ndarray:
    order = np.lexsort((samples, tracks))
    tracks, samples = tracks[order], samples[order]
    starts = np.flatnonzero((np.diff(tracks, prepend=-1) != 0) | (np.diff(samples, prepend=0) != 1))
    runs = np.empty(len(starts), RUN)
    runs["row"], runs["start"] = tracks[starts], samples[starts]
    runs["stop"] = runs["start"] + np.diff(starts, append=len(samples))
    return runs
