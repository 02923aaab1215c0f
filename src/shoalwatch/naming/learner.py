"""The small model behind the suggestions: ridge regression, and the nearest named track of the same taxon."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shoalwatch.models.open_set import l2_normalise

DIMENSIONS = 256
MIN_SPREAD = 1.2
"""Added to each dimension's standard deviation, so that one which hardly varies is not blown up."""
CONSTANT = 45.0
"""The last feature, in an embedding's units. Without it, a campaign of one species would centre to noise."""
PENALTY, BALANCE = 0.5, 0.3
"""A named track weighs its taxon's count to the power of minus `BALANCE`."""
PROTOTYPE_PAIRS = 5_000_000
"""How many pairs of a track and a named track may be compared in one refit."""
BATCH_ROWS = 4096


class RiskWeights(NamedTuple):
    """Of the logistic model of whether a guess is wrong. They were fitted on simulated reviews."""

    bias: float
    score: float
    margin: float
    similarity: float
    log_named_of_taxon: float
    log_named: float


RISK = RiskWeights(
    bias=2.11, score=-5.54, margin=-5.0, similarity=-0.85, log_named_of_taxon=0.57, log_named=-0.25
)
MAX_RISK = 0.5
"""A guess that is likelier than this to be wrong is not suggested."""


@dataclass(frozen=True, eq=False)
class Projection:
    """From embeddings to features of unit length, along the principal axes of a standardised campaign."""

    axes: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(cls, embeddings: np.ndarray) -> Self:
        points = embeddings.astype(np.float32)
        centre, spread = points.mean(0), points.std(0) + MIN_SPREAD
        scale = spread.mean() / spread
        points = (points - centre) * scale
        axes = np.linalg.eigh(points.T @ points)[1][:, : -DIMENSIONS - 1 : -1] * scale[:, None]
        axes[:, -1] = 0
        return cls(axes, np.append(-centre @ axes[:, :-1], np.float32(CONSTANT)))

    def features(self, embeddings: np.ndarray) -> np.ndarray:
        return l2_normalise(embeddings.astype(np.float32) @ self.axes + self.offset)


class Predictions(NamedTuple):
    """A row for each track. With nothing named, the labels are -1."""

    best: np.ndarray
    runner_up: np.ndarray
    risk: np.ndarray
    """The chance that `best` is wrong."""
    similarity: np.ndarray
    """The cosine to the nearest track that a person named `best`."""
    score: np.ndarray
    """The regression's output for `best`. It is the best sign of a taxon that has not been named yet."""

    def take(self, rows: np.ndarray) -> "Predictions":
        return Predictions(*(column[rows] for column in self))


@dataclass(frozen=True, eq=False)
class Learner:
    labels: np.ndarray
    """Those that have been given, rising. The other fields go by this order."""
    counts: np.ndarray
    weights: np.ndarray
    prototypes: list[np.ndarray]

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray) -> Self:
        """From the rows whose label is not negative."""
        rows = np.flatnonzero(labels >= 0)
        rows = rows[np.argsort(labels[rows], kind="stable")]
        given, counts = np.unique(labels[rows], return_counts=True)
        if not len(rows):
            return cls(given, counts, np.zeros((features.shape[1], 0), np.float32), [])
        importance = counts**-BALANCE * len(rows) / (counts ** (1 - BALANCE)).sum()
        points = features[rows]
        by_label = np.split(points, np.cumsum(counts)[:-1])
        sums = np.stack([each.sum(0) for each in by_label])
        most = max(PROTOTYPE_PAIRS // len(features), 8)
        prototypes = [_prototypes(each, total, most) for each, total in zip(by_label, sums, strict=True)]
        points *= np.sqrt(importance.repeat(counts)).astype(np.float32)[:, None]
        gram = points.T @ points + PENALTY * np.eye(points.shape[1])
        return cls(given, counts, np.linalg.solve(gram, sums.T * importance).astype(np.float32), prototypes)

    def predict(self, features: np.ndarray, ruled_out: np.ndarray) -> Predictions:
        """`ruled_out` holds pairs of a row and a label that it is known not to have."""
        count = len(features)
        if not len(self.labels):
            return Predictions(np.full(count, -1), np.full(count, -1), np.ones(count), *np.zeros((2, count)))
        best, runner_up, evidence = self.evidence(features, ruled_out)
        risk = sigmoid(RISK.bias + np.array(RISK[1:], np.float32) @ evidence)
        possible = np.isfinite(risk) & (evidence[0] > _RULED_OUT)
        return Predictions(
            best=np.where(possible, self.labels[best], -1),
            runner_up=self.labels[runner_up],
            risk=np.where(possible, risk, 1),
            similarity=evidence[2],
            score=evidence[0].clip(0),
        )

    def evidence(self, features: np.ndarray, ruled_out: np.ndarray) -> tuple[np.ndarray, ...]:
        """The places in `labels` of each track's best two, and a row for each term of `RiskWeights`."""
        places, scores = np.empty((2, len(features)), np.int16), np.empty((2, len(features)), np.float32)
        for start in range(0, len(features), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            table = features[rows] @ self.weights
            own = ruled_out[(ruled_out[:, 0] >= start) & (ruled_out[:, 0] < rows.stop)]
            table[own[:, 0] - start, np.searchsorted(self.labels, own[:, 1])] = _RULED_OUT
            for rank in range(2):
                places[rank, rows] = table.argmax(1)
                cells = np.arange(len(table)), places[rank, rows]
                scores[rank, rows], table[cells] = table[cells], _RULED_OUT
        terms = [
            scores[0],
            scores[0] - scores[1].clip(0),
            self._similarity(features, places[0]),
            np.log(self.counts)[places[0]],
            np.full(len(features), np.log(self.counts.sum())),
        ]
        return *places, np.array(terms, np.float32)

    def _similarity(self, features: np.ndarray, places: np.ndarray) -> np.ndarray:
        similarity, order = np.empty(len(features), np.float32), np.argsort(places, kind="stable")
        by_label = np.split(order, np.searchsorted(places[order], np.arange(1, len(self.labels))))
        for rows, prototypes in zip(by_label, self.prototypes, strict=True):
            for start in range(0, len(rows), BATCH_ROWS):
                some = rows[start : start + BATCH_ROWS]
                similarity[some] = (prototypes @ features.take(some, 0).T).max(0)
        return similarity


_RULED_OUT = -9.0


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Importing SciPy's would take a tenth of the time that a large campaign needs to open."""
    return (1 + np.tanh(logits / 2)) / 2


def _prototypes(points: np.ndarray, total: np.ndarray, most: int) -> np.ndarray:
    """All of them; or a sample that favours the least typical, for which no other can stand in."""
    if len(points) <= most:
        return points.copy()
    ranks = np.arange(most) + (np.linspace(0, 1, most) ** 2 * (len(points) - most)).astype(int)
    return points[np.argsort(points @ total)[ranks]]
