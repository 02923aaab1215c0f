import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from shoalwatch.core.image_set import UNSEEN_CLASS, ImageSet
from shoalwatch.metrics.classification import ClassPredictions, one_vs_rest, score_predictions
from shoalwatch.training.classification.calibration import (
    HeldOutOutputs,
    calibrate,
    fit_prototypes,
    fit_temperature,
)
from shoalwatch.training.classification.ridge import smote


def scored(truths, probabilities, named=None):
    names, count = [*"abcde"][: probabilities.shape[1]], len(truths)
    pictures = ImageSet(
        names, [np.zeros((40, 40, 3))] * count, truths, np.arange(count) // 3, np.zeros(count)
    )
    return score_predictions(
        ClassPredictions(pictures, truths, probabilities, np.ones(count, bool) if named is None else named),
        names,
    )


@pytest.mark.parametrize("seed", range(8))
def test_scores_equal_scikit_learns_with_ties_and_an_empty_class(seed):
    rng = np.random.default_rng(seed)
    truths = rng.choice(4, 80, p=[0.5, 0.3, 0.1, 0.1])
    probabilities = softmax(rng.integers(3, size=(80, 5)) + np.eye(5)[truths], axis=1)
    ours, best, present = scored(truths, probabilities), probabilities.argmax(1), np.unique(truths)
    assert ours.untested == ["e"]
    assert ours.top1 == pytest.approx(metrics.accuracy_score(truths, best))
    assert ours.top1_interval[0] < ours.top1 < ours.top1_interval[1]
    assert ours.confusion == metrics.confusion_matrix(truths, best, labels=range(5)).tolist()
    assert ours.cross_entropy == pytest.approx(metrics.log_loss(truths, probabilities, labels=range(5)))
    assert ours.micro_auc == pytest.approx(
        metrics.roc_auc_score(np.eye(5)[truths].ravel(), probabilities.ravel())
    )
    assert ours.macro_recall == pytest.approx(ours.macro["recall"])
    for average, means in ("macro", ours.macro), ("weighted", ours.weighted):
        theirs = metrics.precision_recall_fscore_support(
            truths, best, labels=present, average=average, zero_division=0
        )
        assert [means[key] for key in ("precision", "recall", "f1")] == pytest.approx(theirs[:3])
    for label, row in zip(present, ours.by_class.values(), strict=True):
        true, said = truths == label, best == label
        expected = {
            "mcc": metrics.matthews_corrcoef(true, said),
            "auc": metrics.roc_auc_score(true, probabilities[:, label]),
            "specificity": metrics.recall_score(~true, ~said),
            "npv": metrics.precision_score(~true, ~said),
            "fpr": 1 - metrics.recall_score(~true, ~said),
            "fnr": 1 - metrics.recall_score(true, said),
            "one_vs_rest_accuracy": metrics.accuracy_score(true, said),
        }
        assert {key: row[key] for key in expected} == pytest.approx(expected)


def test_one_against_rest_accuracy_flatters_by_the_known_formula():
    matrix = np.full((5, 5), 11) + np.eye(5, dtype=int) * (956 - 11)
    assert one_vs_rest(matrix)["one_vs_rest_accuracy"].mean() == pytest.approx(0.9824)


def test_unseen_classes_are_scored_apart():
    truths, named = np.array([0, 1, UNSEEN_CLASS, UNSEEN_CLASS]), np.array([True, False, False, True])
    ours = scored(truths, np.array([[0.8, 0.2]] * 4), named)
    assert (ours.top1, ours.named_share, ours.named_top1, ours.strangers_unknown) == (0.5, 0.5, 1, 0.5)
    assert ours.calibration_error == pytest.approx(0.3)


def test_temperature_undoes_overconfidence_but_never_gives_certainty():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4000, 4))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.06)
    perfect = np.eye(2)[[0, 1] * 5]
    assert 0.9 < softmax(perfect[0] / fit_temperature(perfect, perfect.argmax(1)))[0] < 0.97


def test_known_classes_keep_their_names_and_a_new_one_does_not():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(4, 30))

    def drawn(labels):
        embeddings = centres[labels] + rng.normal(0, 0.5, (len(labels), 30))
        return embeddings, embeddings @ centres[:3].T

    labels = np.arange(900) % 3
    known = fit_prototypes(drawn(labels)[0], labels)
    embeddings, logits = drawn(labels)
    known = calibrate(
        known, HeldOutOutputs(labels, logits, known.similarity(embeddings, logits)), labels, True
    )
    shares = [
        known.decisions(logits, known.similarity(points, logits), 0.5).named.mean()
        for points, logits in map(drawn, (labels, [3] * 200))
    ]
    assert shares == pytest.approx([0.965, 0], abs=0.02)


def test_smote_adds_points_between_members_of_the_rare_class():
    points, labels = np.r_[np.zeros((20, 2)), [[1, 1], [3, 3]]], np.array([0] * 20 + [1, 1])
    points, labels = smote(points, labels, 1, np.random.default_rng(0))
    made = points[22:]
    assert np.bincount(labels).tolist() == [20, 20]
    assert (made[:, 0] == made[:, 1]).all()
    assert 1 <= made.min() < made.max() <= 3


def test_outliers_expose_other_fish_that_differ_in_one_feature_of_many():
    rng, labels = np.random.default_rng(0), np.arange(600) % 3
    centres = rng.normal(size=(3, 60))

    def drawn(shift):
        embeddings = centres[labels] + rng.normal(0, 1, (len(labels), 60))
        embeddings[:, 0] = rng.normal(shift, 1, len(labels))
        return embeddings, np.eye(3)[labels] + rng.normal(0, 0.05, (len(labels), 3))

    def named_shares(outliers):
        model, (embeddings, logits) = fit_prototypes(drawn(0)[0], labels, outliers), drawn(0)
        held_out = HeldOutOutputs(labels, logits, model.similarity(embeddings, logits))
        model = calibrate(model, held_out, labels, True)
        return [
            model.decisions(logits, model.similarity(points, logits), 0.5).named.mean()
            for points, logits in map(drawn, (0, 6))
        ]

    assert named_shares(None)[1] > 0.6
    known, others = named_shares(drawn(6)[0])
    assert known > 0.93
    assert others < 0.2
