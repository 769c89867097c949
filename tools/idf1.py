"""IDF1 (Ristani and others, 2016) of tracks given as MOTChallenge rows: frame, track, left, top, width, height."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from streamer.networks.boxes import overlaps

MATCH = 0.5


def idf1(truth: np.ndarray, found: np.ndarray) -> float:
    """A 0 in the truth's seventh column marks a box that counts neither way, nor does the one found on it."""
    true_ids, ids = (np.unique(rows[:, 1], return_inverse=True)[1] for rows in (truth, found))
    together = np.zeros((true_ids.max() + 1, ids.max(initial=0) + 1))
    counts, said = truth[:, 6] != 0, len(found)
    for frame in np.unique(found[:, 0]):
        real, ours = np.flatnonzero(truth[:, 0] == frame), np.flatnonzero(found[:, 0] == frame)
        overlap = overlaps(_corners(truth[real]), _corners(found[ours]))
        overlap[overlap < MATCH] = 0
        rows, columns = linear_sum_assignment(overlap, maximize=True)
        excused = columns[(overlap[rows, columns] > 0) & ~counts[real[rows]]]
        overlap[:, excused] = overlap[~counts[real]] = 0
        said -= len(excused)
        together[np.ix_(true_ids[real], ids[ours])] += overlap > 0
    return float(2 * together[linear_sum_assignment(together, maximize=True)].sum() / (counts.sum() + said))


def _corners(rows: np.ndarray) -> np.ndarray:
    return np.c_[rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]
