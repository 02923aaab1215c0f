"""Choose the look-alikes to ask about next.

There are two kinds of question. One is about a doubtful track and those that are nearly the same. The other
is a full page of tracks that the model is fairly sure of: it costs one decision, teaches the model what that
taxon looks like, and so makes a rare fish stand out. The kind that promises more for each decision is asked.
"""

from typing import Literal, NamedTuple

import numpy as np
import scipy

from shoalwatch.naming.learner import MAX_RISK, Predictions

GROUP_SIZE = 24
SEEDS = 200
"""How many of the most doubtful tracks are tried as the first of a group."""
ALIKE, ALIKE_SLOPE = 0.8, 15.0
"""At this cosine, a track is likely enough to be of the same taxon to join a doubtful one."""
NOVELTY_WEIGHT, DENSITY_WEIGHT = 2.0, 0.3
PAGE_RISK = 0.08
"""The most that a track may have, to be on a full page."""
PAGE_WEIGHT, LEARNING_WORTH = 1.0, 0.02
"""What a page's findings are worth beside a doubtful track's, and what the model gains from any track."""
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


def best_group(features: np.ndarray, predictions: Predictions, stakes: np.ndarray) -> Group:
    """`stakes` is how much each track's name matters to the table, up to 1 for one that sets a MaxN."""
    questions = [_doubtful(features, predictions, stakes), *_pages(features, predictions, stakes)]
    return max(questions, key=lambda question: question[0])[1]


def _doubtful(features: np.ndarray, predictions: Predictions, stakes: np.ndarray) -> tuple[float, Group]:
    """The group, after what it promises for one decision."""
    best, _, risk, similarity = predictions
    worth = risk * stakes
    priority = worth * (1 + NOVELTY_WEIGHT * (1 - similarity))
    spread = np.arange(len(worth)) * 0.618 % 1  # among equals, as all are at first
    seeds = np.lexsort((spread, -priority))[:SEEDS]
    cosines = features[seeds] @ features.T
    cosines[np.arange(len(seeds)), seeds] = -1
    helped = scipy.special.expit((cosines - ALIKE + 0.1) * ALIKE_SLOPE) @ worth
    place = (priority[seeds] * (1 + DENSITY_WEIGHT * np.log1p(helped))).argmax()
    seed, cosines = seeds[place], cosines[place]
    alike = np.flatnonzero((cosines > np.maximum(ALIKE, similarity)) & (best == best[seed]))
    rows = np.append(seed, alike[np.argsort(-cosines[alike])][: GROUP_SIZE - 1])
    if best[seed] < 0 or (similarity[seed] < UNFAMILIAR and risk[seed] > MAX_RISK):
        return worth[seed], Group(rows, "new", -1)
    return worth[seed], Group(rows, "unsure" if risk[seed] >= PAGE_RISK else _why(stakes[rows]), best[seed])


def _pages(features: np.ndarray, predictions: Predictions, stakes: np.ndarray) -> list[tuple[float, Group]]:
    """For each taxon, the most useful page of tracks that are probably of it."""
    worth = (predictions.risk + LEARNING_WORTH) * stakes
    ranked = np.argsort(-worth, kind="stable")
    ranked = ranked[predictions.risk[ranked] < PAGE_RISK]
    pages = []
    for label in np.unique(predictions.best[ranked]):
        rows = ranked[predictions.best[ranked] == label][:GROUP_SIZE]
        rows = rows[np.argsort(-features[rows] @ features[rows].sum(0))]
        decisions = 1 + predictions.risk[rows].sum()  # each odd one is a decision too
        pages.append((PAGE_WEIGHT * worth[rows].sum() / decisions, Group(rows, _why(stakes[rows]), label)))
    return pages


def _why(stakes: np.ndarray) -> Reason:
    return "maxn" if (stakes == 1).any() else "check"
