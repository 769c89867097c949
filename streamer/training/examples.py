"""The training examples: windows sampled from the labelled files, and their features."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from streamer.arrays import Array
from streamer.model.windows import WINDOW, windows
from streamer.training.codebooks import fit_encoder
from streamer.training.features import FileFeatures
from streamer.training.labels import Row
from streamer.training.spans import segments, surroundings
from streamer.views.base import View

# Windows overlap, so a few of each row say nearly all that it has to say.
WINDOW_BUDGET = 1500
MAX_WINDOWS = 200
MAX_SURROUNDINGS = 120
# A longer unlabelled stretch may show several things, so its windows are labelled one by one.
LONGEST_CLIP = 15

Role = Literal["labelled", "unlabelled", "pseudo_labelled", "surroundings", "background"]


@dataclass(frozen=True)
class Bag:
    """Windows that share their labels, as in multiple-instance learning: usually those of one row."""

    row: Row
    role: Role
    """The `surroundings` of spans and the `background` are presumed negatives."""
    windows: Sequence[Mapping[str, Sequence[Array | None]]] = ()
    """For each window and view, the descriptors of its seconds."""
    weight: float = 1.0


@dataclass(frozen=True)
class Examples:
    """Windows as features. A view that a window lacks is a row of NaN."""

    bags: Sequence[Bag]
    bag_indices: Array
    """The index of each window's bag."""
    features: Mapping[str, Array]

    @property
    def weights(self) -> Array:
        """A bag's weight is shared among its windows."""
        sizes = np.bincount(self.bag_indices, minlength=len(self.bags))
        return (np.array([bag.weight for bag in self.bags]) / sizes.clip(1))[self.bag_indices]

    @property
    def groups(self) -> Array:
        return np.unique([bag.row.group for bag in self.bags], return_inverse=True)[1][self.bag_indices]

    @property
    def roles(self) -> Array:
        return np.array([bag.role for bag in self.bags])[self.bag_indices]

    def truth(self, concepts: Sequence[str], sense: str | None = None) -> Array:
        """(windows, concepts): 1, 0 or NaN."""
        known = [[bag.row.truth(concept, sense) for concept in concepts] for bag in self.bags]
        return np.array(known, float)[self.bag_indices]

    def pooled(self, view: str) -> Array:
        """Each bag's mean features."""
        features = self.features[view]
        present = ~np.isnan(features[:, 0])
        sums = np.zeros((len(self.bags), features.shape[1]), np.float32)
        np.add.at(sums, self.bag_indices[present], features[present])
        counts = np.bincount(self.bag_indices[present], minlength=len(sums)).astype(np.float32)
        return sums / np.where(counts, counts, np.nan)[:, None]

    def only(self, kept: Array) -> "Examples":
        """Some of the windows, and the bags that those belong to."""
        numbers, bag_indices = np.unique(self.bag_indices[kept], return_inverse=True)
        features = {view: rows[kept] for view, rows in self.features.items()}
        return Examples([self.bags[number] for number in numbers], bag_indices, features)

    def __add__(self, other: "Examples") -> "Examples":
        """Both sets of windows, with this one's views."""
        features = {
            view: np.vstack([rows, other.features.get(view, _missing(len(other.bag_indices), rows.shape[1]))])
            for view, rows in self.features.items()
        }
        bag_indices = np.concatenate([self.bag_indices, other.bag_indices + len(self.bags)])
        return Examples([*self.bags, *other.bags], bag_indices, features)


def windows_per_row(rows: int) -> int:
    return max(1, min(MAX_WINDOWS, round(WINDOW_BUDGET / max(rows, 1))))


def bags_of(rows: Sequence[Row], described: FileFeatures, most: int, most_unlabelled: int = 1) -> Iterator[Bag]:
    """Cut one file into bags, with `most` windows for a row. Its test rows give none, and neither does their time."""
    count = len(described.ends)
    standing_for = {second: covered for covered, seconds in windows(count) for second in seconds}

    @functools.cache
    def kept(view: str, second: int) -> Array | None:
        descriptors = described.descriptors[view][second]
        return None if descriptors is None else descriptors.copy()  # or it would keep those of the whole file alive

    def sample(seconds: Sequence[int], limit: int) -> list[dict[str, Sequence[Array | None]]]:
        found = list(dict.fromkeys(standing_for[second] for second in seconds))
        taken = min(limit, len(found))
        chosen = [found[int((place + 0.5) * len(found) / taken)] for place in range(taken)]
        return [{view: [kept(view, second) for second in one] for view in described.descriptors} for one in chosen]

    for row, seconds in segments(rows, count):
        if row.split == "test":
            continue
        if row.labelled:
            yield Bag(row, "labelled", sample(seconds, most), weight=max(1.0, len(seconds) / 10) ** 0.5)
        elif len(seconds) <= LONGEST_CLIP:
            yield Bag(row, "unlabelled", sample(seconds, most_unlabelled))
        else:
            yield from (Bag(row, "unlabelled", [window]) for window in sample(seconds, most_unlabelled))
    nothing = Row(rows[0].path, complete=True, group=rows[0].group)
    for window in sample(surroundings(rows, count), min(most * len(rows), MAX_SURROUNDINGS)):
        yield Bag(nothing, "surroundings", [window], 1 / WINDOW)


def fit_views(views: Mapping[str, View], bags: Sequence[Bag]) -> dict[str, View]:
    """The views that some bag has, with their encoders fitted to the bags."""
    fitted = {}
    for name, view in views.items():
        seconds = ([one for one in window[name] if one is not None] for bag in bags for window in bag.windows)
        documents = [np.concatenate(found) for found in seconds if found]
        if any(map(len, documents)):
            fitted[name] = replace(view, encoder=fit_encoder(view.encoder, documents))
    return fitted


def encode(views: Mapping[str, View], bags: Sequence[Bag]) -> Examples:
    """The bags' features in those views that give any."""
    bag_indices = np.array([number for number, bag in enumerate(bags) for _ in bag.windows], int)
    features = {}
    for name, view in views.items():
        vectors = [vector for bag in bags for vector in _vectors(view, name, bag)]
        if size := max((len(vector) for vector in vectors if vector is not None), default=0):
            features[name] = np.vstack([_missing(1, size) if vector is None else vector for vector in vectors])
    return Examples([replace(bag, windows=()) for bag in bags], bag_indices, features)


def _vectors(view: View, name: str, bag: Bag) -> list[Array | None]:
    seconds = {id(one): one for window in bag.windows for one in window[name] if one is not None}
    slices = {key: view.encoder.slice(one) for key, one in seconds.items()}
    return [view.encoder.window(slices.get(id(one)) for one in window[name]) for window in bag.windows]


def _missing(count: int, size: int) -> Array:
    return np.full((count, size), np.nan, np.float32)
