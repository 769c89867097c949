from collections import Counter

import numpy as np
import pytest
from sklearn.base import clone

from streamer.training.classifiers import RbfSvm, Ridge
from streamer.training.cotraining import CoTraining
from streamer.training.multiclass import Multiclass
from streamer.training.weighted_cotraining import WeightedCoTraining

RIDGE = Multiclass(Ridge(1.0))


def sample(strengths, count=240, classes=3, seed=0):
    """Views that are independent given the class; a strength of 0 is pure noise."""
    random, y = np.random.default_rng(seed), np.arange(count) % classes
    return [strength * np.eye(40)[y] + random.normal(size=(count, 40)) for strength in strengths], y


def hidden(y, labelled):
    return np.where(np.arange(len(y)) < labelled, y, -1)


def score(estimator, strengths, without=None):
    views, y = sample(strengths, 900, seed=1)
    return np.mean(estimator.predict([None if n == without else view for n, view in enumerate(views)]) == y)


def test_the_papers_settings_label_five_a_round_down_to_each_threshold():
    views, y = sample([4, 4], 90)
    svm = Multiclass(RbfSvm(gamma=0.01, cost=1))
    fitted = CoTraining([svm, svm], thresholds=[0.65, 0.98]).fit(views, hidden(y, 12))
    labels = fitted.pseudo_labels_
    assert max(Counter((label.round, label.view) for label in labels).values()) == 5
    assert all(label.confidence >= (0.65, 0.98)[label.view] for label in labels)
    assert len({label.example for label in labels}) == len(labels) > 40
    assert min(label.example for label in labels) >= 12
    assert np.mean([label.label == y[label.example] for label in labels]) > 0.85


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"thresholds": [1.1] * 2}, "threshold"),
        ({"thresholds": [0] * 2}, "all_labelled"),
        ({"thresholds": [0] * 2, "max_rounds": 1}, "max_rounds"),
    ],
)
def test_it_records_why_it_stopped(settings, reason):
    views, y = sample([3, 3], 40)
    assert clone(CoTraining([RIDGE] * 2, **settings)).fit(views, hidden(y, 9)).stop_reasons_ == [reason] * 2


@pytest.mark.parametrize("estimator", [CoTraining([RIDGE] * 3, [0.6] * 3), WeightedCoTraining([RIDGE] * 3)])
def test_three_views_teach_each_other_and_one_may_be_missing(estimator):
    views, y = sample([2.6] * 3)
    views[2][20::2] = np.nan
    alone = clone(estimator).fit([view[:9] for view in views], y[:9])
    helped = clone(estimator).fit(views, hidden(y, 9))
    assert score(helped, [2.6] * 3, without=2) > score(alone, [2.6] * 3, without=2) + 0.04


def test_a_useless_view_misleads_plain_cotraining_but_not_the_cautious_kind():
    views, y = sample([3.5, 0])
    plain = CoTraining([RIDGE] * 2, [0.6] * 2).fit(views, hidden(y, 15))
    cautious = WeightedCoTraining([RIDGE] * 2).fit(views, hidden(y, 15))
    supervised = CoTraining([RIDGE], [1]).fit([views[0][:15]], y[:15])
    assert cautious.reliabilities_[1] < 0.25
    assert score(plain, [3.5, 0]) + 0.05 < score(supervised, [3.5]) <= score(cautious, [3.5, 0])


@pytest.mark.parametrize(("classes", "fewest"), [(3, 30), (20, 0)])
def test_other_things_in_the_pool_do_not_join_the_classes(classes, fewest):
    views, y = sample([5, 5], 400, classes=classes)
    labels = np.where(np.arange(400) < 100, np.minimum(y, 2), -1)
    fitted = WeightedCoTraining([RIDGE] * 2, background=2).fit(views, labels)
    assert fitted.class_prior_ == pytest.approx(2 / classes, abs=0.2)
    assert len(fitted.pseudo_labels_) >= fewest
    assert sum(label.label != y[label.example] for label in fitted.pseudo_labels_) <= 0.15 * len(fitted.pseudo_labels_)


def test_nothing_is_guessed_if_no_labelled_example_can_be_held_out():
    views, y = sample([3, 3], 30)
    fitted = WeightedCoTraining([RIDGE] * 2).fit(views, hidden(y, 6), groups=np.maximum(np.arange(30), 5))
    assert (fitted.pseudo_labels_, fitted.stop_reasons_) == ([], ["too_few_groups"] * 2)
