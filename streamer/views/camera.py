"""Tells a camera that moves, and a cut, from things that move before a fixed camera."""

import numpy as np

from streamer.arrays import Array
from streamer.views.change import COLUMNS, ROWS
from streamer.views.comparisons import PLAIN, THICK

# Shares: of the detailed patches, of a coarse grid's cells, and of a second's frames.
MOST_DETAIL, ALL_OVER, MOST_FRAMES = 0.45, 0.9, 0.6
# In grey levels. Ripples and leaves change detail all over too, but hardly the brightness of a patch.
BRIGHTNESS_CHANGE = 6.0


def camera_change(twice: Array, ahead: Array, detail: Array, *, drifting: bool) -> tuple[bool, bool]:
    """Whether the camera moves, and whether it cuts.

    `ahead` is how each frame differs from a later one, and `twice` how it differs from an earlier one as well.
    """
    if drifting and _spread(twice[:, PLAIN, 0].max(axis=0) > 1) > 0.5:
        return True, False
    changed = ahead[:, THICK, 0] > 1
    everywhere = np.count_nonzero(changed & detail, axis=(1, 2)) > MOST_DETAIL * np.count_nonzero(detail)
    if not everywhere.any():
        return False, False
    everywhere &= _spread(changed & (ahead[:, THICK, 1] > BRIGHTNESS_CHANGE)) > ALL_OVER
    if everywhere.mean() > MOST_FRAMES:
        return True, False
    # Across a cut, frames differ from the later ones but not from the earlier ones.
    once, again = (np.count_nonzero(side[:, PLAIN, 0] > 1, axis=(1, 2)) for side in (ahead, twice))
    return False, bool((everywhere & (3 * again < once)).any())


def _spread(changed: Array) -> Array:
    """The share of a grid of 4 by 6 cells that hold a change."""
    cells = changed[..., 1:-1].reshape(*changed.shape[:-2], 4, ROWS // 4, 6, COLUMNS // 6)
    return np.asarray(cells.any(axis=(-3, -1)).mean(axis=(-2, -1)))
