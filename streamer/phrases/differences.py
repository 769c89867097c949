"""Where two pictures differ, on a coarse grid of cells."""

import math

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE, Picture
from streamer.media.second import Region
from streamer.model.geometry import share_inside

COLUMNS, ROWS = 96, 54
VISIBLE = 12  # levels, out of 255
FEWEST_CELLS = 3


def thumbnail(picture: Picture) -> Array:
    return picture.rgb(COLUMNS, ROWS).astype(np.int16)


def changed_cells(one: Array, other: Array) -> Array:
    """Bool (ROWS, COLUMNS), apart from a change of exposure."""
    difference = one - other
    difference = np.abs(difference - np.int16(np.median(difference[::4, ::4])))
    return np.asarray(np.maximum(np.maximum(difference[..., 0], difference[..., 1]), difference[..., 2]) > VISIBLE)


def regions_of(cells: Array) -> list[Region]:
    """The boxes around groups of adjoining cells, largest first."""
    import cv2

    _, _, groups, _ = cv2.connectedComponentsWithStats(cells.astype(np.uint8))
    return [
        Region(left / COLUMNS, top / ROWS, (left + width) / COLUMNS, (top + height) / ROWS)
        for left, top, width, height, count in sorted(groups[1:].tolist(), key=lambda group: -group[-1])
        if count >= FEWEST_CELLS
    ]


def share_in(cells: Array, box: Region) -> float:
    """The share of the cells under `box` that are set."""
    rows = slice(int(box.top * ROWS), math.ceil(box.bottom * ROWS))
    return float(cells[rows, int(box.left * COLUMNS) : math.ceil(box.right * COLUMNS)].mean())


def area_of(box: Region) -> float:
    return share_inside(WHOLE, box)
