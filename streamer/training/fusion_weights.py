"""Late fusion weights: by coordinate ascent on average precision, or by stacking."""

import numpy as np
from scipy.optimize import nnls

from streamer.arrays import Array
from streamer.training.calibration import average_precision

SHARES = np.linspace(0, 1, 11)
MAX_PASSES = 5
NO_VOTE = -1e3


def coordinate_ascent(logits: Array, truth: Array, weights: Array | None = None) -> Array:
    """A weight for each column of out-of-fold (examples, views) log-odds, NaN where a view is missing. They sum to 1.

    From equal weights, each view in turn takes the share that is best while the others keep their proportions.
    """
    views = logits.shape[1]
    best = np.full(views, 1 / views)
    best_ap = average_precision(weighted_mean(logits, best, NO_VOTE), truth, weights)
    for _ in range(MAX_PASSES if views > 1 else 0):
        before = best_ap
        for view, own in enumerate(np.eye(views)):
            others = (best if best[view] < 1 else 1) * (1 - own)
            for share in sorted(SHARES, key=lambda share: abs(share - best[view])):  # a tie keeps the smaller step
                candidate = share * own + (1 - share) * others / others.sum()
                if (
                    found := average_precision(weighted_mean(logits, candidate, NO_VOTE), truth, weights)
                ) > best_ap + 1e-9:
                    best, best_ap = candidate, found
        if not best_ap > before:
            break
    return best


def stacking_weights(votes: Array, truth: Array, weights: Array, *, prior: Array, l2: float) -> Array:
    """Like `coordinate_ascent`, by non-negative least squares with an L2 penalty on the distance from `prior`.

    It still tells a strong view from a weak one when a few examples give both a perfect average precision.
    """
    mean = weighted_mean(votes, prior)
    known = ~np.isnan(mean) & ~np.isnan(truth)
    filled = np.where(np.isnan(votes), mean[:, None], votes)  # a missing view says what the others say
    table, weights = np.column_stack([filled, truth])[known], weights[known]
    table = (table - weights @ table / (weights.sum() or 1)) * np.sqrt(weights)[:, None]
    votes, truth = table[:, :-1], table[:, -1]
    gain = abs(truth @ votes @ prior) / (np.square(votes @ prior).sum() or 1)
    pull = l2**0.5
    shares, _ = nnls(np.vstack([gain * votes, pull * np.eye(len(prior))]), np.append(truth, pull * prior))
    return shares / shares.sum() if shares.any() else prior


def weighted_mean(votes: Array, shares: Array, otherwise: float = np.nan) -> Array:
    """The mean along the last axis, over the views that are there and have a share."""
    totals = ~np.isnan(votes) @ shares
    return np.where(totals > 0, np.nan_to_num(votes) @ shares / totals.clip(1e-12), otherwise)
