"""All of a campaign's tracks as arrays: what a person has named, what the model suggests, and what to ask."""

from collections import deque
from typing import NamedTuple

import numpy as np

from shoalwatch.core.taxa import NOT_FISH, UNKNOWN
from shoalwatch.naming.groups import UNFAMILIAR, Group, best_group, shortlist
from shoalwatch.naming.learner import MAX_RISK, Learner, Predictions
from shoalwatch.naming.peaks import Peaks, Presence

UNNAMED, ABSENT = -1, -2
"""In place of a label. An absent track counts nowhere, or its thumbnail may be of another fish."""
UNKNOWN_LABEL, NOT_FISH_LABEL, FIRST_TAXON = 0, 1, 2
NEW_TAXON_STAKE, OTHER_STAKE = 0.6, 0.1
"""For a track that sets no MaxN: if it may be of a taxon that its deployment lacks, and if not."""
SHORTLIST = 3000
REFIT_AT_ONCE = 20_000
"""With more tracks, a decision reaches the shortlist at once, and the others at the next `refit`."""
RECENT_DECISIONS, SETTLED_SHARE = 12, 0.005
"""When so many of the best questions have changed under this share of the MaxNs, more will change little."""


class Progress(NamedTuple):
    tracks: int
    named: int
    rejected: int
    suggested: int
    unsure: int
    taxa: int
    maxns: int
    maxns_named: int
    recent_changes: int | None
    """How many MaxNs the last `RECENT_DECISIONS` have changed, once there have been so many."""
    settled: bool


