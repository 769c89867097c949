"""Trained classifiers, reduced to the arrays that scoring needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region
from streamer.serialization import Serializable


class Scorer(Serializable):
    def margins(self, features: Array) -> Array:
        """One uncalibrated score for each row of `features`; higher means present."""
        raise NotImplementedError

    def region(self, descriptors: Array, threshold: float) -> Region | None:
        """Where the concept is in one second, if that second's descriptors tell."""
        return None


@dataclass(frozen=True)
class Linear(Scorer, kind="linear"):
    weights: Array
    bias: float

    def margins(self, features: Array) -> Array:
        return features @ self.weights + self.bias


@dataclass(frozen=True)
class Intersection(Scorer, kind="intersection"):
    """An SVM with the histogram intersection kernel, at a cost that does not depend on its support vectors.

    The kernel is a sum over columns, so the margin is a sum of one piecewise linear function per column
    (Maji, Berg and Malik). Each is tabulated at top * (k / steps)^2: most closely near 0, where histograms are dense.
    """

    floors: Array
    """(columns,): where each function starts; 0 for a histogram."""
    tops: Array
    """(columns,): how far above its floor each function turns flat."""
    table: Array
    """(columns, steps + 1)"""
    bias: float

    def margins(self, features: Array) -> Array:
        steps = self.table.shape[1] - 1
        squared = ((features - self.floors) / self.tops).clip(0, 1) * steps**2
        knots = np.minimum(np.floor(np.sqrt(squared)), steps - 1)
        beyond = (squared - knots**2) / (2 * knots + 1)
        places = knots.astype(np.intp) + np.arange(len(self.table)) * (steps + 1)
        below, above = self.table.take(places), self.table.take(places + 1)
        return (below + beyond * (above - below)).sum(axis=1) + self.bias


@dataclass(frozen=True)
class Rbf(Scorer, kind="rbf"):
    """A weighted sum of exp(-|x * scale - support|^2)."""

    scale: Array
    """(columns,): the square root of gamma, over the column's unit."""
    supports: Array
    weights: Array
    bias: float

    def margins(self, features: Array) -> Array:
        return self.similarities(features) @ self.weights + self.bias

    def similarities(self, features: Array) -> Array:
        """The kernel between each row of `features` and each support."""
        points = features * self.scale
        distances = np.square(points).sum(axis=1)[:, None] - 2 * points @ self.supports.T + self._squared_lengths
        return np.exp(-distances.clip(0, 50))

    @cached_property
    def _squared_lengths(self) -> Array:
        return np.square(self.supports).sum(axis=1)


@dataclass(frozen=True)
class Corrected(Scorer, kind="corrected"):
    """A classifier plus a residual: how earlier releases saved a correction."""

    original: Scorer
    correction: Scorer

    def margins(self, features: Array) -> Array:
        return self.original.margins(features) + self.correction.margins(features)


@dataclass(frozen=True)
class Quadratic(Scorer, kind="quadratic"):
    """A parabola in each column, summed: the log-odds of Gaussian naive Bayes."""

    centre: Array
    curves: Array
    slopes: Array
    bias: float

    def margins(self, features: Array) -> Array:
        offsets = features - self.centre
        return (offsets * offsets) @ self.curves + offsets @ self.slopes + self.bias
