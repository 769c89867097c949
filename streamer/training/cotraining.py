"""Co-training: classifiers on different views of the same examples pseudo-label the unlabelled ones for each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from streamer.arrays import Array

UNLABELLED = -1


@dataclass(frozen=True)
class PseudoLabel:
    example: int
    label: int
    round: int
    view: int
    """The view that gave it."""
    confidence: float


class CoTraining(BaseEstimator):
    """Co-training as Gupta, Kim, Grauman and Mooney do it, for two or more views and any number of classes.

    Each round, each view labels its `per_round` most confident unlabelled examples, and all retrain on the grown set.
    A view stops once its confidence falls below its threshold. The most confident view decides a prediction.

    `estimators` has a scikit-learn classifier with `predict_proba` for each view, and `thresholds` a number.
    Views are (examples, features) arrays, in which a row of NaN is missing; None is a view that is wholly missing.
    Classes are integers from 0, and -1 is unlabelled.

    After `fit`: `classes_`, `estimators_`, `transduction_` (each example's final label), `pseudo_labels_`,
    and `stop_reasons_`, one for each view: "threshold", "all_labelled" or "max_rounds".
    """

    def __init__(
        self, estimators: Sequence[Any], thresholds: Sequence[float], per_round: int = 5, max_rounds: int | None = None
    ) -> None:
        self.estimators = estimators
        self.thresholds = thresholds
        self.per_round = per_round
        self.max_rounds = max_rounds

    def fit(self, views: Sequence[Array], y: Array) -> Self:
        if len(self.thresholds) != len(views):
            raise ValueError(f"got {len(views)} views and {len(self.thresholds)} thresholds; give one for each view")
        self._begin(views, y)
        reasons: dict[int, str] = {}
        for number in count(1):
            if self.max_rounds is not None and number > self.max_rounds:
                break
            for view in sorted(set(range(len(views))) - reasons.keys()):
                if reason := self._label_most_confident(view, views[view], number):
                    reasons[view] = reason
            self.estimators_ = self._fit_estimators(views, self.transduction_)
            if len(reasons) == len(views):
                break
        self.stop_reasons_ = [reasons.get(view, "max_rounds") for view in range(len(views))]
        return self

    def predict_proba(self, views: Sequence[Array | None]) -> Array:
        votes = self._votes(views)
        surest = np.nan_to_num(votes).max(axis=2).argmax(axis=0)
        return np.nan_to_num(votes[surest, np.arange(votes.shape[1])], nan=1 / len(self.classes_))

    def predict(self, views: Sequence[Array | None]) -> Array:
        return self.classes_[self.predict_proba(views).argmax(axis=1)]

    def _begin(self, views: Sequence[Array], y: Array, weights: Array | None = None) -> None:
        if len(views) != len(self.estimators) or any(len(features) != len(y) for features in views):
            raise ValueError("give one view for each estimator, each with one row for each label in y")
        self.transduction_ = np.array(y)
        self.classes_ = np.unique(self.transduction_[self.transduction_ != UNLABELLED])
        if len(self.classes_) < 2:
            raise ValueError("label examples of at least two classes")
        self.pseudo_labels_: list[PseudoLabel] = []
        self.estimators_ = self._fit_estimators(views, self.transduction_, weights)

    def _fit_estimators(self, views: Sequence[Array], labels: Array, weights: Array | None = None) -> list[Any]:
        """A view that has seen fewer than two classes gets None, until the others have labelled more for it."""
        fitted = []
        for estimator, features in zip(self.estimators, views, strict=True):
            known = (labels != UNLABELLED) & has_view(features)
            options = {} if weights is None else {"sample_weight": weights[known]}
            enough = len(set(labels[known])) > 1
            fitted.append(clone(estimator).fit(features[known], labels[known], **options) if enough else None)
        return fitted

    def _label_most_confident(self, view: int, features: Array, number: int) -> str | None:
        """Let one view pseudo-label its most confident examples. Returns its reason to stop, if it has one."""
        pool = np.flatnonzero((self.transduction_ == UNLABELLED) & has_view(features))
        if not len(pool):
            return "all_labelled"
        probabilities = np.nan_to_num(self._vote(view, features[pool]))
        for place in np.argsort(-probabilities.max(axis=1), kind="stable")[: self.per_round]:
            confidence = float(probabilities[place].max())
            if confidence < self.thresholds[view] or not confidence:
                return "threshold"
            label = int(self.classes_[probabilities[place].argmax()])
            self._label(PseudoLabel(int(pool[place]), label, number, view, confidence))
        return None

    def _label(self, label: PseudoLabel) -> None:
        self.transduction_[label.example] = label.label
        self.pseudo_labels_.append(label)

    def _votes(self, views: Sequence[Array | None]) -> Array:
        """(views, examples, classes) probabilities, NaN where a view is missing."""
        size = max(len(features) for features in views if features is not None)
        missing = np.full((size, 1), np.nan)
        return np.array([self._vote(view, missing if one is None else one) for view, one in enumerate(views)])

    def _vote(self, view: int, features: Array) -> Array:
        probabilities = np.full((len(features), len(self.classes_)), np.nan)
        present, estimator = has_view(features), self.estimators_[view]
        if estimator is not None and present.any():
            probabilities[present] = 0
            columns = np.searchsorted(self.classes_, estimator.classes_)
            probabilities[np.ix_(present, columns)] = estimator.predict_proba(features[present])
        return probabilities


def has_view(features: Array) -> Array:
    """Which rows are not missing."""
    return ~np.isnan(features[:, 0])
