import numpy as np
import pytest
from sklearn import linear_model, metrics
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from streamer.model.concept import sigmoid
from streamer.training.calibration import average_precision, calibrate
from streamer.training.classifiers import IntersectionSvm, Logistic, NegativeBootstrap, RbfSvm, Ridge
from streamer.training.codebooks import fit_encoder
from streamer.training.folds import assign_folds, out_of_fold_margins
from streamer.training.fusion_weights import coordinate_ascent, stacking_weights
from streamer.views.supervector import Supervector
from streamer.views.text import Terms
from streamer.views.words import Words


def histograms(count, words=64, seed=0):
    random = np.random.default_rng(seed)
    truth = (np.arange(count) % 3 == 0).astype(float)
    rates = np.random.default_rng(99).dirichlet(np.full(words, 4.0), 2)
    return np.array([random.multinomial(150, rates[int(t)]) / 150 for t in truth], np.float32), truth


def fit(classifier, features, truth, weights=None):
    return classifier.fit(features, truth[:, None], weights)[0]


@pytest.mark.parametrize("words", [64, 4096])
def test_the_fast_intersection_kernel_matches_the_exact_one(words):
    (features, truth), (fresh, _) = histograms(90, words), histograms(30, words, seed=1)

    def exact_kernel(some, others):
        return np.array([np.minimum(row, others).sum(axis=1) for row in some])

    exact = SVC(C=10, kernel=exact_kernel).fit(features, truth).decision_function(fresh)
    fast = fit(IntersectionSvm(), features, truth)
    np.testing.assert_allclose(fast.margins(fresh), exact, atol=0.02)
    assert fast.table.shape == fit(IntersectionSvm(), features[:9], truth[:9]).table.shape


def test_the_rbf_svm_at_the_papers_gamma_matches_libsvm_on_scaled_features():
    (features, truth), (fresh, _) = histograms(90), histograms(30, seed=1)
    scaler = MinMaxScaler().fit(features)
    expected = SVC(gamma=0.01).fit(scaler.transform(features), truth).decision_function(scaler.transform(fresh))
    np.testing.assert_allclose(fit(RbfSvm(gamma=0.01, cost=1), features, truth).margins(fresh), expected, atol=5e-3)


@pytest.mark.parametrize("count", [30, 200])
def test_ridge_matches_scikit_learn_for_wide_and_tall_data(count):
    features, truth = histograms(count)
    weights = np.random.default_rng(0).uniform(0.2, 2, count)
    alpha = 0.3 * np.cov(features.T, aweights=weights, bias=True).trace()
    expected = linear_model.Ridge(alpha).fit(features, 2 * truth - 1, weights).predict(features)
    np.testing.assert_allclose(fit(Ridge(0.3), features, truth, weights).margins(features), expected, atol=1e-3)


@pytest.mark.parametrize(
    "classifier", [Ridge(), Logistic(), IntersectionSvm(), RbfSvm(), RbfSvm(bootstrap=NegativeBootstrap())]
)
def test_unknown_examples_teach_nothing_and_a_concept_needs_both_sides(classifier):
    (features, truth), (fresh, expected) = histograms(90), histograms(60, seed=1)
    mostly_unknown = np.where((truth == 1) & (np.arange(90) > 20), np.nan, truth)
    learnt, unlearnt = classifier.fit(features - 0.01, np.column_stack([mostly_unknown, np.ones(90)]))
    assert unlearnt is None
    assert average_precision(learnt.margins(fresh - 0.01), expected) > 0.95


def test_negative_bootstrap_learns_from_the_hard_negatives():
    random = np.random.default_rng(0)
    features = np.vstack([random.normal(centre, 0.15, (n, 2)) for centre, n in [(0, 20), (0.8, 30), (4, 950)]])
    truth, hard = (np.arange(1000) < 20).astype(float), features[20:50]
    at_random, mined = (
        fit(RbfSvm(bootstrap=NegativeBootstrap(candidates=candidates)), features, truth).margins(hard)
        for candidates in (1, 10)
    )
    assert mined.max() < 0
    assert mined.mean() < at_random.mean() - 0.2


def test_average_precision_matches_scikit_learn_with_ties_and_weights():
    random = np.random.default_rng(0)
    scores, truth, weights = random.integers(0, 9, 200) / 9, random.integers(0, 2, 200) * 1.0, random.random(200)
    expected = metrics.average_precision_score(truth, scores, sample_weight=weights)
    assert average_precision(scores, truth, weights) == pytest.approx(expected)


def test_calibration_recovers_the_true_curve_and_stays_modest_with_few_examples():
    random = np.random.default_rng(0)
    margins = random.normal(size=20_000)
    assert calibrate(margins, (random.random(20_000) < sigmoid(3 * margins - 1)) * 1.0) == pytest.approx(
        (3, -1), abs=0.15
    )
    slope, intercept = calibrate(np.array([-1.0, -1, 1, 1]), np.array([0.0, 0, 1, 1]))
    assert 0.6 < sigmoid(slope + intercept) < 0.8


@pytest.mark.parametrize("method", ["ascent", "stack"])
def test_weights_follow_how_much_each_view_knows(method):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 2000) * 1.0
    votes = truth[:, None] * [2, 1, 0] + random.normal(size=(2000, 3))
    votes[::7, 1] = np.nan
    equal = np.full(3, 1 / 3)
    shares = (
        coordinate_ascent(votes, truth)
        if method == "ascent"
        else stacking_weights(votes, truth, np.ones(2000), prior=equal, l2=1)
    )
    assert shares == pytest.approx([2 / 3, 1 / 3, 0], abs=0.1)


def test_groups_never_cross_folds_so_that_memorising_gains_nothing():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 3)
    features, truth = random.normal(size=(60, 100))[groups], (groups % 6 == 0)[:, None] * 1.0
    folds = assign_folds(truth, groups)
    assert len(set(zip(groups, folds, strict=True))) == 60
    assert np.bincount(folds[truth[:, 0] == 1]).tolist() == [6] * 5
    assert average_precision(out_of_fold_margins(Ridge(), features, truth, folds)[:, 0], truth[:, 0]) < 0.5


def test_codebooks_find_the_clusters_and_weigh_rare_words_more():
    random = np.random.default_rng(0)
    common, rare = np.array([0, 0], np.float32), np.array([10, 10], np.float32)
    documents = [random.normal(rare if n == 0 else common, 0.1, (200, 2)).astype(np.float32) for n in range(4)]
    words = fit_encoder(Words(size=2, idf=True), documents)
    order = words.codebook[:, 0].argsort()
    np.testing.assert_allclose(words.codebook[order], [common, rare], atol=0.1)
    np.testing.assert_allclose(words.weights[order], np.log([5 / 3, 5 / 1]), rtol=1e-5)
    mixture = fit_encoder(Supervector(size=2), documents)
    np.testing.assert_allclose(np.sort(mixture.weights), [0.25, 0.75], atol=0.01)
    assert fit_encoder(Terms(size=2), [np.array(list(text)) for text in ("abccc", "ab")]).vocabulary == ("a", "b")


@pytest.mark.parametrize("encoder", [Words(size=4096, nearest=5, standardise=True), Supervector(size=32)])
@pytest.mark.parametrize("count", [1, 50])
def test_scarce_and_constant_descriptors_give_finite_features(encoder, count):
    descriptors = np.ones((count, 39), np.float32)
    fitted = fit_encoder(encoder, [descriptors])
    assert np.isfinite(fitted.vector(fitted.slice(descriptors + 1))).all()
