"""Binary classifiers, fitted into the scorers that a model holds.

`truth` is (examples, concepts): 1 where a concept is present, 0 where it is absent and NaN where that is not known.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from streamer.arrays import Array
from streamer.kernels import kernel
from streamer.model.scorers import Intersection, Linear, Rbf, Scorer

TABLE_STEPS = 32
# Given the numbers of some examples and which of them are positive: a weight for each one's kernel, and a bias.
Solver = Callable[[Array, Array], tuple[Array, float]]


class Classifier:
    def fit(self, features: Array, truth: Array, weights: Array | None = None) -> list[Scorer | None]:
        """A scorer for each concept, or None for one that lacks positives or negatives."""
        weights = np.ones(len(features)) if weights is None else weights
        learnable = np.flatnonzero((truth == 1).any(axis=0) & (truth == 0).any(axis=0))
        scorers = self._fit(np.asarray(features, np.float32), truth[:, learnable], weights) if len(learnable) else []
        by_column = dict(zip(learnable.tolist(), scorers, strict=True))
        return [by_column.get(column) for column in range(truth.shape[1])]

    def _fit(self, features: Array, truth: Array, weights: Array) -> list[Scorer]:
        raise NotImplementedError


@dataclass(frozen=True)
class Ridge(Classifier):
    """Least squares on targets of -1 and 1. One solve serves all the concepts that are known for the same examples."""

    penalty: float = 0.3
    """In units of the features' total variance."""

    def _fit(self, features: Array, truth: Array, weights: Array) -> list[Scorer]:
        scorers: dict[int, Scorer] = {}
        by_examples: dict[bytes, list[int]] = {}
        for column, known in enumerate(~np.isnan(truth.T)):
            by_examples.setdefault(known.tobytes(), []).append(column)
        for columns in by_examples.values():
            known = ~np.isnan(truth[:, columns[0]])
            slopes, biases = self._solve(features[known], 2 * truth[known][:, columns] - 1, weights[known])
            scorers |= {column: Linear(slopes[:, i].copy(), float(biases[i])) for i, column in enumerate(columns)}
        return [scorers[column] for column in range(truth.shape[1])]

    def _solve(self, features: Array, targets: Array, weights: Array) -> tuple[Array, Array]:
        shares = (weights / weights.sum()).astype(np.float32)
        centre, level = shares @ features, shares @ targets
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        points, residuals = (features - centre) * roots, ((targets - level) * roots).astype(np.float32)
        wide = points.shape[1] > len(points)
        gram = points @ points.T if wide else points.T @ points
        gram[np.diag_indices_from(gram)] += self.penalty * (gram.trace() / weights.sum() or 1)
        solution = solve(gram, residuals if wide else points.T @ residuals, assume_a="pos", check_finite=False)
        slopes = points.T @ solution if wide else solution
        return slopes, level - centre @ slopes


@dataclass(frozen=True)
class Logistic(Classifier):
    cost: float = 30.0
    """The inverse of the penalty, for features whose total variance is 1."""

    def _fit(self, features: Array, truth: Array, weights: Array) -> list[Scorer]:
        centre, unit = features.mean(axis=0), float(np.sqrt(features.var(axis=0).sum())) or 1.0
        points = (features - centre) / unit
        scorers: list[Scorer] = []
        for column in truth.T:
            known = ~np.isnan(column)
            fitted = LogisticRegression(C=self.cost, max_iter=1000).fit(points[known], column[known], weights[known])
            slopes = (fitted.coef_[0] / unit).astype(np.float32)
            scorers.append(Linear(slopes, float(fitted.intercept_[0] - centre @ slopes)))
        return scorers


@dataclass(frozen=True)
class NegativeBootstrap:
    """Hard negative mining: each member of an ensemble trains on the negatives that those before it score highest."""

    positives: int = 3000
    rounds: int = 10
    candidates: int = 10
    """How many negatives are scored for each one that is kept."""
    seed: int = 0

    def expand(self, solver: Solver, gram: Callable[[Array, Array], Array], truth: Array) -> tuple[Array, float]:
        """The mean of the members' kernel weights over all examples, and of their biases."""
        random = np.random.default_rng(self.seed)
        positives = random.permutation(np.flatnonzero(truth == 1))[: self.positives]
        total, bias = np.zeros(len(truth)), 0.0
        for _ in range(self.rounds):
            sample = random.permutation(np.flatnonzero(truth == 0))[: self.candidates * len(positives)]
            supports = np.flatnonzero(total)
            hardest = sample[np.argsort(-(gram(sample, supports) @ total[supports]), kind="stable")[: len(positives)]]
            chosen = np.concatenate([positives, hardest])
            member, member_bias = solver(chosen, truth[chosen])
            total[chosen] += member
            bias += member_bias
        return total / self.rounds, bias / self.rounds


