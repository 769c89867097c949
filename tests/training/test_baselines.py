import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from streamer.training.baselines import NaiveBayesEm, TransductiveSvm
from streamer.training.classifiers import RbfSvm


def two_bands(seed, count=200, apart=0.6):
    """Two long clusters with a gap between them. The first two examples lie askew, which misleads."""
    y = np.arange(count) % 2
    features = np.random.default_rng(seed).normal(size=(count, 2)) * [1, 0.12] + y[:, None] * [0, 1]
    features[:2, 0] = -apart, apart
    return features.astype(np.float32), y


def few_labels(y, count=2):
    return np.where(np.arange(len(y)) < count, y, np.nan)[:, None]


def accuracy(classifier, seed, apart):
    (features, y), (new, expected) = two_bands(seed, apart=apart), two_bands(seed + 100)
    [scorer] = classifier.fit(features, few_labels(y))
    return np.mean((scorer.margins(new) > 0) == expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("learner", "supervised", "apart"),
    [
        (NaiveBayesEm(), NaiveBayesEm(rounds=0), 0.6),
        (TransductiveSvm(gamma=0.01, cost=1000), RbfSvm(gamma=0.01, cost=1000), 2),
    ],
)
def test_unlabelled_examples_move_the_boundary_into_the_gap(learner, supervised, apart, seed):
    assert accuracy(learner, seed, apart) > 0.98 > accuracy(supervised, seed, apart)


def test_with_every_label_em_is_naive_bayes():
    features, y = two_bands(0, 51)
    [scorer] = NaiveBayesEm(smoothing=0).fit(features, y[:, None].astype(float))
    expected = np.diff(GaussianNB(var_smoothing=0).fit(features, y).predict_joint_log_proba(features))[:, 0]
    np.testing.assert_allclose(scorer.margins(features), expected, atol=1e-3)


def test_with_every_label_the_transductive_svm_is_an_svm():
    features, y = two_bands(0)
    ours, plain = (kind(gamma=0.01).fit(features, y[:, None] * 1.0)[0] for kind in (TransductiveSvm, RbfSvm))
    np.testing.assert_array_equal(ours.margins(features), plain.margins(features))


@pytest.mark.parametrize("learner", [NaiveBayesEm(), TransductiveSvm(gamma=0.01)])
def test_a_constant_feature_changes_nothing(learner):
    features, y = two_bands(0)
    padded = np.column_stack([features, np.ones(len(y), np.float32)])
    plain, with_constant = (learner.fit(rows, few_labels(y))[0].margins(rows) for rows in (features, padded))
    np.testing.assert_allclose(with_constant, plain, atol=0.01)
