"""Stratified group k-fold cross-validation for multi-label data; scikit-learn's takes one label for each example."""

import numpy as np

from streamer.arrays import Array
from streamer.training.classifiers import Classifier

FOLDS = 5


def assign_folds(truth: Array, groups: Array, count: int = FOLDS) -> Array:
    """A fold for each example, such that each concept's groups, and those with no concept, are spread evenly."""
    _, members = np.unique(groups, return_inverse=True)
    holds = np.zeros((members.max() + 1, truth.shape[1] + 1), bool)
    np.logical_or.at(holds, members, np.column_stack([truth == 1, ~(truth == 1).any(axis=1)]))
    rarity = holds / holds.sum(axis=0).clip(1)
    filled = np.zeros((count, holds.shape[1]))
    folds = np.empty(len(holds), int)
    for group in np.argsort(-rarity.max(axis=1), kind="stable"):
        folds[group] = np.lexsort([filled.sum(axis=1), filled @ rarity[group] ** 2])[0]
        filled[folds[group]] += holds[group]
    return folds[members]


def out_of_fold_margins(
    classifier: Classifier, features: Array, truth: Array, folds: Array, weights: Array | None = None
) -> Array:
    """Each example's margin for each concept, from the classifier of the other folds; NaN where those lack a class.

    Examples whose fold is negative are always trained on, and are not scored.
    """
    margins = np.full(truth.shape, np.nan)
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        scorers = classifier.fit(features[~held], truth[~held], None if weights is None else weights[~held])
        for column, scorer in enumerate(scorers):
            if scorer:
                margins[held, column] = scorer.margins(features[held])
    return margins
