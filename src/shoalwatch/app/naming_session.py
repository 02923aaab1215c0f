"""The state behind the naming gallery, and the work that goes on behind it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shoalwatch.analysis.embedding import embed_tracks
from shoalwatch.app import naming_views as views
from shoalwatch.app.background import Interrupted
from shoalwatch.app.session import ReviewSession, StaleEdit
from shoalwatch.core.errors import ModelError, UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import NOT_FISH, UNKNOWN, is_unnamed, name_key
from shoalwatch.naming.saving import save_model
from shoalwatch.naming.store import CampaignStore

MODEL_FOLDER = "naming-model"

Json = dict[str, Any]


class NamingSession(Listener):
    """Its methods may be called from any thread. Its lock is taken before the review session's.

    It is the listener of the embedding that it starts.
    """

    def __init__(self, session: ReviewSession, backbone: str | Path | None = None) -> None:
        self.session, self.record, self.backbone = session, session.record, backbone
        self._store, self._lock = CampaignStore(self.record), threading.RLock()
        self._loaded, self._gallery_opened = False, False
        self._changed: list[set[str]] = []
        self._unavailable = ""
        self._learning = session.start_worker("Learning the names", self._learn)
        self._embedding = session.start_worker("Preparing the fish for naming", self._embed)
        session.subscribe(self._note_change)
        self._learning.wake()

    def progress(self) -> Json:
        if not self._loaded:
            return views.not_loaded(self._learning.failure)
        with self._current() as store:
            return views.progress(store, self._embedding.busy, self._unavailable or self._embedding.failure)

    def next_group(self, deployment: str | None = None) -> Json:
        """With the progress."""
        self._gallery_opened = True
        if not self._loaded:
            return {"group": None, "progress": self.progress()}
        with self._current() as store:
            if store.unembedded:
                self._embedding.wake()
            group = store.campaign.next_group(store.number_of(deployment))
            return {"group": group and views.group(store, group), "progress": self.progress()}

    def answer(self, keys: list[str], odd_keys: list[str], taxon: str, deployment: str | None = None) -> Json:
        """A decision and the next group. The refit that the decision sets off waits until both are done."""
        with self._lock:
            return {"taxon": self.decide(keys, odd_keys, taxon)} | self.next_group(deployment)

    def decide(self, keys: list[str], odd_keys: list[str], taxon: str) -> str:
        """Save it as one step, and learn from it. Returns the name as the campaign spells it."""
        if set(keys) & set(odd_keys):
            raise UsageError("A track cannot be both named and taken out.")
        with self._current() as store:
            if name_key(taxon) == NOT_FISH:
                taxon = NOT_FISH
            else:
                taxon = UNKNOWN if is_unnamed(taxon) else self.record.reviews.taxa().spelling(taxon)
            rows, odd = store.find(keys), store.find(odd_keys)
            if len(rows) < len(set(keys)):
                raise StaleEdit
            with self.session.lock, self.record.transaction():
                seen = store.versions(rows)
                self._changed.append(set(seen))  # if they prove stale, the next try finds them current
                self.session.save(store.actions(rows, taxon), seen)
                versions = {name: self.record.reviews.version(name) for name in seen}
            store.decided(rows, odd, taxon, versions)
        return taxon

    def skip(self, keys: list[str]) -> None:
        with self._current() as store:
            store.campaign.skip(store.find(keys))

    def tracks(self, taxon: str, by_person: bool, page: int, deployment: str | None = None) -> Json:
        with self._current() as store:
            return views.tracks(store, taxon, by_person, page, store.number_of(deployment))

    def taxa(self) -> list[Json]:
        with self._current() as store:
            return views.taxa(store.campaign)

    def save_model(self) -> Json:
        with self._current() as store:
            folder = self.session.folder / MODEL_FOLDER
            return {"folder": str(folder), "taxa": save_model(store.campaign, store.projection, folder)}

    def wait(self) -> None:
        """Until every track is embedded, and every suggestion is in the record."""
        while self._learning.busy or self._embedding.busy:
            self._embedding.wait()
            self._learning.wait()

    def advance(self, task: str, done: float, total: float) -> None:
        if self._embedding.closing.is_set():
            raise Interrupted

    def finished(self, deployment: str) -> None:
        self._note_change({deployment})

    @contextmanager
    def _current(self) -> Iterator[CampaignStore]:
        """The store, as the record is now."""
        with self._lock:
            changed = self._changed[:]
            if changed or not self._loaded:
                self._store.refresh(set().union(*changed))
                del self._changed[: len(changed)]
                self._loaded = True
            yield self._store

    def _note_change(self, names: set[str]) -> None:
        self._changed.append(names)
        self._learning.wake()

    def _learn(self) -> None:
        """Suggestions are saved a deployment at a time, so that no answer waits for them all."""
        with self._current() as store:
            if store.campaign.is_stale:
                store.campaign.refit()
            store.save_summaries()
            if store.unembedded and self._may_download() and not self._unavailable:
                self._embedding.wake()
        changed: set[str] = set()
        try:
            for number in range(len(store)):
                self._learning.give_way()
                with self._lock:
                    changed |= store.save_suggestions(slice(number, number + 1))
        finally:
            if changed:
                self.session.notify(changed)

    def _may_download(self) -> bool:
        """`general` has fetched the backbone already. Otherwise the person must first ask for the gallery."""
        return self._gallery_opened or self.record.settings.detector == "general"

    def _embed(self) -> None:
        try:
            embed_tracks(self.record, self.backbone, self)
            self._unavailable = ""
        except ModelError as error:
            self._unavailable = str(error)
