"""A classifier in the form of a scikit-learn estimator, which is what co-training takes."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from streamer.learn.calibration import fit_log_odds
from streamer.learn.classifiers import Classifier
from streamer.learn.cotraining import UNLABELLED
from streamer.model.concept import sigmoid
from streamer.model.scorers import Quadratic
from streamer.parts import Array


class Multiclass(ClassifierMixin, BaseEstimator):
    """Each class against the rest. As in Weka, probabilities come from logistic curves over the training margins.

    Examples of class -1 are unlabelled.
    """

    def __init__(self, classifier: Classifier) -> None:
        self.classifier = classifier

    def fit(self, features: Array, y: Array, sample_weight: Array | None = None) -> Self:
        known = y != UNLABELLED
        self.classes_ = np.unique(y[known])
        learnt = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        truth = np.where(known[:, None], y[:, None] == learnt, np.nan)
        self.scorers_ = [scorer for scorer in self.classifier.fit(features, truth, sample_weight) if scorer]
        self._lesson = features, truth
        self._curves: Array | None = None
        return self

    def decision_function(self, features: Array) -> Array:
        """(examples, classes) margins, for two classes too."""
        margins = self._margins(features)
        return np.hstack([-margins, margins]) if len(self.classes_) == 2 else margins

    def predict(self, features: Array) -> Array:
        return self.classes_[self.decision_function(features).argmax(axis=1)]

    def predict_proba(self, features: Array) -> Array:
        return sigmoid(self.log_odds(features))

    def log_odds(self, features: Array) -> Array:
        """Of each class. They tell confidences apart even where the probabilities round to 1."""
        logits = self._margins(features).astype(float)
        if not isinstance(self.scorers_[0], Quadratic):  # the margins of naive Bayes are log-odds already
            if self._curves is None:  # fitted late, since cautious co-training never asks
                taught, truth = self._lesson
                self._curves = np.array(list(map(_logistic_curve, self._margins(taught).T, truth.T)))
            logits = logits * self._curves[:, 0] + self._curves[:, 1]
        if len(self.classes_) == 2:
            return np.hstack([-logits, logits])
        logs = -np.logaddexp(0, -logits)
        rest = [np.logaddexp.reduce(np.delete(logs, column, axis=1), axis=1) for column in range(logs.shape[1])]
        return logs - np.column_stack(rest)

    def _margins(self, features: Array) -> Array:
        return np.column_stack([scorer.margins(features) for scorer in self.scorers_])


def _logistic_curve(margins: Array, truth: Array) -> tuple[float, float]:
    """Slope and intercept. A wide kernel and few labels give tiny margins, so they are standardised for the fit."""
    known = ~np.isnan(truth)
    centre, unit = margins[known].mean(), margins[known].std() or 1.0
    slope, intercept = fit_log_odds((margins[:, None] - centre) / unit, truth)
    return slope / unit, intercept - slope * centre / unit
