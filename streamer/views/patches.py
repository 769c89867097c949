"""What is where in the picture: DINOv2's patch tokens on a fixed grid, for comparing pictures place by place."""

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
SKETCH = 128


@dataclass(frozen=True)
class Middle(Mean, kind="middle"):
    """The second that a window stands for, alone. A mean would smear a brief change over its neighbours."""

    def window(self, slices: Iterable[Array | None]) -> Array | None:
        seconds = list(slices)
        return super().window(seconds[len(seconds) // 2 :][:1])


@dataclass(frozen=True, kw_only=True)
class Patches(Dino, kind="picture.patches"):
    """One row a second: the sketches of the CELLS tokens, side by side."""

    encoder: Encoder = field(default_factory=Middle)

    def _pixels(self, picture: Picture) -> Array:
        return brightened(picture.rgb(COLUMNS * self.cell, ROWS * self.cell))

    def _descriptors(self, outputs: dict[str, Array]) -> Array:
        return sketch(outputs["patches"]).reshape(1, -1)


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
    inside[
        int(box.top * ROWS) : math.ceil(box.bottom * ROWS), int(box.left * COLUMNS) : math.ceil(box.right * COLUMNS)
    ] = 1
    return inside.ravel()


@functools.cache
def _projection(size: int) -> Array:
    signs = np.random.RandomState(0).choice([-1, 1], (size, SKETCH))  # the generator whose numbers NumPy never changes
    return signs.astype(np.float32)
