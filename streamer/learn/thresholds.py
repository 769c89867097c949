"""Where a concept's threshold goes."""

import numpy as np

from streamer.learn.calibration import precision_recall
from streamer.learn.fusion import Trial
from streamer.parts import Array

# With this many positives, the threshold is half way from 0.5 to the best one on held-out examples.
SHRINKAGE = 10
LOWEST, HIGHEST = 0.3, 0.95
WARY = 0.7
BACKGROUND_REJECTED = 0.99


def choose_threshold(scores: Array, trial: Trial, *, wary: bool) -> float:
    """The threshold with the best F1 on the held-out `scores`, drawn toward one half where the examples are few.

    `wary` is for labels that do not show what the user's video looks like when nothing happens. That is likelier to
    resemble a concept than the background is, so the threshold rises as far as the usual example allows,
    and above nearly all of the background.
    """
    levels, precision, recall = precision_recall(scores, trial.truth, trial.weights)
    if not len(levels):
        return 0.5
    best = int(np.argmax(precision * recall / (precision + recall).clip(1e-9)))
    level = np.clip(0.5, levels[min(best + 1, len(levels) - 1)], levels[best])  # all between them do equally well
    positives = trial.weights[trial.truth == 1].sum()
    threshold = 0.5 + (level - 0.5) * positives / (positives + SHRINKAGE)
    if wary:
        threshold = max(threshold, 0.5, min(WARY, np.nanmedian(scores[trial.truth == 1])))
        if len(background := scores[(trial.roles == "background") & (trial.truth == 0) & ~np.isnan(scores)]):
            threshold = max(threshold, np.quantile(background, BACKGROUND_REJECTED))
    return round(float(np.clip(threshold, LOWEST, HIGHEST)), 2)
