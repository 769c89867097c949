import numpy as np
import pytest
from sklearn.datasets import make_blobs

from streamer.training.baselines import NaiveBayesEm
from streamer.training.classifiers import RbfSvm
from streamer.training.multiclass import Multiclass


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("classifier", [RbfSvm(gamma=0.01, cost=1), NaiveBayesEm()])
def test_a_few_labels_give_confident_probabilities(classifier, classes):
    features, y = make_blobs(90, centers=20 * np.eye(classes), random_state=0)
    given = np.where(np.arange(len(y)) < 15, y, -1)
    fitted = Multiclass(classifier).fit(features, given)
    probabilities = fitted.predict_proba(features)
    assert list(fitted.classes_) == list(range(classes))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert probabilities[np.arange(len(y)), y].min() > 0.9
    assert fitted.decision_function(features).shape == (90, classes)
