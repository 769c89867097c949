"""What is where in the picture: DINOv2's patch tokens and colours on a fixed grid, to compare place by place."""

import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import Picture
from streamer.media.second import Region
from streamer.views.base import Encoder, Mean
from streamer.views.picture import Dino, brightened

ROWS, COLUMNS = 12, 18
CELLS = ROWS * COLUMNS
SKETCH = 96
# Radians for each unit of a logarithm: of brightness, coarsely and finely, and of two ratios of colours.
COLOUR_FREQUENCIES = np.array([1.4, 3.5, 3.5, 3.5], np.float32)


@dataclass(frozen=True)
class Middle(Mean, kind="middle"):
    """The second that a window stands for, alone. A mean would smear a brief change over its neighbours."""

    def window(self, slices: Iterable[Array | None]) -> Array | None:
        seconds = list(slices)
        return super().window(seconds[len(seconds) // 2 :][:1])


@dataclass(frozen=True, kw_only=True)
class Patches(Dino, kind="picture.patches"):
    """One row a second: a unit vector for each of the CELLS, side by side."""

    encoder: Encoder = field(default_factory=Middle)

    def _pixels(self, picture: Picture) -> Array:
        return brightened(picture.rgb(COLUMNS * self.cell, ROWS * self.cell))

    def _descriptors(self, outputs: dict[str, Array], pixels: Array) -> Array:
        # A token says what a thing is, in any light, but takes in its neighbours. Colours show a small change sharply.
        return unit(np.hstack([sketch(outputs["patches"]), _colours(pixels)])).reshape(1, -1)


PATCHES = Patches()


def sketch(rows: Array) -> Array:
    """A random projection to SKETCH values of unit length, which keeps cosines and is small enough to store."""
    return unit(rows @ _projection(rows.shape[-1]))


def unit(rows: Array) -> Array:
    rows = rows.astype(np.float32)
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-9)


def packed(sketches: Array) -> Array:
    """Sketches as bytes, for a model file. `unit` unpacks them."""
    return np.round(sketches * (127 / np.abs(sketches).max(axis=-1, keepdims=True).clip(1e-9))).astype(np.int8)


def cells_in(box: Region) -> Array:
    """Bool (CELLS,): the cells that `box` touches."""
    inside = np.zeros((ROWS, COLUMNS), bool)
    rows = slice(int(box.top * ROWS), math.ceil(box.bottom * ROWS))
    inside[rows, int(box.left * COLUMNS) : math.ceil(box.right * COLUMNS)] = True
    return inside.ravel()


def cells_of(mask: Array) -> Array:
    """Bool (CELLS,): the cells that a finer mask of the whole picture touches."""
    rows, columns = np.nonzero(mask)
    touched = np.zeros((ROWS, COLUMNS), bool)
    touched[(2 * rows + 1) * ROWS // (2 * len(mask)), (2 * columns + 1) * COLUMNS // (2 * mask.shape[1])] = True
    return touched.ravel()


def cells_near(cells: Array, distance: int) -> Array:
    """Bool (CELLS, len(cells)): those within so many rows and columns of each."""
    every = np.arange(CELLS)[:, None]
    return np.maximum(abs(every // COLUMNS - cells // COLUMNS), abs(every % COLUMNS - cells % COLUMNS)) <= distance


def _colours(pixels: Array) -> Array:
    """Fourier features of each quarter of each cell, apart from the exposure and white balance of the whole."""
    bands = pixels.reshape(2 * ROWS, -1, pixels.shape[1] * 3).mean(axis=1, dtype=np.float32)
    quarters = bands.reshape(2 * ROWS, 2 * COLUMNS, -1, 3).mean(axis=2)
    levels = np.log(quarters + quarters.mean() / 10 + 1)
    red, green, blue = np.moveaxis(levels - np.median(levels, axis=(0, 1)), 2, 0)
    brightness = (red + green + blue) / 3
    phases = np.stack([brightness, brightness, red - green, blue - green], axis=-1) * COLOUR_FREQUENCIES
    by_cell = phases.reshape(ROWS, 2, COLUMNS, -1).swapaxes(1, 2).reshape(CELLS, -1)
    return unit(np.hstack([np.cos(by_cell), np.sin(by_cell)]))


@functools.cache
def _projection(size: int) -> Array:
    signs = np.random.RandomState(0).choice([-1, 1], (size, SKETCH))  # the generator whose numbers NumPy never changes
    return signs.astype(np.float32)
