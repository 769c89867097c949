"""When and where the detector looks. It goes by the source's time alone, so results do not depend on the machine."""

import math
from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region
from streamer.objects.change import bounds, changed
from streamer.objects.frames import Frame, window

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])
# The detector's input has the area of a square with a side between these, in pixels.
LARGEST_SIDE, SMALLEST_SIDE = 448, 256
ZOOM = 1.6  # of a crop, against a look at the whole picture
MARGIN, GRID, SMALLEST_CROP = 0.04, 16, 0.25
CLOSE_UP_SPAN = 3.0  # box sizes
# Seconds between looks: while something moves; while only leaves, water or a clock do; and while nothing changes.
BUSY, RESTLESS, IDLE = 0.5, 1.0, 20.0
RESTLESS_LOOKS, RESTLESS_MEMORY = 3.0, 0.9
# Close-ups are paid for from a token bucket, so that a crowd does not multiply the cost.
CLOSE_UPS_A_SECOND, MOST_CLOSE_UPS = 0.5, 4.0
EARLY = 0.05  # seconds; frames seldom fall on the very moment
SLACK = 1e-3


class Look(NamedTuple):
    region: Region
    side: float


class Attention:
    def __init__(self, frame: Frame, watched: Array) -> None:
        """`watched` marks the coarse pixels whose changes matter."""
        self.changes = np.zeros(frame.coarse.shape, bool)
        """The coarse pixels that have changed since the last look."""
        self._watched, self._reference = watched, frame.coarse
        self._fruitless = np.zeros(frame.coarse.shape, np.float32)
        self._looked = self._surveyed = -math.inf
        self._time, self._close_ups = frame.time, MOST_CLOSE_UPS

    def observe(self, frame: Frame) -> None:
        self.changes = changed(frame.coarse, self._reference) & self._watched
        self._close_ups = min(self._close_ups + CLOSE_UPS_A_SECOND * (frame.time - self._time), MOST_CLOSE_UPS)
        self._time = frame.time

    def share_changed(self, box: Array) -> float:
        patch = self.changes[window(box, self.changes.shape)]
        return np.count_nonzero(patch) / patch.size

    def next_look(self, followed: list[Array], awaited: list[Array]) -> Look | None:
        """The look that is due, if any. It covers all change, and the boxes of what moves or is hidden."""
        waited = self._time - self._looked + EARLY
        if waited < BUSY:
            return None
        if self._time - self._surveyed >= IDLE:
            return _look_at(WHOLE)
        boxes = [*followed, *awaited, *([bounds(self.changes)] if self.changes.any() else [])]
        urgent = followed or (self._fruitless[self.changes] < RESTLESS_LOOKS).any()
        if not boxes or (waited < RESTLESS and not urgent):
            return None
        corners = np.array(boxes)
        return _look_at(np.concatenate([corners[:, :2].min(axis=0) - MARGIN, corners[:, 2:].max(axis=0) + MARGIN]))

    def note(self, frame: Frame, look: Look, subjects: list[Array]) -> None:
        """Record a look, and the boxes of the subjects that explain some of the change."""
        unexplained = self.changes.copy()
        for box in subjects:
            unexplained[window(box, unexplained.shape)] = False
        self._fruitless = self._fruitless * np.float32(RESTLESS_MEMORY) + unexplained
        self._reference, self._looked = frame.coarse, frame.time
        if look.region == tuple(WHOLE):
            self._surveyed = frame.time

    def close_up(self, frame: Frame, box: Array) -> Look | None:
        """A square look around one box, if one can be afforded."""
        if self._close_ups < 1:
            return None
        self._close_ups -= 1
        size = np.array(frame.picture.size)
        reach = np.maximum(box[2:] - box[:2], ((box[2:] - box[:2]) * size).prod() ** 0.5 / size) * CLOSE_UP_SPAN / 2
        centre = (box[:2] + box[2:]) / 2
        return Look(_region(np.concatenate([centre - reach, centre + reach]), SMALLEST_CROP / 2), SMALLEST_SIDE)


def _look_at(box: Array) -> Look:
    left, top, right, bottom = region = _region(box, SMALLEST_CROP)
    side = LARGEST_SIDE * ZOOM * math.sqrt((right - left) * (bottom - top))
    return Look(region, min(max(side, SMALLEST_SIDE), LARGEST_SIDE))


def _region(box: Array, least: float) -> Region:
    """The cells of a grid that hold `box`, widened to `least` and moved into the picture."""
    box = box.clip(0, 1)
    size = np.maximum(box[2:] - box[:2], least)
    low = ((box[:2] + box[2:] - size) / 2).clip(0, 1 - size)
    cells = np.concatenate([np.floor(low * GRID + SLACK), np.ceil((low + size) * GRID - SLACK)])
    return Region(*(cells / GRID).tolist())
