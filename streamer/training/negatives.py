"""Presumed negatives: a background of photos and sounds that anyone may use, and the time around the labelled spans."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import Concept
from streamer.model.file import SHIPPED
from streamer.training.examples import Bag, Examples
from streamer.training.fusion import OutOfFoldScores
from streamer.training.labels import Row
from streamer.views.base import Mean, View
from streamer.views.text import terms_of

BACKGROUND = SHIPPED / "background.npz"
# The whole background weighs as much as this many labelled examples.
BACKGROUND_WEIGHT = 100
BACKGROUND_GROUPS = 50
# How much more often the background may look like a concept than the user's own negatives do.
CONTAMINATION_MARGIN = 0.08
# With fewer examples on either side, a concept may only seem common because it is poorly learnt.
MIN_OWN_EXAMPLES = 10
LIKELY_POSITIVE = 0.5


def background_of(view: View) -> Array | None:
    """The features of some hundreds of ordinary windows, if `view` is one of those that they were made with."""
    with np.load(BACKGROUND) as arrays:
        if not isinstance(view.encoder, Mean) or view.key not in arrays["keys"]:
            return None
        number = arrays["keys"].tolist().index(view.key)
        return arrays[f"levels{number}"] * arrays[f"steps{number}"] + arrays[f"floors{number}"]


def background_labels() -> list[set[str]]:
    """The terms for what each window of the background is known to show."""
    with np.load(BACKGROUND) as arrays:
        return [set(terms_of(labels)) for labels in arrays["labels"].tolist()]


def with_background(examples: Examples, views: Mapping[str, View], concepts: Sequence[str]) -> Examples:
    """Add the background. Its barks are no negatives for `my_dog`: a window is unsure of names like its own labels."""
    found = {name: features for name, view in views.items() if (features := background_of(view)) is not None}
    if not found:
        return examples
    shown = background_labels()
    words = {concept: terms_of(concept) for concept in concepts}
    bags = []
    for number, labels in enumerate(shown):
        unsure = frozenset(concept for concept in concepts if labels.intersection(words[concept]))
        row = Row(Path(), unsure=unsure, complete=True, group=f"background {number % BACKGROUND_GROUPS}")
        bags.append(Bag(row, "background", weight=BACKGROUND_WEIGHT / len(shown)))
    return examples + Examples(bags, np.arange(len(bags)), found)


def contaminates_background(validation: OutOfFoldScores, concept: Concept) -> bool:
    """Whether the background holds so much of a concept, as it does of people, that it is label noise."""
    scores = validation.scores(concept)
    own = (validation.roles == "labelled") & ~np.isnan(scores)
    positives, negatives = scores[own & (validation.truth == 1)], scores[own & (validation.truth == 0)]
    background = scores[(validation.roles == "background") & (validation.truth == 0)]
    examples = min(validation.weights[own & (validation.truth == side)].sum() for side in (0, 1))
    if not (validation.held_out and len(background) and examples >= MIN_OWN_EXAMPLES):
        return False
    usual = np.median(positives)
    return bool(np.mean(background >= usual) > np.mean(negatives >= usual) + CONTAMINATION_MARGIN)


def without_background(examples: Examples, concepts: Collection[str]) -> Examples:
    """`examples` in which the background says nothing of `concepts`."""
    bags = [
        replace(bag, row=replace(bag.row, unsure=frozenset(concepts))) if bag.role == "background" else bag
        for bag in examples.bags
    ]
    return replace(examples, bags=bags)


def without_likely_positives(examples: Examples, concepts: Sequence[str]) -> Examples:
    """Leave out the surroundings that resemble a span of the same file: users seldom mark every occurrence."""
    truth, around = examples.truth(concepts), examples.roles == "surroundings"
    files = np.unique([str(bag.row.path) for bag in examples.bags], return_inverse=True)[1][examples.bag_indices]
    alike = np.zeros(len(around), bool)
    for file in np.unique(files[around]):
        for features in examples.features.values():
            own = np.flatnonzero((files == file) & ~np.isnan(features[:, 0]))
            others = own[around[own]]
            for column in truth[own].T if len(others) else ():
                if (column == 1).any():
                    centre = features[others].mean(axis=0)
                    toward = features[own[column == 1]].mean(axis=0) - centre
                    alike[others] |= (features[others] - centre) @ toward > LIKELY_POSITIVE * (toward @ toward)
    return examples.only(~alike)
