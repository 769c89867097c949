"""Where a concept's threshold goes."""

import numpy as np
from scipy.special import expit, logit

from streamer.learn.calibration import precision_recall
from streamer.learn.fusion import Trial
from streamer.parts import Array

# With this many positives, the threshold is half way from 0.5 to the best one on held-out examples.
SHRINKAGE = 10
LOWEST, HIGHEST = 0.3, 0.9
# In log-odds: how far from a usual negative toward a usual positive a window must be, if no near miss was labelled.
WARINESS = 0.7


def choose_threshold(scores: Array, trial: Trial, *, wary: bool) -> float:
    """The threshold with the best F1 on the held-out `scores`, drawn toward one half where the examples are few.

    `wary` is for labels that do not show what the user's video looks like when nothing happens. That is likelier to
    resemble a concept than the background is, so a window then has to be nearly as clear as the examples are.
    """
    levels, precision, recall = precision_recall(scores, trial.truth, trial.weights)
    if not len(levels):
        return 0.5
    best = int(np.argmax(precision * recall / (precision + recall).clip(1e-9)))
    level = np.clip(0.5, levels[min(best + 1, len(levels) - 1)], levels[best])  # all between them do equally well
    positives = trial.weights[trial.truth == 1].sum()
    threshold = 0.5 + (level - 0.5) * positives / (positives + SHRINKAGE)
    if wary:
        low, high = (np.nanmedian(logit(scores[trial.truth == side].clip(1e-6, 1 - 1e-6))) for side in (0, 1))
        threshold = np.fmax(threshold, expit(low + WARINESS * (high - low)))
    return round(float(np.clip(threshold, LOWEST, HIGHEST)), 2)
