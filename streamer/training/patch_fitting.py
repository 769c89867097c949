"""Fits a PatchMatcher: which patches the marked pictures share and the others lack (multiple-instance learning)."""

import functools
from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.model.concept import CalibratedClassifier
from streamer.model.memory import Summary
from streamer.model.patch_matcher import PatchMatcher, familiarity, pooled, responses, same_scene
from streamer.training.calibration import average_precision
from streamer.views.patches import COLUMNS, cells_near, packed, unit

VIEW = "patches"
# The least familiar patches of each positive are tried as exemplars. Those near the best one's worth stay.
CANDIDATES, KEPT = 20, 0.6
MAX_EXTENT = 6
# Stricter than in scoring, since close-ups from different cameras can have one layout.
ONE_CAMERA = 0.85
# The threshold's place between the strongest negatives and the usual positive, which are this many log-odds apart.
THRESHOLD, LOG_ODDS = 0.5, 12.0
MIN_SEPARATION = 0.12
# Under this separation, a fit that looks only so many cells around the taught places is taken if clearly better.
GOOD_SEPARATION, NEARBY, CLEARLY = 0.2, 3, 1.5


class Fitted(NamedTuple):
    voter: CalibratedClassifier
    separation: float
    ap: float
    """Of each span's pictures, judged without that span if there is another of its kind."""


def fit_matcher(pictures: Summary) -> Fitted | None:
    """None unless the positives are of the negatives' camera, and differ from them in some part."""
    frames, present, spans = unit(pictures.features), pictures.present, pictures.span_indices
    positives, negatives = frames[present], frames[~present]
    if not (len(positives) and len(negatives)) or same_scene(positives, negatives, ONE_CAMERA).mean() < 0.8:
        return None
    familiar = familiarity(positives, negatives)
    familiar_negatives = _held_out_familiarity(negatives, spans[~present])
    fit = functools.partial(_fit, pictures, positives, negatives, familiar, familiar_negatives)
    anywhere = fit(COLUMNS)
    if anywhere and anywhere.separation >= GOOD_SEPARATION:
        return anywhere
    # The wall behind an open gate is like the wall behind someone who has walked off, and only its place tells.
    nearby = fit(NEARBY)
    return nearby if nearby and (not anywhere or nearby.separation > CLEARLY * anywhere.separation) else anywhere


def _fit(
    pictures: Summary, positives: Array, negatives: Array, familiar: Array, familiar_negatives: Array, distance: int
) -> Fitted | None:
    """An exemplar counts within `distance` cells of where it was taught."""
    present = pictures.present
    own = pictures.span_indices[present]
    cells = np.argsort(familiar, axis=1)[:, :CANDIDATES]
    candidates = np.take_along_axis(positives, cells[..., None], axis=1).reshape(-1, positives.shape[2])
    origins, near = np.repeat(own, CANDIDATES), cells_near(cells.ravel(), distance)

    def by_cell(some: Array, usual: Array, chosen: Array) -> Array:
        return np.where(near[:, chosen].any(axis=1), responses((some @ candidates[chosen].T).max(axis=2), usual), -1.0)

    # A passer-by is unfamiliar too, but does not recur in the other spans, or recurs among the negatives.
    found = _strongest(positives, familiar, candidates, near)
    cost = _strongest(negatives, familiar_negatives, candidates, near).max(axis=0).clip(0)
    elsewhere = (own[:, None] != origins) | (len(set(own)) == 1)
    kept = _best(np.average(found, axis=0, weights=elsewhere) - cost)
    extent = _extent(by_cell(positives, familiar, kept), own)

    held_out = np.empty(len(positives))
    for span in set(own):
        others, inside = kept & (origins != span), own == span
        held_out[inside] = pooled(
            by_cell(positives[inside], familiar[inside], others if others.any() else kept), extent
        )
    against = pooled(by_cell(negatives, familiar_negatives, kept), extent)
    floor = max(float(np.quantile(against, 0.95, method="higher")), 0.0)
    if (separation := float(np.median(held_out)) - floor) < MIN_SEPARATION:
        return None
    threshold = floor + THRESHOLD * separation

    for span in sorted(set(own)):  # one that is unlike the rest brings its own exemplars
        inside = own == span
        if np.median(pooled(by_cell(positives[inside], familiar[inside], kept), extent)) < threshold:
            worth = np.where(origins == span, found[inside].mean(axis=0) - cost, -np.inf)
            kept |= _best(worth) & (worth > threshold - floor)
    area = np.any(near[:, kept], axis=1)
    matcher = PatchMatcher(
        pictures, np.flatnonzero(~present), packed(candidates[kept]), extent, None if area.all() else area
    )
    slope = LOG_ODDS / separation
    truth = np.r_[np.ones(len(held_out)), np.zeros(len(against))]
    voter = CalibratedClassifier((VIEW,), "picture", matcher, slope, -slope * threshold)
    return Fitted(voter, separation, average_precision(np.r_[held_out, against], truth))


def _held_out_familiarity(negatives: Array, spans: Array) -> Array:
    """Each negative's familiarity from the other spans of its camera, or else from the other pictures."""
    familiar = []
    for number, frame in enumerate(negatives[:, None]):
        choices = negatives[spans != spans[number]], np.delete(negatives, number, axis=0), frame
        familiar.append(familiarity(frame, next(one for one in choices if len(one) and same_scene(frame, one)[0])))
    return np.vstack(familiar)


def _strongest(frames: Array, familiar: Array, candidates: Array, near: Array) -> Array:
    """(frames, candidates): the response of the `near` cell that answers most."""
    pairs = zip(frames, familiar, strict=True)
    each = (responses(frame @ candidates.T, usual[:, None]) for frame, usual in pairs)
    return np.array([one.max(axis=0, where=near, initial=-1.0) for one in each])


def _best(worth: Array) -> Array:
    return worth >= min(KEPT * worth.max(), worth.max())


def _extent(by_cell: Array, spans: Array) -> int:
    """Half the cells that answer in the span with the fewest: a thing put back a little aside uncovers fewer."""
    sizes = (by_cell > by_cell.max(axis=1, keepdims=True) / 2).sum(axis=1)
    return int(np.clip(min(np.median(sizes[spans == span]) for span in set(spans)) // 2, 2, MAX_EXTENT))
