"""Data association: which detection continues which track."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from streamer.arrays import Array
from streamer.networks.boxes import areas, intersections, overlaps
from streamer.objects.track import FAINT, SURE, Track, at_border

# Standard deviations: of the centre in box sizes, at once and for each second unseen, and of the size's logarithm.
PLACE, DRIFT, SIZE = 0.15, 0.25, 0.3
# The Bhattacharyya distance that costs as much as being e times less likely.
COLOUR = 0.025
COASTING, STOPPING = 1.0, 2.5
DOUBT, UNCONFIRMED = 3.0, 1.5
GATE = 9.0
SAME_BOX = 0.5  # intersection over union
# The share of a box inside others from which it starts no track, and from which it is no detection.
PART, WITHIN = 0.7, 0.8


def without_parts(boxes: Array, by_family: Array) -> Array:
    """Zero the scores of boxes that lie within surer ones of their family, as a lorry's cab or a person's legs do."""
    scores, families, by_family = by_family.max(axis=1), by_family.argmax(axis=1), by_family.copy()
    kept = np.zeros(len(boxes), bool)
    for index in np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= FAINT)]:
        kept[index] = share_inside(boxes[[index]], boxes[kept & (families == families[index])])[0] < WITHIN
        by_family[index] *= kept[index]
    return by_family


def share_inside(these: Array, those: Array) -> Array:
    """For each of these boxes, the share of it that lies in those."""
    return np.asarray(intersections(these, those).sum(axis=1) / areas(these))


def match(
    tracks: Sequence[Track], time: float, boxes: Array, by_family: Array, colours: dict[int, Array]
) -> dict[Track, int]:
    """The index of each track's detection. `colours` are those of the detections that are of a wanted family."""
    pairs: dict[Track, int] = {}
    if tracks and (wanted := list(colours)):
        scores = by_family[wanted][:, [track.family for track in tracks]].T
        cost = _costs(tracks, time, boxes[wanted], np.array(list(colours.values())))
        cost += np.where(scores < FAINT, np.inf, -DOUBT * np.log(scores.clip(FAINT)))
        cost += [[0.0 if track.number else UNCONFIRMED] for track in tracks]
        pairs = {tracks[row]: wanted[column] for row, column in _assign(cost, GATE)}
    # A box in the same place is the same object, whatever its colours and class have become.
    tracks = [track for track in tracks if track not in pairs]
    if tracks and (free := [index for index in range(len(boxes)) if index not in pairs.values()]):
        scores = by_family[free][:, [track.family for track in tracks]].T
        cost = 1 - _sameness(tracks, boxes[free], scores >= SURE)
        # But not for long, or the chair that someone has got up from would keep their track.
        cost[(scores < FAINT) & [[bool(track.number and (track.misses or track.evidence < 0))] for track in tracks]] = 1
        pairs |= {tracks[row]: free[column] for row, column in _assign(cost, 1 - SAME_BOX)}
    return pairs


def _sameness(tracks: Sequence[Track], boxes: Array, sure: Array) -> Array:
    """(tracks, detections): their overlap. What is coming into the picture need only lie within its next box."""
    carried, seen = np.array([track.box for track in tracks]), np.array([track.seen.box for track in tracks])
    partial = at_border(seen) & [not (track.misses and track.moved) for track in tracks]
    within = [intersections(one, boxes) / np.minimum(areas(one)[:, None], areas(boxes)) for one in (carried, seen)]
    return np.where(partial[:, None] & sure, np.maximum(*within), overlaps(carried, boxes))


def _costs(tracks: Sequence[Track], time: float, boxes: Array, colours: Array) -> Array:
    """(tracks, detections): negative log likelihoods, from place, size and colour.

    Optical flow follows turns but sticks to whatever hides the object, so coasting and stopping are tried too.
    """
    unseen = np.array([time - track.seen.time for track in tracks])[:, None]
    speeds = np.array([np.abs(track.velocity / (track.box[2:] - track.box[:2])).max() for track in tracks])[:, None]
    spread = PLACE + DRIFT * np.minimum(unseen, 3) * np.clip(speeds, 0.5, 2)
    carried = _misfit(np.array([track.box for track in tracks]), boxes, spread)
    coasted = _misfit(np.array([track.coasted(time) for track in tracks]), boxes, spread)
    stopped = _misfit(np.array([track.seen.box for track in tracks]), boxes, spread)
    place = np.min([carried, coasted + COASTING, stopped + STOPPING], axis=0)
    unlike = 1 - np.array([track.colours for track in tracks]) @ colours.T
    return np.asarray(place + np.log(spread / PLACE) + unlike / COLOUR)


def _assign(cost: Array, gate: float) -> list[tuple[int, int]]:
    """The cheapest pairs of row and column. Leaving a row and a column unpaired costs `gate`."""
    rows, columns = linear_sum_assignment(np.minimum(cost, gate))
    return [(row, column) for row, column in zip(rows, columns, strict=True) if cost[row, column] < gate]


def _misfit(expected: Array, found: Array, spread: Array) -> Array:
    inside = expected.clip(0, 1)
    expected = np.where((inside[:, 2:] > inside[:, :2]).all(axis=1, keepdims=True), inside, expected)[:, None]
    sizes, found_sizes = expected[..., 2:] - expected[..., :2], found[:, 2:] - found[:, :2]
    offset = (expected[..., :2] + expected[..., 2:] - found[:, :2] - found[:, 2:]) / (sizes + found_sizes)
    growth = np.log(found_sizes / sizes) / SIZE
    return np.asarray((np.square(offset / spread[..., None]) + np.square(growth)).sum(axis=2) / 2)
