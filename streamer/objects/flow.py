"""Carries boxes from one frame to the next by median flow (Kalal and others, 2010)."""

import itertools
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from streamer.arrays import Array
from streamer.objects.frames import unit, window

# Points keep to the middle of a box, where the object is and the background is not.
GRID = np.array([(x, y) for y in np.linspace(0.15, 0.7, 5) for x in np.linspace(0.3, 0.7, 3)])
WINDOW, LEVELS = (9, 9), 3
STOP = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03
ROUND_TRIP = 1.0  # pixels by which a point may miss its start when it is followed back
FEWEST_POINTS = 3
ALIKE = 0.5  # correlation


def shifts(before: Array, after: Array, boxes: Array, expected: Array, fewest: int = FEWEST_POINTS) -> Array:
    """How far each box has moved between two grey frames, as (boxes, 2) fractions. NaN where that cannot be told.

    The search starts from the `expected` shifts. Of two boxes that overlap, the lower is taken to be in front.
    """
    size = np.array(before.shape[::-1])
    points = boxes[:, None, :2] + GRID * (boxes[:, None, 2:] - boxes[:, None, :2])
    starts = (points * size).astype(np.float32)
    guess = (expected * size).astype(np.float32)[:, None]
    ends, found = _follow(before, after, starts, starts + guess)
    returns, found_back = _follow(after, before, ends, ends - guess)
    good = found & found_back & (np.abs(returns - starts).max(axis=2) < ROUND_TRIP)
    covered = ((points[:, :, None] > boxes[:, :2]) & (points[:, :, None] < boxes[:, 2:])).all(axis=3)
    good &= ~(covered & (boxes[:, 3] > boxes[:, None, None, 3])).any(axis=2)
    moves, counts = np.sort(np.where(good[..., None], ends - starts, np.inf), axis=1), good.sum(axis=1)
    medians = moves[np.arange(len(boxes)), counts // 2] / size
    return np.where(counts[:, None] >= fewest, medians, np.nan)


def traced_back(frames: Iterable[tuple[float, Array]], time: float, box: Array) -> Iterator[tuple[float, Array]]:
    """Where a box was before `time`, for as long as it can be followed. `frames` are timed greys, the latest first."""
    shift, first = np.zeros((1, 2)), None
    for (_, later), (when, earlier) in itertools.pairwise(frame for frame in frames if frame[0] <= time):
        shift = shifts(later, earlier, box[None], shift, fewest=len(GRID) // 2)
        if np.isnan(shift).any():
            return
        first = _thumbnail(later, box) if first is None else first
        box = box + np.tile(shift[0], 2)
        if first @ _thumbnail(earlier, box) < ALIKE:
            return
        yield when, box


def _thumbnail(grey: Array, box: Array) -> Array:
    return unit(cv2.resize(grey[window(box, grey.shape)], (8, 8), interpolation=cv2.INTER_AREA))


def _follow(before: Array, after: Array, points: Array, guesses: Array) -> tuple[Array, Array]:
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        points.reshape(-1, 2),
        guesses.reshape(-1, 2),
        winSize=WINDOW,
        maxLevel=LEVELS,
        criteria=STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return ends.reshape(points.shape), found.reshape(points.shape[:2]) > 0
