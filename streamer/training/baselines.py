"""The semi-supervised classifiers that co-training is compared with.

Unlike the others, they also learn from the examples whose truth is NaN.
"""

from dataclasses import dataclass

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import sigmoid
from streamer.model.scorers import Quadratic, Scorer
from streamer.training.classifiers import Classifier, RbfSvm

# The unlabelled examples' weight rises through these, so that early pseudo-labels are cheap to take back.
UNLABELLED_WEIGHTS = (0.01, 0.1, 0.3, 1.0)
MAX_SWAP_ROUNDS = 5


@dataclass(frozen=True)
class NaiveBayesEm(Classifier):
    """Gaussian naive Bayes, made semi-supervised by expectation maximisation (EM) over the unlabelled examples."""

    rounds: int = 30
    smoothing: float = 0.1
    """The share of each feature's overall variance that is added to its variance in a class."""

    def _fit(self, features: Array, truth: Array, weights: Array) -> list[Scorer]:
        centre, spread = features.mean(axis=0), features.std(axis=0)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9)
        return [self._converge(features, centre, scale, column, weights) for column in truth.T]

    def _converge(self, features: Array, centre: Array, scale: Array, truth: Array, weights: Array) -> Quadratic:
        points, unlabelled = ((features - centre) * scale).astype(float), np.isnan(truth)
        squares, posteriors, counted = points**2, np.nan_to_num(truth), weights * ~unlabelled
        for _ in range(1 + self.rounds):
            shares = np.array([1 - posteriors, posteriors]) * counted
            sizes = shares.sum(axis=1, keepdims=True)
            means = shares @ points / sizes
            variances = shares @ squares / sizes - means**2 + self.smoothing
            # Each class's log density is a parabola in each feature; the margin is the second's less the first's.
            curves, slopes = np.diff(-0.5 / variances, axis=0)[0], np.diff(means / variances, axis=0)[0]
            bias = np.diff(np.log(sizes[:, 0]) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1))[0]
            earlier = posteriors
            posteriors = np.where(unlabelled, sigmoid(squares @ curves + points @ slopes + bias), truth)
            if counted is weights and np.abs(posteriors - earlier).max() < 1e-3:
                break
            counted = weights
        return Quadratic(centre, curves * scale**2, slopes * scale, float(bias))


@dataclass(frozen=True, kw_only=True)
class TransductiveSvm(RbfSvm):
    """Joachims' TSVM: pseudo-label the unlabelled examples in the labelled proportions, then swap the worst pairs."""

    def _expansions(self, gram: Array, truth: Array, weights: Array) -> list[tuple[Array, float]]:
        return [self._transduce(gram, column, weights) for column in truth.T]

    def _transduce(self, gram: Array, truth: Array, weights: Array) -> tuple[Array, float]:
        [(expansion, bias)] = super()._expansions(gram, truth[:, None], weights)
        unlabelled = np.flatnonzero(np.isnan(truth))
        ranked = unlabelled[np.argsort(-(gram[unlabelled] @ expansion), kind="stable")]
        pseudo_labels = truth.copy()
        pseudo_labels[ranked] = np.arange(len(ranked)) < round(np.nanmean(truth) * len(ranked))
        for weight in UNLABELLED_WEIGHTS if len(unlabelled) else ():
            for _ in range(MAX_SWAP_ROUNDS):
                weighted = np.where(np.isnan(truth), weight, 1) * weights
                [(expansion, bias)] = super()._expansions(gram, pseudo_labels[:, None], weighted)
                swaps = _swaps(pseudo_labels[unlabelled] == 1, gram[unlabelled] @ expansion + bias)
                if not len(swaps):
                    break
                pseudo_labels[unlabelled[swaps]] = 1 - pseudo_labels[unlabelled[swaps]]
        return expansion, bias


def _swaps(positive: Array, margins: Array) -> Array:
    """Pairs of a positive and a negative pseudo-label whose exchange lowers the hinge loss, as flat indices."""
    slack = 1 - np.where(positive, margins, -margins)
    worst = np.argsort(-slack, kind="stable")
    pairs = zip(worst[positive[worst]], worst[~positive[worst]], strict=False)
    return np.array([pair for pair in pairs if min(slack[list(pair)]) > 0 and sum(slack[list(pair)]) > 2], int).ravel()
