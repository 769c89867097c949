"""Fits a classifier for each concept and view, and cross-validates it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import SENSES, CalibratedClassifier
from streamer.training.calibration import average_precision
from streamer.training.classifiers import Classifier
from streamer.training.examples import Examples
from streamer.training.folds import assign_folds, out_of_fold_margins
from streamer.training.fusion import OutOfFoldScores
from streamer.views.base import Medium

# What nobody labelled counts this much in calibration, beside its weight in fitting.
PRESUMED_LABEL_WEIGHT = 0.5


@dataclass(frozen=True)
class Candidate:
    """A voter that is yet to be trained."""

    views: tuple[str, ...]
    medium: Medium
    classifiers: Sequence[Classifier]
    """Cross-validation picks one. Co-training takes the first."""


class _Fitted(NamedTuple):
    voter: CalibratedClassifier
    margins: Array
    truth: Array
    held_out: bool


def cross_validate(
    candidates: Mapping[str, Candidate], examples: Examples, concepts: Sequence[str]
) -> dict[str, OutOfFoldScores]:
    """Train each candidate on each concept that it can learn, and cross-validate it.

    A concept whose examples are all in one group has nothing to hold out, so its margins are those of training.
    """
    truth, weights, roles = examples.truth(concepts), examples.weights, examples.roles
    folds = _folds(examples, truth)
    lone = [len(set(folds[(column == 1) & (roles == "labelled")])) < 2 for column in truth.T]
    found: list[dict[str, _Fitted]] = [{} for _ in concepts]
    for name, candidate in candidates.items():
        features = np.hstack([examples.features[view] for view in candidate.views])
        present = ~np.isnan(features).any(axis=1)
        features, targets = features[present], examples.truth(concepts, SENSES[candidate.medium])
        margins = np.full(truth.shape, np.nan)
        training_set = features, targets[present], folds[present], weights[present]
        classifier, margins[present] = _best(candidate.classifiers, *training_set)
        for column, scorer in enumerate(classifier.fit(features, targets[present], weights[present])):
            if scorer is None:
                continue
            held_out = not lone[column] and {0, 1} <= set(targets[~np.isnan(margins[:, column]), column])
            if not held_out:
                margins[present, column] = scorer.margins(features)
            voter = CalibratedClassifier(candidate.views, candidate.medium, scorer)
            found[column][name] = _Fitted(voter, margins[:, column], targets[:, column], held_out)
    trust = weights * np.where(roles == "labelled", 1, PRESUMED_LABEL_WEIGHT)
    return {concepts[i]: _collect(own, truth[:, i], trust, roles) for i, own in enumerate(found) if own}


def _best(
    classifiers: Sequence[Classifier], features: Array, truth: Array, folds: Array, weights: Array
) -> tuple[Classifier, Array]:
    """The classifier with the highest out-of-fold average precision, and its out-of-fold margins."""

    def precision(margins: Array) -> float:
        return np.nansum([average_precision(*columns, weights) for columns in zip(margins.T, truth.T, strict=True)])

    tried = [(one, out_of_fold_margins(one, features, truth, folds, weights)) for one in classifiers]
    return max(tried, key=lambda pair: precision(pair[1]))


def _collect(found: Mapping[str, _Fitted], truth: Array, weights: Array, roles: Array) -> OutOfFoldScores:
    # Beside out-of-fold margins, those of training would look far too good.
    kept = {name: one for name, one in found.items() if one.held_out}
    held_out, kept = bool(kept), kept or dict(found)
    voters = {name: one.voter for name, one in kept.items()}
    margins = np.column_stack([one.margins for one in kept.values()])
    truths = np.column_stack([one.truth for one in kept.values()])
    return OutOfFoldScores(voters, margins, truths, truth, weights, roles, held_out)


def _folds(examples: Examples, truth: Array) -> Array:
    """The labels' own folds if every labelled row has one, and otherwise folds that spread each concept's groups."""
    folds = assign_folds(truth, examples.groups)
    labelled = examples.roles == "labelled"
    names = np.array([bag.row.fold for bag in examples.bags])[examples.bag_indices]
    given = sorted(set(names[labelled]))
    if "" in given or len(given) < 2:
        return folds
    by_group = dict(zip(examples.groups[labelled], np.searchsorted(given, names[labelled]), strict=True))
    return np.array(
        [by_group.get(group, fold % len(given)) for group, fold in zip(examples.groups, folds, strict=True)]
    )
