"""Keep a `Campaign` in step with a record: its embeddings and reviews in, decisions and suggestions out."""

import zlib
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from shoalwatch.core.actions import Accept, Action, Reject, Rename
from shoalwatch.core.taxa import NOT_FISH, UNKNOWN
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.models.embedder import WIDTH, embedder_checksum
from shoalwatch.naming.campaign import ABSENT, NOT_FISH_LABEL, UNNAMED, Campaign
from shoalwatch.naming.learner import DIMENSIONS, Projection
from shoalwatch.naming.peaks import RUN
from shoalwatch.naming.summaries import TrackSummary
from shoalwatch.results import embeddings as stored
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import Record
from shoalwatch.results.suggestions import save_suggestions

PROJECTION_SAMPLE = 4000
SUMMARIES_KEPT = 1000
"""Earlier versions stay in memory, so that an undo need load no detections."""


@dataclass(eq=False)
class _Deployment:
    name: str
    serial: int
    """A new one whenever its embeddings change."""
    checksum: int
    tracks: np.ndarray
    """The model's numbers of the tracks that have embeddings."""
    rows: slice
    """Where they lie in the campaign's arrays."""
    version: int
    summary: TrackSummary


class Track(NamedTuple):
    key: str
    """It finds the track again, for as long as the track's box and a person's name for it are the same."""
    deployment: str
    number: int
    sample: int
    anchor: list[float]


