"""The summary that a concept keeps of its examples, so that later corrections can be checked against them."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from streamer.model.concept import SENSES, Concept
from streamer.model.memory import Memory, Span, Summary
from streamer.training.examples import Examples
from streamer.training.labels import Row
from streamer.views.base import View
from streamer.views.patches import packed, sketch

# For each sense, of the positives and of the negatives.
MAX_SPANS, MAX_WINDOWS = 40, 120

Item = TypeVar("Item")


def span_of(row: Row, present: bool) -> Span:
    return Span(row.path.name, row.start, row.end, present)


def evenly(items: Sequence[Item], most: int) -> list[Item]:
    taken = min(most, len(items))
    return [items[int((place + 0.5) * len(items) / taken)] for place in range(taken)]


def memories_of(name: str, concept: Concept, views: Mapping[str, View], examples: Examples) -> dict[str, Memory]:
    """For each sense, some labelled windows as its weightiest view sees them."""
    by_weight = sorted(concept.voters.values(), key=lambda voter: (voter.medium == "picture", voter.weight))
    memories, labelled = {}, examples.roles == "labelled"
    for sense, view in {SENSES[voter.medium]: voter.views[0] for voter in by_weight}.items():
        features, truth = examples.features[view], examples.truth([name], sense)[:, 0]
        windows = []
        for present in (True, False):
            known = labelled & (truth == present) & ~np.isnan(features[:, 0])
            bags = evenly(np.unique(examples.bag_indices[known]).tolist(), MAX_SPANS)
            for bag in bags:
                own = evenly(np.flatnonzero(known & (examples.bag_indices == bag)).tolist(), MAX_WINDOWS // len(bags))
                windows += [(span_of(examples.bags[bag].row, present), key) for key in packed(sketch(features[own]))]
        memories[sense] = Memory(views[view], Summary.of(windows))
    return memories
