"""A classifier in the form of a scikit-learn estimator, which is what co-training takes."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from streamer.arrays import Array
from streamer.model.concept import sigmoid
from streamer.model.scorers import Quadratic
from streamer.training.calibration import fit_logistic
from streamer.training.classifiers import Classifier
from streamer.training.cotraining import UNLABELLED


class Multiclass(ClassifierMixin, BaseEstimator):
    """One-vs-rest. As in Weka, probabilities come from Platt scaling of the training margins.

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
        self._training_set = features, truth
        self._platt: Array | None = None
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
            if self._platt is None:  # fitted late, since weighted co-training never asks
                seen, truth = self._training_set
                self._platt = np.array(list(map(_fit_platt, self._margins(seen).T, truth.T)))
            logits = logits * self._platt[:, 0] + self._platt[:, 1]
        if len(self.classes_) == 2:
            return np.hstack([-logits, logits])
        logs = -np.logaddexp(0, -logits)
        rest = [np.logaddexp.reduce(np.delete(logs, column, axis=1), axis=1) for column in range(logs.shape[1])]
        return logs - np.column_stack(rest)

    def _margins(self, features: Array) -> Array:
        return np.column_stack([scorer.margins(features) for scorer in self.scorers_])


def _fit_platt(margins: Array, truth: Array) -> tuple[float, float]:
    """Slope and intercept. A wide kernel and few labels give tiny margins, so they are standardised for the fit."""
    known = ~np.isnan(truth)
    centre, unit = margins[known].mean(), margins[known].std() or 1.0
    slope, intercept = fit_logistic((margins[:, None] - centre) / unit, truth)
    return slope / unit, intercept - slope * centre / unit
