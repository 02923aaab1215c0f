"""The open results folder: its deployments with their corrections, and the saving of each step."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from shoalwatch.analysis.stereo_pair import StereoPair
from shoalwatch.app.background import Requests, Worker
from shoalwatch.core.actions import Action
from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.imaging.similarity import similarity_order
from shoalwatch.measures.crossings import Crossing
from shoalwatch.measures.line import CountingLine, line_of
from shoalwatch.measures.passage import measure_passage
from shoalwatch.measures.timeline import Timeline
from shoalwatch.results.lines import CountingLines
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import Record
from shoalwatch.results.reviews import Step
from shoalwatch.results.suggestions import load_suggestions
from shoalwatch.results.timeline import load_timeline

OPEN_AT_ONCE = 4


class StaleEdit(ShoalwatchError):
    """An edit was made on a view that has since changed."""

    def __init__(self) -> None:
        super().__init__(
            "That was not saved, because what you saw had just changed, perhaps in another tab. "
            "Look again, and repeat it if it is still right."
        )


class DeploymentReview:
    """One deployment, open for review."""

    def __init__(self, session: "ReviewSession", name: str) -> None:
        record = self.record = session.record
        self.session, self.name = session, name
        self.version = record.reviews.version(name)  # first, so that it is never newer than what is read
        self.corrections = open_corrections(record, name)
        self.analysis = self.corrections.base

    @cached_property
    def similarity_ranks(self) -> np.ndarray:
        """For each of the model's tracks, its place among look-alikes; -1 if it has no thumbnail."""
        thumbnails = self.record.thumbnails(self.name)
        ranks = np.full(self.analysis.tracked.tracks.max(initial=0) + 1, -1)
        in_order = np.array(list(thumbnails), int)[similarity_order(list(thumbnails.values()))]
        ranks[in_order] = np.arange(len(thumbnails))
        return ranks

    @cached_property
    def stereo_pair(self) -> StereoPair:
        return StereoPair(self.record, self.name)

    def line(self) -> CountingLine | None:
        return line_of(self.corrections.annotations, self.session.lines().of(self.name))

    def crossings(self) -> dict[int, Crossing]:
        """By track. A fish that is about to cross as the clip ends is among them."""
        if not (line := self.line()):
            return {}
        passage = measure_passage(self.corrections.analysis(), line)
        return {crossing.track: crossing for crossing in passage.leaving + passage.crossings}

    def checked_sample(self, sample: int) -> int:
        if not 0 <= sample < len(self.analysis.samples):
            raise UsageError("There is no such frame.")
        return sample


class ReviewSession:
    """Hold `lock` while reading a deployment's corrections, and from checking an edit to saving it."""

    def __init__(self, record: Record, folder: Path, listener: Listener = SILENT) -> None:
        self.record, self.folder, self.listener = record, folder, listener
        self.lock = threading.RLock()
        self.revision = 0
        """It rises with every change, so that a page can tell when to look again."""
        self.requests = Requests()
        self.workers: list[Worker] = []
        self._open: OrderedDict[str, DeploymentReview] = OrderedDict()
        self._timeline: Timeline | None = None
        self._subscribers: list[Callable[[set[str]], object]] = []

    def deployment(self, name: str) -> DeploymentReview:
        with self.lock:
            if not (review := self.if_open(name)):
                if name not in self.record.statuses():
                    raise UsageError(f"{name} is not among the deployments that are analysed and included.")
                review = self._open[name] = DeploymentReview(self, name)
            self._open.move_to_end(name)
            if len(self._open) > OPEN_AT_ONCE:
                self._open.popitem(last=False)
            return review

    def if_open(self, name: str) -> DeploymentReview | None:
        """The deployment, if it is in memory as the record has it now."""
        with self.lock:
            if (review := self._open.get(name)) and review.version != self.record.reviews.version(name):
                del self._open[name]
            return self._open.get(name)

    def timeline(self) -> Timeline:
        with self.lock:
            self._timeline = self._timeline or load_timeline(self.record)
            return self._timeline

    def lines(self) -> CountingLines:
        return CountingLines(self.record, self.timeline())

    def footage_changed(self, names: Iterable[str]) -> None:
        """In place of `notify`, after deployments were analysed, or given other files, times or rigs."""
        with self.lock:
            self._timeline, changed = None, set(names)
            for name in changed:
                self._open.pop(name, None)
            self._announce(changed)

    def save(self, actions: Mapping[str, list[Action]], versions: Mapping[str, int] | None = None) -> Step:
        """One step for undo, on disk before it shows. `versions` are those that the person saw."""
        with self.lock:
            self.require_versions(versions or {})
            return self._take(lambda: self.record.reviews.add(dict(actions)))

    def require_versions(self, versions: Mapping[str, int]) -> None:
        if any(self.record.reviews.version(name) != version for name, version in versions.items()):
            raise StaleEdit

    def rename_taxon(self, old: str, new: str) -> Step:
        return self._take(lambda: self.record.reviews.rename_taxon(old, new))

    def undo(self) -> Step:
        return self._take(self.record.reviews.undo, backwards=True)

    def redo(self) -> Step:
        return self._take(self.record.reviews.redo)

    def subscribe(self, callback: Callable[[set[str]], object]) -> None:
        """After each change it gets the names of the deployments that changed. It must be quick."""
        self._subscribers.append(callback)

    def notify(self, names: Iterable[str]) -> None:
        """Call it after changing the record in any way but a step."""
        changed = set(names)
        with self.lock:
            for name in changed & self._open.keys():
                if name not in self.record.statuses():
                    del self._open[name]
                elif review := self.if_open(name):
                    review.corrections.set_suggestions(load_suggestions(self.record, name))
            self._announce(changed)

    def start_worker(self, title: str, work: Callable[[], object], quiet_s: float = 0) -> Worker:
        """The page shows its failures, and it is closed with the session."""
        self.workers.append(worker := Worker(title, work, self.listener, quiet_s, self.requests))
        return worker

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def _take(self, write: Callable[[], Step | None], backwards: bool = False) -> Step:
        """Write a step, and bring the deployments that are in memory along with it."""
        with self.lock:
            with self.record.transaction():  # an analysis cannot be saved between these versions
                current = {name: review for name in list(self._open) if (review := self.if_open(name))}
                if not (step := write()):
                    raise UsageError(f"There is nothing to {'undo' if backwards else 'redo'}.")
                versions = {name: self.record.reviews.version(name) for name in current}
            if step.renamed:
                self._open.clear()
                self._announce(set(self.record.statuses()))
                return step
            for name, action in step.actions:
                if review := current.get(name):
                    if backwards:
                        review.corrections.undo()
                    else:
                        review.corrections.apply(action)
                    review.version = versions[name]
            self._announce({name for name, _ in step.actions})
            return step

    def _announce(self, names: set[str]) -> None:
        self.revision += 1
        for callback in self._subscribers:
            callback(names)
