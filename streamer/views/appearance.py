"""Whether a box still shows what it showed when a subject was seen in it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from streamer.arrays import Array
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Region, Second
from streamer.views.filters import opened
from streamer.views.frames import RATE

LEAST_LIKENESS = 0.7
SMALLEST_SIDE = 8  # pixels
# In a narrower box, taking out what is thin and bright could take out the subject.
OPENED_SIDE = 12


@dataclass(frozen=True)
class Appearance:
    """The edges inside a box, with rain and webs taken out. Their correlation does not depend on the light."""

    window: tuple[slice, slice]
    edges: Array

    @classmethod
    def of(cls, second: Second, box: Region) -> "Appearance":
        """How `box` looks in the middle of `second`, which has frames at RATE."""
        window = _pixels(box.top, box.bottom, FRAME_HEIGHT), _pixels(box.left, box.right, FRAME_WIDTH)
        edges = _edges(second, window)[:, 1:-1, 1:-1]
        return cls(window, edges / (np.linalg.norm(edges) + 1e-6))

    def likeness(self, second: Second) -> float:
        """From 1 if the box looks the same in `second`, down to about 0 if it shows something unrelated."""
        around = sliding_window_view(_edges(second, self.window), self.edges.shape)[0]
        shared = np.einsum("yxabc,abc->yx", around, self.edges)
        energy = np.einsum("yxabc,yxabc->yx", around, around)
        return min(float((shared / (np.sqrt(energy) + 1e-6)).max()), 1.0)

    def remains(self, second: Second) -> bool:
        return self.likeness(second) >= LEAST_LIKENESS


def _pixels(low: float, high: float, size: int) -> slice:
    """With a pixel to spare on each side, by which a pole may have shaken since."""
    first = min(max(math.floor(low * size) - 1, 0), size - SMALLEST_SIDE)
    return slice(first, max(math.ceil(high * size) + 1, first + SMALLEST_SIDE))


def _edges(second: Second, window: tuple[slice, slice]) -> Array:
    frames = second.frames[RATE]
    middle = len(frames) // 2
    picture = frames[max(middle - 1, 0) : middle + 2, window[0], window[1]].min(axis=0).astype(np.float32)
    if min(picture.shape) >= OPENED_SIDE:
        picture = opened(picture)
    return np.stack([picture[2:, 1:-1] - picture[:-2, 1:-1], picture[1:-1, 2:] - picture[1:-1, :-2]])
