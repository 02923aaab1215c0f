"""Choose the look-alikes to ask about next.

There are two kinds of question. One is about a doubtful track and those that are nearly the same. The other
is a full page of tracks that the model is fairly sure of: it costs one decision, teaches the model what that
taxon looks like, and so makes a rare fish stand out. The kind that promises more for each decision is asked,
except that at intervals a page is favoured.
"""

from typing import Literal, NamedTuple

import numpy as np

from shoalwatch.naming.learner import MAX_RISK, Predictions, sigmoid

GROUP_SIZE = 24
SEEDS = 30
"""How many of the most doubtful tracks are tried as the first of a group."""
ALIKE, ALIKE_SLOPE = 0.62, 15.0
"""At this cosine, a track is likely enough to be of the same taxon to join a doubtful one."""
SCORE_WEIGHT, SIMILARITY_WEIGHT, DENSITY_WEIGHT = 2.0, 0.5, 0.1
"""Of doubtful tracks, those come first that fit no named taxon, and that have doubtful look-alikes."""
PAGE_RISK = 0.1
"""The most that a track may have, to be on a full page."""
PAGE_WEIGHT, LEARNING_WORTH = 0.8, 0.015
"""What a page's findings are worth beside a doubtful track's, and what the model gains from any track."""
FIRST_PAGE, PAGE_EVERY, DUE_PAGE_WEIGHT = 12, 4, 2.7
"""After which decisions a page is favoured. Before the first, the model is too often wrong to fill one."""
UNFAMILIAR = 0.4
"""Below this cosine to the named tracks of its best guess, a doubtful track is unlike any named."""

Reason = Literal["new", "unsure", "maxn", "check"]


class Group(NamedTuple):
    rows: np.ndarray
    """The most typical first."""
    reason: Reason
    guess: int
    """A label, or -1."""


def shortlist(risk: np.ndarray, stakes: np.ndarray, size: int) -> np.ndarray:
    """The rows that could be in the next group, of either kind."""
    if len(risk) <= size:
        return np.arange(len(risk))
    worth = risk * stakes, (risk + LEARNING_WORTH) * stakes * (risk < PAGE_RISK)
    return np.union1d(*(np.argpartition(-each, size // 2)[: size // 2] for each in worth))


def best_group(features: np.ndarray, predictions: Predictions, stakes: np.ndarray, decisions: int) -> Group:
    """`stakes` is how much each track's name matters to the table, up to 1 for one that sets a MaxN."""
    weight = DUE_PAGE_WEIGHT if decisions >= FIRST_PAGE and decisions % PAGE_EVERY == 0 else PAGE_WEIGHT
    worth, page = max(_pages(features, predictions, stakes), key=lambda each: each[0], default=(0, None))
    if page and weight * worth > (predictions.risk * stakes).max():
        return page
    return _doubtful(features, predictions, stakes)


def _doubtful(features: np.ndarray, predictions: Predictions, stakes: np.ndarray) -> Group:
    best, _, risk, similarity, score = predictions
    worth = risk * stakes
    priority = worth * np.exp(-SCORE_WEIGHT * score - SIMILARITY_WEIGHT * similarity)
    spread = np.arange(len(worth)) * 0.618 % 1  # among equals, as all are at first
    seeds = np.lexsort((spread, -priority))[:SEEDS]
    cosines = features[seeds] @ features.T
    cosines[np.arange(len(seeds)), seeds] = -1
    helped = sigmoid((cosines - ALIKE + 0.1) * ALIKE_SLOPE) @ worth
    place = (priority[seeds] * (1 + DENSITY_WEIGHT * np.log1p(helped))).argmax()
    seed, cosines = seeds[place], cosines[place]
    alike = np.flatnonzero((cosines > np.maximum(ALIKE, similarity)) & (best == best[seed]))
    rows = np.append(seed, alike[np.argsort(-cosines[alike])][: GROUP_SIZE - 1])
    if best[seed] < 0 or (similarity[seed] < UNFAMILIAR and risk[seed] > MAX_RISK):
        return Group(rows, "new", -1)
    return Group(rows, "unsure" if risk[seed] >= PAGE_RISK else _why(stakes[rows]), best[seed])


def _pages(features: np.ndarray, predictions: Predictions, stakes: np.ndarray) -> list[tuple[float, Group]]:
    """For each taxon, the most useful page of tracks that are probably of it, after its worth a decision."""
    worth = (predictions.risk + LEARNING_WORTH) * stakes
    ranked = np.argsort(-worth, kind="stable")
    ranked = ranked[predictions.risk[ranked] < PAGE_RISK]
    pages = []
    for label in np.unique(predictions.best[ranked]):
        rows = ranked[predictions.best[ranked] == label][:GROUP_SIZE]
        rows = rows[np.argsort(-features[rows] @ features[rows].sum(0))]
        decisions = 1 + predictions.risk[rows].sum()  # each odd one is a decision too
        pages.append((worth[rows].sum() / decisions, Group(rows, _why(stakes[rows]), label)))
    return pages


def _why(stakes: np.ndarray) -> Reason:
    return "maxn" if (stakes == 1).any() else "check"
