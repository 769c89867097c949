"""Learns how much each part of one camera's picture changes by itself, and tells subjects from that."""

import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel
from streamer.views.blobs import islands, without_specks
from streamer.views.change import COLUMNS, ROWS
from streamer.views.comparisons import LASTING, LAYERS, PLAIN, THICK
from streamer.views.filters import dilated

# A patch's level is the change that it reaches in USUALLY of the last RECENT seconds. A subject passes it by MARGIN.
RECENT, USUALLY = 8, 4
MARGIN = 2.5
# What is left of a level after a second, so that it outlasts the lull between gusts.
KEPT = 0.985
# The same for a calm second in a place that a subject has crossed within BUSY_SECONDS.
KEPT_IN_TRAFFIC, BUSY_SECONDS = 0.1, 30
# Changes of a patch's brightness, in grey levels, that are never learnt. Ripples and leaves only shuffle brightness.
SOLID, SOLID_ON_AN_ISLAND = 12.0, 5.0
FEWEST_SOLID = 4  # patches
# The share of a change of brightness that is left in the last layer if no thin thing made it.
THICK_SHARE = 0.7
# A layer is not believed while more than this share of the picture has had specks in it within SPECK_SECONDS.
SPECKLED, SPECK_SECONDS = np.array([0.04, 0.25]), 60
# A change too faint for `motion`, which is still worth a look if it lasts and the patch has been calmer.
FAINT = 0.25
LONGEST_STIR = 10  # seconds


class Restlessness:
    def __init__(self) -> None:
        self._seconds = 0
        self._peaks = np.zeros((RECENT, len(LAYERS), ROWS, COLUMNS), np.float32)
        self._levels = np.zeros((len(LAYERS), ROWS, COLUMNS), np.float32)
        self._ripples = np.zeros((3, ROWS, COLUMNS), np.float32)
        self._busy_until = np.zeros((ROWS, COLUMNS), np.int64)
        self._stirred = np.zeros((ROWS, COLUMNS), np.float32)
        self._speckled_until = np.zeros((2, ROWS, COLUMNS), np.int64)

    def judge(self, change: Array, brightness: Array) -> tuple[Array, Array]:
        """Learn from a second's (frames, layers, ROWS, COLUMNS). Gives what moves in each frame, and what stirs."""
        self._seconds += 1
        changed = change > 1
        solid = self._solid(changed, brightness)
        around_solid = dilated(solid, 2)
        self._learn(change.max(axis=0), around_solid.max(axis=0))

        first = self._first_believed()
        unusual = (change[:, first:] > np.maximum(MARGIN * self._levels[first:], 1)).any(axis=1)
        # Weather reaches across the picture. What is restless on one spot alone may be someone exercising.
        alone = islands(self._levels[first] > 1)
        unusual |= alone & changed[:, first] & (brightness[:, first] > SOLID_ON_AN_ISLAND)
        if first != PLAIN:  # drops that happen to fall on one spot do so for one frame
            unusual = _lasting(unusual)
        moving = (unusual | (around_solid & changed[:, THICK])) & changed[:, PLAIN]
        return moving, self._stirring(change, max(first, LASTING))

    def _solid(self, changed: Array, brightness: Array) -> Array:
        plain, thick = brightness[:, PLAIN], brightness[:, THICK]
        both = np.minimum(plain, thick)
        self._ripples[self._seconds % len(self._ripples)] = dilated(both.mean(axis=0))
        least = np.clip(MARGIN * self._ripples.min(axis=0), SOLID, 2 * SOLID)
        solid = changed[:, THICK] & (both > least) & (thick > THICK_SHARE * plain)
        # Where all is restless, a few patches pass now and then by chance.
        solid &= (self._levels[LASTING] <= 1) | without_specks(solid, FEWEST_SOLID)
        # Something large, bright and fast is in no two frames at one place, and so only in the first layer.
        # Two strands of a web side by side would look the same, but a web is restless in the second layer too.
        large = ~dilated(~(changed[:, PLAIN] & (plain > 2 * SOLID)))
        return np.asarray(solid | (large & (self._levels[LASTING] < 2 * MARGIN)))

    def _learn(self, peaks: Array, near_subjects: Array) -> None:
        # Where subjects pass and the picture is calm in between, what was learnt came from fainter subjects.
        self._busy_until[near_subjects] = self._seconds + BUSY_SECONDS
        traffic = (self._busy_until > self._seconds) & (dilated(peaks[PLAIN]) < 1)
        kept = np.where(traffic, np.float32(KEPT_IN_TRAFFIC), np.float32(1))
        self._peaks *= kept
        self._levels *= kept
        peaks = peaks * ~near_subjects
        self._peaks[self._seconds % RECENT] = dilated(peaks)
        self._levels = np.maximum(self._levels * KEPT, _kth_largest(self._peaks, USUALLY))
        specks = (peaks[:-1] > 1) & ~dilated(peaks[1:] > 1)
        self._speckled_until[specks] = self._seconds + SPECK_SECONDS

    def _first_believed(self) -> int:
        speckled = (self._speckled_until > self._seconds).mean(axis=(1, 2)) > SPECKLED
        return THICK if speckled[LASTING] else LASTING if speckled[PLAIN] else PLAIN

    def _stirring(self, change: Array, layer: int) -> Array:
        """A slow, faint figure is learnt like anything else, so on an island the level does not count."""
        levels = self._levels[layer] * ~islands(self._levels[layer] > FAINT)
        often = np.minimum(change[:, PLAIN], change[:, layer]) > np.maximum(MARGIN * levels, FAINT)
        stirring = dilated(3 * np.count_nonzero(often, axis=0) > len(often))
        self._stirred = self._stirred * KEPT + stirring
        return stirring & (self._stirred < LONGEST_STIR) & (self._seconds > USUALLY and layer != THICK)


def _lasting(masks: Array) -> Array:
    return masks & (np.roll(masks, 1, axis=0) | np.roll(masks, -1, axis=0)) if len(masks) > 2 else masks


@kernel
def _kth_largest(planes: Array, k: int) -> Array:
    """Along the first axis, of values that are not negative."""
    flat = planes.reshape(len(planes), -1)
    largest = np.zeros((k, flat.shape[1]), np.float32)
    for plane in flat:
        rest = plane.copy()
        for row in largest:
            for n in range(len(row)):
                row[n], rest[n] = max(row[n], rest[n]), min(row[n], rest[n])
    return largest[k - 1].reshape(planes.shape[1:])