class Campaign:
    def __init__(self) -> None:
        self.taxa = [UNKNOWN, NOT_FISH]
        """What each label stands for."""
        self._taken_out: list[tuple[int, int]] = []
        """The ids of an odd one and of a track that was kept. So undoing the decision frees the odd one."""
        self._skipped: dict[int, int] = {}
        """By id, the turn at which it was last skipped."""
        self._decisions = 0
        self._table: set[tuple[int, ...]] = set()
        """The deployment, label and count of each MaxN."""
        self._earlier_tables: deque[set[tuple[int, ...]]] = deque(maxlen=RECENT_DECISIONS)
        """As it was before each recent decision."""

    def set_tracks(self, ids: np.ndarray, features: np.ndarray, deployments: np.ndarray) -> None:
        """`ids` rise, and know a track again when others come and go. Call `set_review` next."""
        self.ids, self.features, self.deployments = ids, features, deployments
        self._earlier_tables.clear()

    def set_review(self, labels: np.ndarray, is_fish: np.ndarray, runs: np.ndarray) -> None:
        """A person's labels, where they have said that it is a fish, and when each track counts."""
        self.labels, self.is_fish, self._presence = labels, is_fish, Presence(runs, self.deployments)
        self.refit()

    def label_of(self, taxon: str) -> int:
        if taxon not in self.taxa:
            self.taxa.append(taxon)
        return self.taxa.index(taxon)

    def decide(self, rows: np.ndarray, odd: np.ndarray, taxon: str) -> None:
        """A person has named these tracks, after taking the odd ones out of their group."""
        self.labels[rows] = self.label_of(taxon)
        self._taken_out += [(each, int(self.ids[rows[0]])) for each in self.ids[odd].tolist()]
        self._decisions += 1
        self._earlier_tables.append(self._table)
        self.learner, self.is_stale = Learner.fit(self.features, self.labels), True
        if len(self.labels) <= REFIT_AT_ONCE:
            self._predict_all()

    def skip(self, rows: np.ndarray) -> None:
        self._skipped |= dict.fromkeys(self.ids[rows].tolist(), max(self._skipped.values(), default=0) + 1)

    def refit(self) -> None:
        self.learner = Learner.fit(self.features, self.labels)
        self._predict_all()

    def suggestions(self, rows: np.ndarray | None = None) -> np.ndarray:
        """A label for each track. It is `UNKNOWN_LABEL` where the model is unsure, or a person has spoken."""
        labels = self.labels if rows is None else self.labels[rows]
        predictions = self.predictions if rows is None else self.predict(rows)
        return np.where((labels == UNNAMED) & (predictions.risk <= MAX_RISK), predictions.best, UNKNOWN_LABEL)

    def within(self, deployment: int | None) -> np.ndarray | bool:
        return deployment is None or self.deployments == deployment

    def next_group(self, deployment: int | None = None) -> Group | None:
        """None when a person has named every track."""
        wanted = (self.labels == UNNAMED) & self.within(deployment)
        if not wanted.any():
            return None
        turns = np.zeros(len(wanted), int)
        skipped, found = self.rows_of(np.array(list(self._skipped), np.int64))
        turns[skipped[found]] = np.array(list(self._skipped.values()))[found]
        rows = np.flatnonzero(wanted & (turns == turns[wanted].min()))
        rows = rows[shortlist(self.predictions.risk[rows], self._stakes[rows], SHORTLIST)]
        group = best_group(self.features[rows], self.predict(rows), self._stakes[rows], self._decisions)
        return group._replace(rows=rows[group.rows])

    def predict(self, rows: np.ndarray) -> Predictions:
        """By the latest decision, even if it has not reached every track yet."""
        return self._predict(rows) if self.is_stale else self.predictions.take(rows)

    def rows_of(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With whether each was found."""
        rows = np.searchsorted(self.ids, ids).clip(max=len(self.ids) - 1)
        return rows, self.ids[rows] == ids if len(self.ids) else np.zeros(ids.shape, bool)

    def progress(self) -> Progress:
        unnamed, suggested = self.labels == UNNAMED, self.suggestions() != UNKNOWN_LABEL
        learned = bool((self.learner.labels >= FIRST_TAXON).any())
        elsewhere = (self.predictions.risk * self._stakes)[unnamed & ~self.sets_maxn].sum()
        expected = float(-np.expm1(-self._peaks.risk).sum() + elsewhere)
        answered = expected < 0.5 and not (unnamed & ~suggested & (self._stakes > OTHER_STAKE)).any()
        changes = self._recent_changes()
        quiet = changes is not None and changes <= SETTLED_SHARE * len(self._table)
        return Progress(
            tracks=int((self.labels != ABSENT).sum()),
            named=int(((self.labels >= 0) & (self.labels != NOT_FISH_LABEL)).sum()),
            rejected=int((self.labels == NOT_FISH_LABEL).sum()),
            suggested=int(suggested.sum()),
            unsure=int((unnamed & ~suggested).sum()),
            taxa=int((self.learner.labels >= FIRST_TAXON).sum()),
            maxns=len(self._peaks.max_n),
            maxns_named=int((self._peaks.risk < 1e-7).sum()),
            recent_changes=changes,
            settled=not unnamed.any() or (learned and (quiet or answered)),
        )

    def _recent_changes(self) -> int | None:
        if len(self._earlier_tables) < RECENT_DECISIONS:
            return None
        return len({maxn[:2] for maxn in self._earlier_tables[0] ^ self._table})

    def _predict(self, rows: np.ndarray | None = None) -> Predictions:
        """Of these rows, or of all."""
        pairs, found = self.rows_of(np.array(self._taken_out, np.int64).reshape(-1, 2))
        odd, kept = pairs[found.all(1)].T
        ruled_out = np.c_[odd, self.labels[kept]][self.labels[kept] >= 0]
        if rows is None:
            predictions = self.learner.predict(self.features, ruled_out)
        else:
            places, own = np.nonzero(rows[:, None] == ruled_out[:, 0])
            predictions = self.learner.predict(self.features[rows], np.c_[places, ruled_out[own, 1]])
        known_fish = self.is_fish if rows is None else self.is_fish[rows]
        predictions.risk[known_fish & (predictions.best == NOT_FISH_LABEL)] = 1
        return predictions

    def _predict_all(self) -> None:
        self.predictions, self.is_stale = self._predict(), False
        unnamed = self.labels == UNNAMED
        shown = np.where(unnamed, self.suggestions(), self.labels)
        risk = np.where(unnamed, self.predictions.risk.clip(1e-6), 0)
        self._peaks = peaks = self._presence.peaks(np.where(shown >= FIRST_TAXON, shown, -1), risk)
        self.sets_maxn = np.bincount(peaks.rows, minlength=len(shown)) > 0
        self._stakes = self._stakes_of(peaks)
        self._table = set(zip(*(column.tolist() for column in peaks[:3]), strict=True))

    def _stakes_of(self, peaks: Peaks) -> np.ndarray:
        """How much each track's name matters to the table. A doubtful one could be a taxon's only fish."""
        best, runner_up, risk, similarity, _ = self.predictions
        present = np.zeros((self.deployments.max(initial=0) + 1, len(self.taxa)), bool)
        present[peaks.deployments, peaks.labels] = True
        present[:, :FIRST_TAXON] = True
        lacking = ~present[self.deployments, best] | (best < 0)
        may_be_new = ~present[self.deployments, runner_up] | (similarity < UNFAMILIAR) | (risk > MAX_RISK)
        return np.select([self.sets_maxn | lacking, may_be_new], [1, NEW_TAXON_STAKE], OTHER_STAKE)