class CampaignStore:
    """It is for one thread at a time."""

    def __init__(self, record: Record) -> None:
        self.record, self.campaign = record, Campaign()
        self.projection: Projection | None = None
        self.unembedded = 0
        """How many tracks have a thumbnail but no embedding yet."""
        self._projected_from = 0
        self._deployments: list[_Deployment] = []
        self._serials = count()
        self._summaries: OrderedDict[tuple[str, int], TrackSummary] = OrderedDict()
        self._unsaved: set[str] = set()
        self._suggested: dict[str, tuple[int, bytes]] = {}
        self._suggesting = stored.has_suggestions(record)
        """Suggestions reach the tables only once a person has begun naming groups."""
        self._set_deployments([], {})
        self._set_review()

    def __len__(self) -> int:
        """How many deployments it holds."""
        return len(self._deployments)

    def number_of(self, name: str | None) -> int | None:
        """As `campaign.deployments` has it; -1 if the deployment is not there."""
        names = [each.name for each in self._deployments]
        return None if name is None else names.index(name) if name in names else -1

    def refresh(self, changed: Iterable[str] = ()) -> None:
        """Take in deployments that have come, gone or gained embeddings, and any change to the named ones."""
        counts = stored.embedding_counts(self.record, embedder_checksum())
        self.unembedded = sum(thumbnails - embedded for embedded, thumbnails in counts.values())
        old, changed = {each.name: each for each in self._deployments}, set(changed)
        kept, fresh, reviewed = [], {}, False
        for name, (embedded, _) in counts.items():
            known = old.get(name)
            if known and len(known.tracks) == embedded and name not in changed:
                kept.append(known)
                continue
            with self.record.transaction():
                version = self.record.reviews.version(name)
                if known and len(known.tracks) == embedded and known.version == version:
                    kept.append(known)
                    continue
                embeddings = stored.load_embeddings(self.record, name, embedder_checksum(), WIDTH)
                summary, checksum = self._summary(name, version), zlib.crc32(embeddings.vectors.data)
            if known and known.checksum == checksum:
                known.version, known.summary, reviewed = version, summary, True
                kept.append(known)
            else:
                serial = next(self._serials)
                new = _Deployment(name, serial, checksum, embeddings.tracks, slice(0), version, summary)
                fresh[new] = embeddings.vectors
        if regrouped := bool(fresh) or len(kept) < len(old):
            self._set_deployments(sorted(kept, key=lambda each: each.serial), fresh)
        if regrouped or reviewed:
            self._set_review()

    def track(self, row: int) -> Track:
        deployment = self._deployments[self.campaign.deployments[row]]
        own, label = deployment.summary.tracks[self._model_track(row)], self.campaign.labels[row]
        anchor, state = own["anchor"].tolist(), self.campaign.taxa[label] if label >= 0 else label
        key = f"{self.campaign.ids[row]}-{zlib.crc32(ascii([deployment.name, anchor, state]).encode())}"
        return Track(key, deployment.name, int(own["number"]), int(own["sample"]), anchor)

    def find(self, keys: list[str]) -> np.ndarray:
        """The rows of those tracks that are as they were when they had these keys."""
        rows, found = self.campaign.rows_of(np.array([int(key.split("-")[0]) for key in keys], np.int64))
        return np.array([row for row in np.unique(rows[found]) if self.track(row).key in keys], int)

    def actions(self, rows: np.ndarray, taxon: str) -> dict[str, list[Action]]:
        """What to save for a decision."""
        actions: dict[str, list[Action]] = {}
        for deployment, own in self._by_deployment(rows):
            fish = [self.track(row).anchor for row in own]
            revived = [Accept(fish=fish)] if (self.campaign.labels[own] == NOT_FISH_LABEL).any() else []
            if taxon == NOT_FISH:
                actions[deployment.name] = [Reject(fish=fish)]
            else:
                actions[deployment.name] = [*revived, Rename(fish=fish, taxon=taxon)]
        return actions

    def versions(self, rows: np.ndarray) -> dict[str, int]:
        return {deployment.name: deployment.version for deployment, _ in self._by_deployment(rows)}

    def decided(self, rows: np.ndarray, odd: np.ndarray, taxon: str, versions: dict[str, int]) -> None:
        """Learn from a decision whose actions have been saved, and have led to these versions."""
        for deployment, own in self._by_deployment(rows):
            deployment.summary = deployment.summary.named(self._model_track(own), taxon)
            deployment.version = versions[deployment.name]
            self._remember(deployment.name, deployment.version, deployment.summary)
            self._unsaved.add(deployment.name)
        self._suggesting = True
        self.campaign.decide(rows, odd, taxon)

    def save_summaries(self) -> None:
        """So that the next opening is quick."""
        with self.record.transaction():
            for each in self._deployments:
                if each.name in self._unsaved:
                    stored.save_track_summary(self.record, each.name, each.version, vars(each.summary))
        self._unsaved.clear()

    def save_suggestions(self, some: slice = slice(None)) -> set[str]:
        """Returns the deployments whose suggestions changed. One with no embeddings was not looked at."""
        campaign, changed = self.campaign, set()
        taxa = np.array(campaign.taxa, object)
        for each in self._deployments[some] if self._suggesting else []:
            rows = np.arange(each.rows.start, each.rows.stop if len(campaign.learner.labels) else 0)
            own = campaign.suggestions(rows).astype(np.int16)
            if self._suggested.get(each.name) == (state := (each.version, own.tobytes())):
                continue
            names = np.full(len(each.summary.tracks) if len(own) else 0, UNKNOWN, object)
            names[each.tracks[: len(own)]] = taxa[own]
            with self.record.transaction():
                if self.record.reviews.version(each.name) == each.version:  # or it may have other tracks
                    changed |= save_suggestions(self.record, {each.name: dict(enumerate(names[1:], 1))})
                    self._suggested[each.name] = state
        return changed

    def _model_track(self, rows: np.ndarray | int) -> np.ndarray:
        return self.campaign.ids[rows] & 0xFFFFFFFF

    def _by_deployment(self, rows: np.ndarray) -> list[tuple[_Deployment, np.ndarray]]:
        owners = self.campaign.deployments[rows]
        return [(self._deployments[number], rows[owners == number]) for number in np.unique(owners)]

    def _summary(self, name: str, version: int) -> TrackSummary:
        summary = self._summaries.get((name, version))
        if not summary and (arrays := stored.load_track_summary(self.record, name, version)):
            return self._remember(name, version, TrackSummary(**arrays))
        self._unsaved.add(name)
        return self._remember(name, version, summary or TrackSummary.of(open_corrections(self.record, name)))

    def _remember(self, name: str, version: int, summary: TrackSummary) -> TrackSummary:
        self._summaries[name, version] = summary
        self._summaries.move_to_end((name, version))
        if len(self._summaries) > SUMMARIES_KEPT:
            self._summaries.popitem(last=False)
        return summary

    def _set_deployments(self, kept: list[_Deployment], fresh: dict[_Deployment, np.ndarray]) -> None:
        """The projection is fitted again whenever the campaign has doubled."""
        self._deployments = [*kept, *fresh]
        sizes = [len(each.tracks) for each in self._deployments]
        if (total := sum(sizes)) > 2 * self._projected_from:
            for each in kept:
                fresh[each] = stored.load_embeddings(
                    self.record, each.name, embedder_checksum(), WIDTH
                ).vectors
            step = -(-total // PROJECTION_SAMPLE)
            self.projection = Projection.fit(np.vstack([vectors[::step] for vectors in fresh.values()]))
            self._projected_from = total
        features, ids, start = np.empty((total, DIMENSIONS), np.float32), np.empty(total, np.int64), 0
        for each, size in zip(self._deployments, sizes, strict=True):
            rows = slice(start, start := start + size)
            if each not in fresh:
                features[rows] = self.campaign.features[each.rows]
            each.rows, ids[rows] = rows, each.tracks.astype(np.int64) | each.serial << 32
        if projection := self.projection:
            for each, own in parallel_map(lambda new: projection.features(fresh.pop(new)), [*fresh], cores()):
                features[each.rows] = own
        self.campaign.set_tracks(ids, features, np.arange(len(sizes), dtype=np.int32).repeat(sizes))

    def _set_review(self) -> None:
        total = len(self.campaign.ids)
        labels, is_fish, runs = np.empty(total, np.int16), np.empty(total, bool), [np.empty(0, RUN)]
        for each in self._deployments:
            summary = each.summary
            own, used = summary.tracks[each.tracks], np.unique(summary.tracks["label"])
            known = np.zeros(len(summary.taxa) + 2, np.int16)
            known[[UNNAMED, ABSENT]] = UNNAMED, ABSENT
            known[used[used >= 0]] = [
                self.campaign.label_of(str(name)) for name in summary.taxa[used[used >= 0]]
            ]
            labels[each.rows], is_fish[each.rows] = known[own["label"]], own["is_fish"]
            rows = np.full(len(summary.tracks), -1)
            rows[each.tracks] = np.arange(each.rows.start, each.rows.stop)
            runs.append(summary.runs[rows[summary.runs["row"]] >= 0])
            runs[-1]["row"] = rows[runs[-1]["row"]]
        self.campaign.set_review(labels, is_fish, np.concatenate(runs))
