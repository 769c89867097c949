"""The Gaussian supervector: how far a window's descriptors pull the means of a background mixture."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError
from streamer.views.base import Encoder

# As a share of the whole mixture's variance. A component that was fitted to silence would otherwise have none.
VARIANCE_FLOOR = 0.01


@dataclass(frozen=True, kw_only=True)
class Supervector(Encoder, kind="supervector"):
    """MAP-adapted means less the background's, scaled so that distances approximate the KL divergence.

    Training fills in the mixture, whose covariances are diagonal.
    """

    size: int
    relevance: float = 16.0
    """How many descriptors it takes to move a mean half way to theirs."""
    weights: Array | None = None
    """(components,)"""
    means: Array | None = None
    """(components, columns)"""
    variances: Array | None = None
    """(components, columns)"""

    def slice(self, descriptors: Array) -> Array:
        """For each component, the sum of its share of the descriptors, and then of the shares."""
        weights, means, variances = self._mixture
        factors, offsets = self._log_density
        points = descriptors.astype(np.float64)
        shares = np.hstack([points, points * points]) @ factors + offsets
        shares = np.exp((shares - shares.max(axis=1, keepdims=True)).clip(-50))  # subnormal numbers are slow
        shares /= shares.sum(axis=1, keepdims=True)
        counts = shares.sum(axis=0)[:, None]
        pulls = (shares.T @ points - counts * means) * np.sqrt(weights[:, None] / variances)
        return np.hstack([pulls, counts], dtype=np.float32).ravel()

    def vector(self, total: Array) -> Array | None:
        sums = total.reshape(len(self._mixture[0]), -1)
        pulls, counts = sums[:, :-1], sums[:, -1:]
        return (pulls / (counts + self.relevance)).ravel() if counts.any() else None

    @cached_property
    def _mixture(self) -> tuple[Array, Array, Array]:
        if self.weights is None or self.means is None or self.variances is None:
            raise ModelError("the supervector's mixture has not been trained")
        weights, means = self.weights.astype(np.float64), self.means.astype(np.float64)
        overall = weights @ (self.variances + np.square(means - weights @ means))
        return weights, means, np.maximum(self.variances, VARIANCE_FLOOR * overall + 1e-6)

    @cached_property
    def _log_density(self) -> tuple[Array, Array]:
        """Each component's weighted log density, up to a constant, as a linear function of x and its square."""
        weights, means, variances = self._mixture
        offsets = np.log(weights + 1e-30) - (np.log(variances) + means * means / variances).sum(axis=1) / 2
        return np.vstack([(means / variances).T, (-0.5 / variances).T]), offsets
