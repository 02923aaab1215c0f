"""One deployment's tracks, for its gallery and for edits."""

from typing import Literal

import numpy as np

from shoalwatch.app.session import DeploymentReview, StaleEdit
from shoalwatch.app.views import Json, keeps_thumbnail, name_source
from shoalwatch.core.actions import Anchor
from shoalwatch.results.corrections import Corrections

TRACKS_A_PAGE = 60

Selection = Literal["counted", "unchecked", "rejected"]


def tracks_view(review: DeploymentReview, selection: Selection, taxon: str | None, page: int) -> Json:
    """Look-alikes lie together, in an order that no edit changes.

    Tracks that are not counted are never on a page with those that are, so no edit to a whole page can
    bring them back by accident.
    """
    corrections, base = review.corrections, review.analysis.tracked
    samples, window, counted = corrections["sample"], corrections.window, corrections.counted()
    wanted = _not_fish(corrections) if selection == "rejected" else counted
    rows = np.flatnonzero(wanted & (samples >= window.start) & (samples < window.stop))
    tracks, firsts, lengths = np.unique(corrections["track"][rows], return_index=True, return_counts=True)
    checked = np.bincount(corrections["track"][rows], ~corrections["checked"][rows])[tracks] == 0
    rows = rows[firsts]
    labels, detected = corrections.labels(rows), rows < len(base)
    shown = ~checked if selection == "unchecked" else np.ones(len(rows), bool)
    if taxon is not None:
        shown &= np.array([each == taxon for each in corrections.taxa])[labels]
    model_tracks = np.zeros(len(rows), int)
    model_tracks[detected] = base.tracks[rows[detected]]
    ranks = review.similarity_ranks[model_tracks]
    order, pictured = np.lexsort((tracks, ranks)), keeps_thumbnail(corrections, rows)
    order, pages = order[shown[order]], max(-(-int(shown.sum()) // TRACKS_A_PAGE), 1)
    page = min(page, pages - 1)
    places = order[page * TRACKS_A_PAGE :][:TRACKS_A_PAGE]
    return {
        "version": review.version,
        "page": page,
        "pages": pages,
        "count": len(order),
        "taxa": sorted(corrections.taxa[label] for label in np.unique(labels)),
        "tracks": [
            {
                "deployment": review.name,
                "track": int(tracks[place]),
                "taxon": corrections.taxa[labels[place]],
                "named_by": name_source(source),
                "sample": int(samples[rows[place]]),
                "time": float(corrections.times[samples[rows[place]]]),
                "frames": int(lengths[place]),
                "checked": bool(checked[place]),
                "has_thumbnail": bool(pictured[place]),
            }
            for place, source in zip(places, corrections.name_sources(rows[places]), strict=True)
        ],
    }


def track_rows(corrections: Corrections, track: int) -> np.ndarray:
    """A track's boxes in order of time, those of a rejected one included."""
    rows = np.flatnonzero((corrections["track"] == track) & corrections["counted"])
    if not len(rows):
        raise StaleEdit
    return rows[np.argsort(corrections["sample"][rows], kind="stable")]


def track_anchors(corrections: Corrections, tracks: list[int]) -> list[Anchor]:
    """Each track's first, middle and last box, so that another detector's tracks can be matched to it."""
    rows = corrections.rows_of([track for track in tracks if track <= corrections.last_track])
    rows = rows[corrections["counted"][rows]]
    rows = rows[np.lexsort((corrections["sample"][rows], corrections["track"][rows]))]
    firsts, stops = np.searchsorted(corrections["track"][rows], np.add(tracks, [[0], [1]]))
    if (firsts == stops).any():
        raise StaleEdit
    chosen = np.c_[firsts, (firsts + stops) // 2, stops - 1].ravel()
    return corrections.anchors(rows[chosen[np.diff(chosen, prepend=-1) != 0]])


def _not_fish(corrections: Corrections) -> np.ndarray:
    """The boxes that a person rejected, or that the naming model takes for something else."""
    return corrections["counted"] & ~corrections.counted() & ~corrections.is_ignored(corrections["box"])
