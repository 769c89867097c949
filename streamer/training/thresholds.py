"""A concept's decision threshold."""

import numpy as np
from scipy.special import expit, logit

from streamer.arrays import Array
from streamer.training.calibration import precision_recall
from streamer.training.fusion import OutOfFoldScores

# With this many positives, the threshold is half way from 0.5 to the best one on out-of-fold examples.
SHRINKAGE = 10
LOWEST, HIGHEST = 0.3, 0.95
NO_NEGATIVES_THRESHOLD = 0.7
BACKGROUND_REJECTED = 0.99
# The background is easier to reject than real footage is, by about this much in log-odds.
BACKGROUND_EASE = 2.0
# With this many labelled negatives, half of that is left.
OWN_NEGATIVES = 20
POSITIVES_LOST = 0.1
# A classifier of a few positives gains about this many log-odds, over their number, from the one that was held out.
HELD_OUT_LOSS = 2.0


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
    threshold = _for_real_footage(threshold, scores, validation, no_negatives)
    return round(float(np.clip(threshold, LOWEST, HIGHEST)), 2)


def _for_real_footage(threshold: float, scores: Array, validation: OutOfFoldScores, no_negatives: bool) -> float:
    """Raise a threshold as far as it rests on the background, and as the positives allow."""
    if "background" not in validation.roles[(validation.truth == 0) & ~np.isnan(scores)]:
        return threshold
    own = validation.weights[(validation.roles != "background") & (validation.truth == 0)].sum()
    raised = logit(threshold) + BACKGROUND_EASE * OWN_NEGATIVES / (OWN_NEGATIVES + own)
    low, usual = logit(np.nanquantile(scores[validation.truth == 1], [POSITIVES_LOST, 0.5]))
    allowed = usual + HELD_OUT_LOSS / validation.weights[validation.truth == 1].sum() if no_negatives else low
    return float(max(threshold, expit(min(raised, allowed))))
