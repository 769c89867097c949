"""Fusion weights by coordinate ascent on average precision."""

import numpy as np

from streamer.learn.calibration import average_precision
from streamer.parts import Array

SHARES = np.linspace(0, 1, 11)
MAX_PASSES = 5


def ascend(logits: Array, truth: Array, weights: Array | None = None) -> Array:
    """A weight for each column of held-out (examples, views) log-odds, NaN where a view is missing. They sum to 1.

    From equal weights, each view in turn takes the share that is best while the others keep their proportions.
    """
    views = logits.shape[1]
    best = np.full(views, 1 / views)
    record = average_precision(weighted_mean(logits, best), truth, weights)
    for _ in range(MAX_PASSES if views > 1 else 0):
        before = record
        for view, own in enumerate(np.eye(views)):
            others = (best if best[view] < 1 else 1) * (1 - own)
            for share in sorted(SHARES, key=lambda share: abs(share - best[view])):  # a tie keeps the smaller step
                trial = share * own + (1 - share) * others / others.sum()
                if (found := average_precision(weighted_mean(logits, trial), truth, weights)) > record + 1e-9:
                    best, record = trial, found
        if not record > before:
            break
    return best


def weighted_mean(logits: Array, shares: Array) -> Array:
    """The mean of each row over the views that it has; very low for a row with none that has a share."""
    totals = ~np.isnan(logits) @ shares
    return np.where(totals > 0, np.nan_to_num(logits) @ shares / totals.clip(1e-12), -1e3)