@dataclass(frozen=True, kw_only=True)
class Svm(Classifier):
    cost: float
    bootstrap: NegativeBootstrap | None = None

    def _expansions(self, gram: Array, truth: Array, weights: Array) -> list[tuple[Array, float]]:
        """For each concept, the weight of each example's kernel, and the bias."""

        def solver(chosen: Array, present: Array) -> tuple[Array, float]:
            svm = SVC(C=self.cost, kernel="precomputed").fit(gram[np.ix_(chosen, chosen)], present, weights[chosen])
            expansion = np.zeros(len(chosen))
            expansion[svm.support_] = svm.dual_coef_[0]
            return expansion, float(svm.intercept_[0])

        def expand(column: Array) -> tuple[Array, float]:
            if self.bootstrap:
                return self.bootstrap.expand(solver, lambda some, others: gram[np.ix_(some, others)], column)
            known, expansion = np.flatnonzero(~np.isnan(column)), np.zeros(len(column))
            expansion[known], bias = solver(known, column[known])
            return expansion, bias

        return [expand(column) for column in truth.T]


@dataclass(frozen=True, kw_only=True)
class IntersectionSvm(Svm):
    """For histograms. A feature that can be negative is measured from its lowest value."""

    cost: float = 10.0

    def _fit(self, features: Array, truth: Array, weights: Array) -> list[Scorer]:
        floors = np.minimum(features.min(axis=0), 0)
        heights = features - floors
        unit = float(heights.sum(axis=1).mean()) or 1.0
        return [
            tabulate(heights[expansion != 0], expansion[expansion != 0] / unit, bias, floors)
            for expansion, bias in self._expansions(intersections(heights) / unit, truth, weights)
        ]


@dataclass(frozen=True, kw_only=True)
class RbfSvm(Svm):
    cost: float = 10.0
    gamma: float | None = None
    """For features scaled to 0..1, as Weka scales them. By default, one over the unscaled features' total variance."""

    def _fit(self, features: Array, truth: Array, weights: Array) -> list[Scorer]:
        if self.gamma is None:
            scale = np.full(features.shape[1], (features.var(axis=0).sum() or 1) ** -0.5, np.float32)
        else:
            spans = np.ptp(features, axis=0)
            scale = np.divide(self.gamma**0.5, spans, out=np.zeros_like(spans), where=spans > 0)
        points = features * scale
        gram = Rbf(scale, points, np.empty(0), 0.0).similarities(features)
        return [
            Rbf(scale, points[expansion != 0], expansion[expansion != 0].astype(np.float32), bias)
            for expansion, bias in self._expansions(gram, truth, weights)
        ]


def tabulate(supports: Array, weights: Array, bias: float, floors: Array) -> Intersection:
    """The fast form of bias + the sum over supports of weight * sum(min(x - floors, support))."""
    tops = supports.max(axis=0, initial=1e-12)
    knots = (np.arange(TABLE_STEPS + 1, dtype=np.float32) / TABLE_STEPS) ** 2
    weights = weights.astype(np.float32)
    table = np.column_stack([weights @ np.minimum(supports, knot * tops) for knot in knots])
    return Intersection(floors, tops, table, bias)


@kernel
def intersections(histograms: Array) -> Array:
    """The intersection kernel between each two rows."""
    count, columns = histograms.shape
    gram = np.empty((count, count), np.float32)
    for block in range(0, count, 16):  # a block of rows stays in the CPU's cache
        for i in range(block, count):
            for j in range(block, min(block + 16, i + 1)):
                total = np.float32(0)
                for column in range(columns):
                    total += min(histograms[i, column], histograms[j, column])
                gram[i, j] = gram[j, i] = total
    return gram
