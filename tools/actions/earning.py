"""Which classes ship, and at what thresholds: by cross-validation over the training videos, frames and photos."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from streamer.arrays import Array
from streamer.model.model import Model
from streamer.training.features import FileFeatures, extract_features
from streamer.training.folds import assign_folds
from streamer.training.labels import Row, concepts_of
from streamer.training.replay import replay, views_to_replay
from tools.actions.examples import MOVES
from tools.data import DATA

log = logging.getLogger(__name__)

FOLDS = 3
ACTION_SETS = "ucf10", "weizmann"
# A caption on basketball or make-up does not mean that a dunk or a brush is in the frame. So a web frame counts as
# false unless its clip is one of these, which do show the action (model-labelled).
SHOWING = {
    "applying_makeup": ("video7571", "video8012", "video9818", "video9822"),
    "cutting_in_kitchen": ("video9684",),
}
TAIL = 10
# The clips play for about two hours, and three frames show about a third of one. The aim is a false event in ten hours.
RARITY = 15
LEAST_FOR_MOVES, LEAST_FOR_ACTIVITIES = 0.5, 0.7
LEAST_RECALL = 0.2


def out_of_fold_peaks(rows: Sequence[Row], names: Sequence[str], fit: Callable[[Sequence[Row]], Model]) -> Array:
    """(rows, names, 2): each file's highest score from a model that has not seen it, with its sound and without."""
    present = np.array([[name in row.present for name in concepts_of(rows)] for row in rows], float)
    folds = assign_folds(present, np.array([row.group for row in rows]), FOLDS)
    peaks = np.empty((len(rows), len(names), 2))
    for fold in range(FOLDS):
        model = fit([row for row, own in zip(rows, folds, strict=True) if own != fold])
        model = replace(model, concepts={name: model.concepts[name] for name in names})
        held, views = np.flatnonzero(folds == fold), views_to_replay(model)
        for number, described in zip(held, extract_features([rows[n].path for n in held], views), strict=True):
            silence = {key: [None] * len(described.ends) for key, view in views.items() if view.medium == "sound"}
            silent = replace(described, descriptors={**described.descriptors, **silence})
            peaks[number] = np.column_stack([_peaks(model, described), _peaks(model, silent)])
    return peaks


def _peaks(model: Model, described: FileFeatures) -> list[float]:
    scores = [window.scores for window, _ in replay(model, described)]
    return [max((one[name].probability for one in scores if name in one), default=0.0) for name in model.concepts]


def earned_thresholds(rows: Sequence[Row], names: Sequence[str], peaks: Array) -> dict[str, float]:
    """A threshold that ordinary footage hardly ever passes, for each class that still finds enough of its clips."""
    staged = np.array([any(row.path.is_relative_to((DATA / name).resolve()) for name in ACTION_SETS) for row in rows])
    filmed = np.array([row.path.suffix == ".mp4" for row in rows])
    groups = np.unique([row.group for row in rows], return_inverse=True)[1]
    thresholds = {}
    for name, scores in zip(names, peaks.transpose(1, 0, 2), strict=True):
        truth = np.array([row.truth(name) for row in rows], float)
        showing = np.array([row.path.name.startswith(SHOWING.get(name, ())) for row in rows])
        false = ~staged & np.where(filmed, truth == 0, (truth != 1) & ~showing)
        by_group = np.zeros(groups.max() + 1)
        np.maximum.at(by_group, groups[false], scores[false].max(axis=1))
        least = LEAST_FOR_MOVES if name in MOVES.values() else LEAST_FOR_ACTIVITIES
        threshold = max(least, round(_beyond(by_group), 3))
        recall = np.mean(scores[(truth == 1) & filmed, 0] >= threshold)
        log.info("%s finds %.0f%% of its clips at %.3f", name, 100 * recall, threshold)
        if recall >= LEAST_RECALL:
            thresholds[name] = threshold
    return thresholds


def _beyond(scores: Array) -> float:
    """The score that is passed once in RARITY times as many: an exponential tail, fitted to the highest log-odds."""
    start, *tail = logit(np.sort(scores)[-TAIL - 1 :].clip(1e-9, 1 - 1e-9))
    return float(expit(max(start + (np.mean(tail) - start) * np.log(TAIL * RARITY), tail[-1])))
