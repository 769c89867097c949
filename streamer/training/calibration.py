"""Calibration of margins (Platt scaling), and precision-recall metrics that skip unknown labels."""

import numpy as np
from scipy.optimize import minimize

from streamer.arrays import Array
from streamer.model.concept import sigmoid


def fit_logistic(
    margins: Array, truth: Array, weights: Array | None = None, *, prior: Array | None = None, l2: float = 0.01
) -> Array:
    """Logistic regression on (examples, views) margins: a slope for each view, never negative, and the intercept.

    Examples with a NaN are left out. `l2` is the strength of an L2 penalty on the distance from `prior`.
    """
    known = ~np.isnan(margins).any(axis=1) & ~np.isnan(truth)
    points, present = np.column_stack([margins[known], np.ones(known.sum())]), truth[known]
    weights = np.ones(len(points)) if weights is None else weights[known]
    prior = np.append(np.ones(margins.shape[1]) / margins.shape[1], 0) if prior is None else prior

    def loss(terms: Array) -> tuple[float, Array]:
        logits, drift = points @ terms, terms - prior
        value = weights @ (np.logaddexp(0, logits) - present * logits) + l2 * drift @ drift / 2
        return value, (weights * (sigmoid(logits) - present)) @ points + l2 * drift

    bounds = [(0, None)] * margins.shape[1] + [(None, None)]
    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x)


def calibrate(margins: Array, truth: Array, weights: Array | None = None) -> tuple[float, float]:
    """The slope and intercept that turn one concept's out-of-fold margins into log-odds (Platt scaling)."""
    weights = np.ones(len(truth)) if weights is None else weights
    slope, intercept = fit_logistic(margins[:, None], smooth_labels(truth, weights), weights)
    return float(slope), float(intercept)


def smooth_labels(truth: Array, weights: Array, smoothing: float = 1.0) -> Array:
    """Platt's label smoothing, which keeps a few well separated examples from claiming certainty."""
    positives, negatives = weights[truth == 1].sum(), weights[truth == 0].sum()
    return truth * (1 - smoothing / (positives + 2)) + (1 - truth) * smoothing / (negatives + 2)


def average_precision(scores: Array, truth: Array, weights: Array | None = None) -> float:
    """The area under the precision-recall steps, over examples that are known and scored; NaN if none is present."""
    _, precision, recall = precision_recall(scores, truth, weights)
    return float(np.diff(recall, prepend=0) @ precision) if len(recall) else np.nan


def precision_recall(scores: Array, truth: Array, weights: Array | None = None) -> tuple[Array, Array, Array]:
    """Each distinct score, from the highest, with the precision and recall of that threshold.

    Coordinate ascent calls this hundreds of times a concept, and scikit-learn's checks cost ten times the work.
    """
    known = np.flatnonzero(~np.isnan(scores) & ~np.isnan(truth))
    if not truth[known].any():
        return np.empty(0), np.empty(0), np.empty(0)
    order = known[np.argsort(-scores[known])]
    weights = np.ones(len(order)) if weights is None else weights[order]
    last = np.append(np.diff(scores[order]) != 0, True)
    found, passed = np.cumsum(weights * truth[order])[last], np.cumsum(weights)[last]
    return scores[order][last], found / passed, found / found[-1]
