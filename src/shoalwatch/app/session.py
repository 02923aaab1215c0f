"""The state behind the page: each deployment with its corrections, and the saving of each action."""

import threading
from collections import OrderedDict
from functools import cached_property
from typing import Any

import numpy as np

from shoalwatch.core.actions import Action, Anchor
from shoalwatch.core.errors import UsageError
from shoalwatch.imaging.similarity import similarity_order
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.record import Record
from shoalwatch.results.species import apply_species

OPEN_AT_ONCE = 4
TRACKS_A_PAGE = 120

Json = dict[str, Any]


class DeploymentReview:
    """One deployment, open for review."""

    def __init__(self, record: Record, name: str) -> None:
        self.record, self.name = record, name
        self.analysis = apply_species(record.load(name, thumbnails=False), record.settings)
        self.state = Corrections(self.analysis, record.reviews.actions(name))

    @cached_property
    def places(self) -> np.ndarray:
        """Each of the model's tracks' place in an order that keeps similar fish together."""
        thumbnails = self.record.thumbnails(self.name)
        places = np.full(self.analysis.tracked.tracks.max(initial=0) + 1, -1)
        places[np.array(list(thumbnails), int)[similarity_order(list(thumbnails.values()))]] = np.arange(
            len(thumbnails)
        )
        return places

    def overview(self) -> Json:
        state, annotations, counted = self.state, self.state.annotations, self.state.counted()
        peaks: list[Json] = [
            {"taxon": peak.taxon, "count": peak.max_n, "sample": peak.sample, "confirmed": peak.confirmed}
            for peak in state.peaks()
        ]
        edges = np.unique(np.linspace(0, len(state.times), 400, endpoint=False).astype(int))
        totals = np.bincount(state["sample"][counted], minlength=len(state.times))
        settings, deployment = self.record.settings, self.analysis.deployment
        return {
            "samples": len(state.times),
            "span": [
                deployment.start_s,
                float(state.times[-1]) + 1 / (settings.rate or 30) if len(state.times) else 0,
            ],
            "problems": [str(problem) for problem in self.analysis.problems],
            "taxa": state.taxa,
            "peaks": sorted(peaks, key=lambda peak: -peak["count"]),
            "profile": np.maximum.reduceat(totals, edges).tolist() if len(totals) else [],
            "confirmed": sorted(state.confirmed_frames()),
            "intervals": annotations.intervals,
            "line": annotations.line or settings.line,
            "scale": annotations.pixels_per_cm or settings.pixels_per_cm,
            "own": {
                "line": annotations.line,
                "scale": annotations.pixels_per_cm,
                "ignore": annotations.ignored,
                "window": annotations.window,
            },
        }

    def frame(self, sample: int) -> Json:
        state, rows = self.state, self.state.rows_at(sample)
        rows, own = rows[state.counted(rows)], self.analysis.samples[sample]
        lengths = {state["track"][row]: length for row, length in state.annotations.lengths}
        fish = [
            {
                "track": int(state["track"][row]),
                "box": state["box"][row].tolist(),
                "taxon": state.taxa[state["label"][row]],
                "length": lengths.get(state["track"][row]),
            }
            for row in rows[np.argsort(state["box"][rows, 0], kind="stable")]
        ]
        place = {
            "file": self.analysis.deployment.parts[own["part"]].name,
            "frame": int(own["frame"]),
            "time": float(own["time_s"]),
        }
        return {
            "sample": sample,
            "size": [int(own["width"]), int(own["height"])],
            "fish": fish,
            "confirmed": sample in state.confirmed_frames(),
            **place,
        }

    def tracks(self, page: int, taxon: str | None, unchecked: bool) -> Json:
        """In the order of the model's names and of their looks, so that no edit moves them."""
        state, base = self.state, self.analysis.tracked
        rows = np.flatnonzero(state["counted"])
        numbers, firsts, lengths = np.unique(state["track"][rows], return_index=True, return_counts=True)
        rows = rows[firsts]
        checked = np.bincount(state["track"], state["counted"] & ~state["checked"])[numbers] == 0
        wanted = ~checked if unchecked else np.ones(len(rows), bool)
        wanted &= (
            True if taxon is None else np.array([each == taxon for each in state.taxa])[state["label"][rows]]
        )
        ours = rows < len(base)
        thumbnails, labels = np.zeros(len(rows), int), np.full(len(rows), -1)
        thumbnails[ours], labels[ours] = base.tracks[rows[ours]], base.detections.classes[rows[ours]]
        order = np.lexsort((numbers, self.places[thumbnails], labels))
        shown = order[wanted[order]][page * TRACKS_A_PAGE :][:TRACKS_A_PAGE]
        return {
            "pages": max(-(-int(wanted.sum()) // TRACKS_A_PAGE), 1),
            "count": int(wanted.sum()),
            "tracks": [
                {
                    "track": int(numbers[place]),
                    "taxon": state.taxa[state["label"][rows[place]]],
                    "guess": name.best_guess
                    if (name := self.analysis.names.get(thumbnails[place]))
                    else None,
                    "sample": int(state["sample"][rows[place]]),
                    "time": float(state.times[state["sample"][rows[place]]]),
                    "frames": int(lengths[place]),
                    "thumbnail": int(thumbnails[place])
                    if self.places[thumbnails[place]] >= 0 and numbers[place] == thumbnails[place]
                    else None,
                    "status": "rejected"
                    if state["rejected"][rows[place]]
                    else "accepted"
                    if checked[place]
                    else "",
                }
                for place in shown
            ],
        }

    def anchors(self, tracks: list[int], sample: int | None) -> list[Anchor]:
        """Each track's box in that frame; or else its first, middle and last, in the order of `tracks`."""
        state = self.state
        rows = state.rows_of([track for track in tracks if track <= state.last_track])
        rows = rows[state["counted"][rows] if sample is None else state["sample"][rows] == sample]
        rows = rows[np.argsort(state["track"][rows], kind="stable")]
        firsts, stops = np.searchsorted(state["track"][rows], np.add(tracks, [[0], [1]]))
        if (firsts == stops).any():
            raise UsageError("A track is not there any more. Reload the page.")
        chosen = np.c_[firsts, (firsts + stops) // 2, stops - 1].ravel()
        return state.anchors(rows[chosen[np.diff(chosen, prepend=-1) != 0]])


class ReviewSession:
    """Its methods may be called from any thread, with `lock` held."""

    def __init__(self, record: Record) -> None:
        self.record, self.names, self.lock = record, list(record.statuses()), threading.RLock()
        self.changed = threading.Event()
        self._reviews: OrderedDict[int, DeploymentReview] = OrderedDict()

    def deployment_review(self, number: int) -> DeploymentReview:
        with self.lock:
            if not 0 <= number < len(self.names):
                raise UsageError(f"There is no deployment {number}.")
            if number not in self._reviews:
                self._reviews[number] = DeploymentReview(self.record, self.names[number])
            self._reviews.move_to_end(number)
            if len(self._reviews) > OPEN_AT_ONCE:
                self._reviews.popitem(last=False)
            return self._reviews[number]

    def act(self, number: int, action: Action) -> None:
        """It is on disk before it shows."""
        deployment_review = self.deployment_review(number)
        self.record.reviews.add({deployment_review.name: [action]})
        deployment_review.state.apply(action)
        self.changed.set()

    def undo(self) -> tuple[int, Action]:
        """The folder's latest action that still stands, and its deployment."""
        if not (latest := self.record.reviews.undo()):
            raise UsageError("There is nothing to undo.")
        name, action = latest.actions[-1]
        if deployment_review := self._reviews.get(number := self.names.index(name)):
            deployment_review.state.undo()
        self.changed.set()
        return number, action
