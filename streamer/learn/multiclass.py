"""A classifier in the form of a scikit-learn estimator, which is what co-training takes."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from streamer.learn.calibration import calibrate
from streamer.learn.classifiers import Classifier
from streamer.parts import Array


class Multiclass(ClassifierMixin, BaseEstimator):
    """Each class against the rest. As in Weka, probabilities come from logistic curves over the training margins."""

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    def fit(self, features: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self.classes_ = np.unique(y)
        truth = (y[:, None] == self.classes_).astype(float)
        self.scorers_ = [scorer for scorer in self.classifier.fit(features, truth, sample_weight) if scorer]
        self._lesson = features, truth
        self._curves: Array | None = None
        return self

    def decision_function(self, features: Array) -> Array:
        """(examples, classes) margins, for two classes too."""
        return np.column_stack([scorer.margins(features) for scorer in self.scorers_])

    def predict(self, features: Array) -> Array:
        return self.classes_[self.decision_function(features).argmax(axis=1)]

    def predict_proba(self, features: Array) -> Array:
        if self._curves is None:  # fitted late, since cautious co-training never asks
            taught, truth = self._lesson
            self._curves = np.array(list(map(calibrate, self.decision_function(taught).T, truth.T)))
        logits = self.decision_function(features) * self._curves[:, 0] + self._curves[:, 1]
        return softmax(-np.logaddexp(0, -logits), axis=1)
