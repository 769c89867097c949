"""Compares each frame with an earlier one in three layers, each of which shows less weather than the last."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np

from streamer.arrays import Array
from streamer.views.blobs import SMALLEST_SUBJECT
from streamer.views.change import COLUMNS, ROWS
from streamer.views.edges import Edges, difference, edges_of
from streamer.views.filters import opened, shift_between, shifted
from streamer.views.frames import Frame

# The frame itself; its minimum with the two before, without rain and insects; that opened, without webs and snow.
PLAIN, LASTING, THICK = LAYERS = range(3)
# In pixels of a shrunk frame.
LEAST_SHAKE, MOST_SHAKE = 0.04, 2.0
# Aliasing keeps aligned frames from matching exactly, so a change between them must be this much larger.
SHAKEN = 2.0
# A camera whose shifts add up to more than this within about FOLLOWED ticks does not shake: it goes somewhere.
DRIFT, FOLLOWED = 1.2, 30
# For this many ticks after that it is taken to be hand-held, and its shake is movement.
HAND_HELD = 100


class Layers:
    """A frame's layers. Only the first is made unless something changes."""

    def __init__(self, frame: Frame, previous: Sequence[Frame]) -> None:
        self.tick, self.grain = frame.tick, frame.shrunk.grain
        self.plain = edges_of(frame.shrunk.pixels)
        self._previous = [one.shrunk.pixels for one in previous if 0 < frame.tick - one.tick <= 2]

    @cached_property
    def lasting(self) -> Edges:
        return edges_of(reduce(np.minimum, self._previous, self.plain.pixels))

    @cached_property
    def thick(self) -> Edges:
        return edges_of(opened(self.lasting.pixels))


class Stabiliser:
    """Compares the frames of one camera, and takes out its shake."""

    def __init__(self) -> None:
        self._position, self._tick = 0j, 0
        self._hand_held_until = 0
        self.shaken_at = -math.inf
        """The last tick at which shake was taken out."""

    @property
    def drifting(self) -> bool:
        return abs(self._position) > DRIFT

    def note_travel(self) -> None:
        self._hand_held_until = self._tick + HAND_HELD

    def compare(self, earlier: Layers, later: Layers) -> Array:
        """(layers, 2, ROWS, COLUMNS): the `difference` in each layer. Pairs come in the order of time."""
        elapsed, self._tick = later.tick - self._tick, later.tick
        self._position *= math.exp(-elapsed / FOLLOWED)
        grain = max(earlier.grain, later.grain)
        change = np.zeros((len(LAYERS), 2, ROWS, COLUMNS), np.float32)
        change[PLAIN] = difference(earlier.plain, later.plain, grain)
        if (changed := np.count_nonzero(change[PLAIN, 0] > 1)) < SMALLEST_SUBJECT:
            change[LASTING] = np.minimum(change[PLAIN], 1)  # only faint changes are left to look for
            return change
        if shift := _shift(earlier.plain.pixels, later.plain.pixels):
            pair = _halfway(earlier.plain.pixels, later.plain.pixels, shift)
            aligned = difference(edges_of(pair[0]), edges_of(pair[1]), grain)
            if np.count_nonzero(aligned[0] > 1) < 0.7 * changed:
                self._position += shift * min(elapsed / (later.tick - earlier.tick), 1)
                if not self.drifting and later.tick >= self._hand_held_until:
                    self.shaken_at = later.tick
                    change[:] = aligned  # a minimum over shaken frames would be a smear
                    if np.count_nonzero(aligned[0] > SHAKEN) >= SMALLEST_SUBJECT:
                        change[LASTING:] = difference(edges_of(opened(pair[0])), edges_of(opened(pair[1])), grain)
                    change[:, 0] /= SHAKEN
                    return change
        change[LASTING] = difference(earlier.lasting, later.lasting, grain)
        change[THICK] = difference(earlier.thick, later.thick, grain)
        return change


def _shift(a: Array, b: Array) -> complex:
    """Across and down, or zero if that is no shake."""
    shift = complex(*shift_between(a, b))
    for _ in range(1 + (abs(shift) > 0.3)):
        if not LEAST_SHAKE < abs(shift) < MOST_SHAKE:
            break
        shift += complex(*shift_between(*_halfway(a, b, shift)))
    return shift if LEAST_SHAKE < abs(shift) < MOST_SHAKE else 0


def _halfway(a: Array, b: Array, shift: complex) -> tuple[Array, Array]:
    """Both frames move, so that interpolation blurs them alike."""
    return shifted(a, shift.real / 2, shift.imag / 2), shifted(b, -shift.real / 2, -shift.imag / 2)
