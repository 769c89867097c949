"""Reliability-weighted co-training (`--cotraining cautious`): robust to weak views and out-of-class examples."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import sigmoid
from streamer.training.calibration import fit_logistic, smooth_labels
from streamer.training.cotraining import UNLABELLED, CoTraining, PseudoLabel, has_view
from streamer.training.folds import assign_folds
from streamer.training.fusion_weights import stacking_weights, weighted_mean

MAX_FOLDS = 4
RELIABILITY_L2 = 1.0
LEADING_RELIABILITY = 0.4
PSEUDO_LABEL_WEIGHT = 0.5
# Of the examples that seem to belong to a class, the least confident stay unlabelled.
POSITIVES_TAKEN = 0.9
# A few labels give only a rough class prior. Below the first it counts as none, and above the second as all.
TRUSTED_PRIORS = 0.25, 0.75


class WeightedCoTraining(CoTraining):
    """Co-training in which a view's weight, in pseudo-labelling and prediction, follows its out-of-fold accuracy.

    Each round, the weighted views label the clearest unlabelled examples, equally many for each class. The class
    `background`, if given, means "none of the others". Fewer are then labelled, the less the unlabelled examples
    resemble the out-of-fold positives of the other classes.

    Estimators need a `decision_function` with a column for each class, and `sample_weight`.
    After `fit`, beside what `CoTraining` has: `reliabilities_`, which sum to 1, and `class_prior_`, the estimated share
    of the pool that is not background. A view's reason to stop is "max_rounds", "all_labelled", "unreliable",
    "unlike_the_labelled" or "too_few_groups".
    """

    def __init__(self, estimators: Sequence[Any], max_rounds: int = 6, background: int | None = None) -> None:
        self.estimators = estimators
        self.max_rounds: int = max_rounds
        self.background = background

    def fit(
        self, views: Sequence[Array], y: Array, groups: Array | None = None, sample_weight: Array | None = None
    ) -> Self:
        y = np.asarray(y)
        self._weights = np.where(y == UNLABELLED, PSEUDO_LABEL_WEIGHT, 1.0) * (
            1 if sample_weight is None else sample_weight
        )
        self._begin(views, y, self._weights)
        self._wanted = self.classes_ != self.background
        pool = np.flatnonzero((y == UNLABELLED) & np.any([has_view(features) for features in views], axis=0))
        groups = np.arange(len(y)) if groups is None else groups
        reason = self._cross_validate(views, y, groups, pool)
        if not reason:
            for number in range(1, self.max_rounds + 1):
                self._pseudo_label(views, pool, number)
                self.estimators_ = self._fit_estimators(views, self.transduction_, self._weights)
            reason = "max_rounds" if self.pseudo_labels_ else "unlike_the_labelled" if len(pool) else "all_labelled"
        self.stop_reasons_ = [reason if reliability else "unreliable" for reliability in self.reliabilities_]
        return self

    def predict_proba(self, views: Sequence[Array | None]) -> Array:
        probabilities = self._probabilities(self._fused(self._margins(self.estimators_, views)))
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def _cross_validate(self, views: Sequence[Array], y: Array, groups: Array, pool: Array) -> str | None:
        """Measure the views and the pool by cross-validation. Returns a reason not to go on, if there is one."""
        truth = np.where(y[:, None] == UNLABELLED, np.nan, y[:, None] == self.classes_)[:, self._wanted]
        fewest = min(len(set(groups[column == 1])) for column in truth.T)
        folds = assign_folds(truth, groups, min(max(fewest, 2), MAX_FOLDS))
        margins = np.empty((len(y), len(self.classes_), len(views)))
        for fold in np.unique(folds):
            estimators = self._fit_estimators(views, np.where(folds == fold, UNLABELLED, y), self._weights)
            margins[folds == fold] = self._margins(estimators, [features[folds == fold] for features in views])
        # The views are compared on the same examples, so not on background that only some of them have.
        partial = (y == self.background) & ~np.all([has_view(features) for features in views], axis=0)
        compared = np.where(partial[:, None], np.nan, truth) if 0 in truth[~partial] else truth
        # From here on a view's evidence is how far it stands above its usual margin for a class that is not there.
        votes = np.ma.masked_invalid(margins[:, self._wanted])
        self._levels = votes[compared == 0].mean(axis=0).filled(0)
        self._units = votes[~np.isnan(compared)].std(axis=0).filled(1).clip(1e-9)
        evidence = (votes.filled(np.nan) - self._levels) / self._units
        weights, equal = np.repeat(self._weights, truth.shape[1]), np.full(len(views), 1 / len(views))
        self.reliabilities_ = stacking_weights(
            evidence.reshape(-1, len(views)), compared.ravel(), weights, prior=equal, l2=RELIABILITY_L2
        )
        fused = weighted_mean(evidence, self.reliabilities_)
        self._platt = fit_logistic(fused.reshape(-1, 1), smooth_labels(truth.ravel(), weights), weights)
        if np.isnan(fused[truth == 1]).all():
            self.class_prior_ = 0.0
            return "too_few_groups"
        self.class_prior_ = self._estimate_class_prior(np.nan_to_num(fused).max(axis=1), y, pool)
        return None

    def _estimate_class_prior(self, scores: Array, y: Array, pool: Array) -> float:
        """Half of a pool's positives score as high as the median labelled one, and few others do (Elkan and Noto)."""
        if self._wanted.all() or not len(pool):
            return 1.0
        clear = scores >= np.median(scores[np.isin(y, self.classes_[self._wanted])])
        by_chance = clear[y == self.background].mean()
        return float(np.clip((clear[pool].mean() - by_chance) / max(0.5 - by_chance, 0.05), 0, 1))

    def _pseudo_label(self, views: Sequence[Array], pool: Array, number: int) -> None:
        if not len(pool):
            return
        margins = self._margins(self.estimators_, [features[pool] for features in views])
        fused = self._fused(margins)
        # The reliable views take turns to lead, since what is clear to one is news to the others.
        leaders = np.flatnonzero(self.reliabilities_ >= LEADING_RELIABILITY * self.reliabilities_.max())
        lead = np.eye(len(views))[leaders[number % len(leaders)]]
        fused = (fused + weighted_mean((margins - self._levels) / self._units, lead, 0.0)) / 2
        ranked = np.sort(np.column_stack([fused[:, self._wanted], np.zeros(len(pool))]), axis=1)
        free = self.transduction_[pool] == UNLABELLED
        best = self.classes_[self._wanted][fused[:, self._wanted].argmax(axis=1)]
        predicted = np.where(free, best, self.transduction_[pool])
        usual = np.median([np.sum(predicted == label) for label in self.classes_[self._wanted]])
        quota = int(
            POSITIVES_TAKEN * np.interp(self.class_prior_, TRUSTED_PRIORS, (0, 1)) * usual * number / self.max_rounds
        )
        clearest = np.argsort(ranked[:, -2] - ranked[:, -1], kind="stable")
        pulls = np.nan_to_num((margins - self._levels) / self._units * self.reliabilities_)
        for column in np.flatnonzero(self._wanted):
            label = int(self.classes_[column])
            own = predicted == label
            for place in clearest[(own & free)[clearest]][: max(quota - np.sum(own & ~free), 0)]:
                view, confidence = int(pulls[place, column].argmax()), float(self._probabilities(fused[place, column]))
                self._label(PseudoLabel(int(pool[place]), label, number, view, confidence))

    def _margins(self, estimators: Sequence[Any], views: Sequence[Array | None]) -> Array:
        """(examples, classes, views); NaN where a view is missing or has not met the class."""
        size = max(len(features) for features in views if features is not None)
        margins = np.full((size, len(self.classes_), len(views)), np.nan)
        for view, (estimator, features) in enumerate(zip(estimators, views, strict=True)):
            if estimator is not None and features is not None and (present := has_view(features)).any():
                cells = np.ix_(present, np.searchsorted(self.classes_, estimator.classes_))
                margins[..., view][cells] = estimator.decision_function(features[present])
        return margins

    def _fused(self, margins: Array) -> Array:
        # An unreliable view still speaks where it is the only one.
        return weighted_mean((margins - self._levels) / self._units, self.reliabilities_ + 1e-6, 0.0)

    def _probabilities(self, fused: Array) -> Array:
        return sigmoid(self._platt[0] * fused + self._platt[1])
