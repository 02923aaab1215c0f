"""The arithmetic behind naming, against plain and slow ways of doing the same."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from shoalwatch.models.open_set import l2_normalise
from shoalwatch.naming import learner
from shoalwatch.naming.campaign import UNNAMED, Campaign
from shoalwatch.naming.peaks import RUN, Presence


@pytest.mark.parametrize("seed", range(5))
def test_peaks_match_counting_every_frame(seed):
    rng = np.random.default_rng(seed)
    visible, labels = rng.random((60, 15)) < 0.3, rng.integers(-1, 4, 60)
    deployments, risk = np.sort(rng.integers(3, size=60)), rng.random(60)
    edges = np.diff(visible.astype(int), prepend=0, append=0)
    runs = np.array([*zip(*np.nonzero(edges > 0), np.nonzero(edges < 0)[1], strict=True)], RUN)
    expected, rows = {}, set()
    for key in {*zip(deployments[labels >= 0], labels[labels >= 0], strict=True)}:
        own = visible & ((deployments == key[0]) & (labels == key[1]))[:, None]
        frame = max(own.T, key=lambda frame: (frame.sum(), -risk[frame].sum()))
        expected[key] = frame.sum(), pytest.approx(risk[frame].sum())
        rows |= {*np.flatnonzero(frame)}
    peaks = Presence(runs, deployments).peaks(labels, risk)
    assert {each[:2]: each[2:] for each in zip(*peaks[:4], strict=True)} == expected
    assert {*peaks.rows} == rows


def test_the_learner_is_weighted_ridge_regression():
    rng = np.random.default_rng(0)
    features = l2_normalise(rng.normal(size=(90, 12))).astype(np.float32)
    labels = rng.choice([-1, 2, 5, 6], 90, p=[0.2, 0.6, 0.15, 0.05])
    named = labels[labels >= 0]
    weights = np.bincount(named)[named] ** -learner.BALANCE
    ridge = Ridge(learner.PENALTY, fit_intercept=False)
    ridge.fit(features[labels >= 0], named[:, None] == [2, 5, 6], weights / weights.mean())
    assert learner.Learner.fit(features, labels).weights == pytest.approx(ridge.coef_.T, abs=1e-4)


def test_tracks_that_set_a_maxn_are_asked_about_before_others_like_them():
    """A school of 24 passes once, and 100 more of its kind pass singly."""
    rng, campaign = np.random.default_rng(0), Campaign()
    features = l2_normalise(np.eye(1, 64) + rng.normal(0, 0.05, (154, 64))).astype(np.float32)
    campaign.set_tracks(np.arange(154), features, np.zeros(154, int))
    runs = np.array([(row, min(row, 130), min(row, 130) + 1) for row in range(154)], RUN)
    campaign.set_review(np.full(154, UNNAMED, np.int16), np.zeros(154, bool), runs)
    campaign.decide(np.arange(30), np.empty(0, int), "cod")
    group = campaign.next_group()
    assert (group.reason, sorted(group.rows)) == ("maxn", [*range(130, 154)])
    campaign.decide(group.rows, np.empty(0, int), "cod")
    progress = campaign.progress()
    assert (progress.maxns, progress.maxns_named, progress.suggested, progress.settled) == (1, 1, 100, True)


def test_it_settles_when_twelve_decisions_have_changed_no_maxn():
    """Forty fish that look nothing alike pass singly, so the model is never sure."""
    campaign, rows = Campaign(), np.arange(40)
    campaign.set_tracks(rows, np.eye(40, dtype=np.float32), rows * 0)
    runs = np.array([(row, row, row + 1) for row in rows], RUN)
    campaign.set_review(np.full(40, UNNAMED, np.int16), np.zeros(40, bool), runs)
    states = []
    for row, taxon in enumerate(["cod", "ling", *["cod"] * 12, "hake"]):
        campaign.decide(rows[[row]], rows[:0], taxon)
        states.append(campaign.progress()[-2:])
    assert states[10:] == [(None, False), (2, False), (1, False), (0, True), (1, False)]
