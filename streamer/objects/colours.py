"""A colour descriptor, for telling objects apart when they cross and for re-identifying them."""

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import Picture
from streamer.media.second import Region

STRIPES, ROWS, COLUMNS, BINS = 3, 6, 8, 8
# Brightness and two opponent colours, each from about -1 to 1. Real colours are seldom saturated.
OPPONENTS = np.array([[2 / 3, 2 / 3, 2 / 3], [4, -4, 0], [2, 2, -4]], np.float32).T / 255
CENTRES = np.linspace(-1, 1, BINS, dtype=np.float32)


def colours(picture: Picture, box: Array) -> Array:
    """A unit vector of histograms of horizontal stripes. The product of two is their Bhattacharyya coefficient."""
    left, top, right, bottom = box.tolist()
    across, down = (right - left) / 5, (bottom - top) / 10
    middle = picture.crop(Region(left + across, top + down, right - across, bottom - down))
    values = (middle.rgb(COLUMNS, STRIPES * ROWS).reshape(STRIPES, -1, 3) @ OPPONENTS - [1, 0, 0]).clip(-1, 1)
    counts = (1 - np.abs(values[..., None] - CENTRES) * (BINS - 1) / 2).clip(0).sum(axis=1).ravel()
    return np.asarray(np.sqrt(counts / counts.sum()))
