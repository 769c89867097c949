"""A concept's decision threshold."""

import numpy as np

from streamer.arrays import Array
from streamer.training.calibration import precision_recall
from streamer.training.fusion import OutOfFoldScores

# With this many positives, the threshold is half way from 0.5 to the best one on out-of-fold examples.
SHRINKAGE = 10
LOWEST, HIGHEST = 0.3, 0.95
NO_NEGATIVES_THRESHOLD = 0.7
BACKGROUND_REJECTED = 0.99


def choose_threshold(scores: Array, validation: OutOfFoldScores, *, no_negatives: bool) -> float:
    """The threshold with the best F1 on the out-of-fold `scores`, shrunk toward one half where the examples are few.

    `no_negatives` is for labels that do not show the user's video when nothing happens. That is likelier to give
    false positives than the background is, so the threshold rises as far as the median positive allows,
    and above nearly all of the background.
    """
    levels, precision, recall = precision_recall(scores, validation.truth, validation.weights)
    if not len(levels):
        return 0.5
    best = int(np.argmax(precision * recall / (precision + recall).clip(1e-9)))
    level = np.clip(0.5, levels[min(best + 1, len(levels) - 1)], levels[best])  # all between them do equally well
    positives = validation.weights[validation.truth == 1].sum()
    threshold = 0.5 + (level - 0.5) * positives / (positives + SHRINKAGE)
    if no_negatives:
        threshold = max(threshold, 0.5, min(NO_NEGATIVES_THRESHOLD, np.nanmedian(scores[validation.truth == 1])))
        if len(background := scores[(validation.roles == "background") & (validation.truth == 0) & ~np.isnan(scores)]):
            threshold = max(threshold, np.quantile(background, BACKGROUND_REJECTED))
    return round(float(np.clip(threshold, LOWEST, HIGHEST)), 2)
