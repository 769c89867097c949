"""A timed picture, with the grey versions of it that tracking reads."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from streamer.arrays import Array
from streamer.media.picture import Picture

# Each has the area of a square with this side, in pixels.
COARSE_SIDE, FINE_SIDE = 160, 352
DARK, LEAST_CONTRAST = 30.0, 2.0  # grey levels
SAME_LAYOUT, SAME_EDGES = 0.6, 0.4  # correlations
SAME_LOOK = 0.7
SMALLEST_WINDOW = 6  # pixels


@dataclass(frozen=True)
class Frame:
    time: float
    picture: Picture

    @cached_property
    def coarse(self) -> Array:
        """Float32, for finding change."""
        return self._grey(COARSE_SIDE).astype(np.float32)

    @cached_property
    def fine(self) -> Array:
        """Uint8, for optical flow."""
        return self._grey(FINE_SIDE)

    @cached_property
    def is_dark(self) -> bool:
        """Too dark to say whether anything is there."""
        return bool(self._layout.std() < LEAST_CONTRAST and self._layout.mean() < DARK)

    def is_cut_from(self, earlier: "Frame") -> bool:
        """Whether it shows another scene. A lamp or an infrared switch changes the brightness, but keeps the edges."""
        if self.coarse.shape != earlier.coarse.shape:
            return True
        if unit(self._layout) @ unit(earlier._layout) >= SAME_LAYOUT:
            return False
        if np.median(np.abs(self.coarse - earlier.coarse)) < 2 * LEAST_CONTRAST:  # something moves before a plain wall
            return False
        return bool(unit(self._edge_strength()) @ unit(earlier._edge_strength()) < SAME_EDGES)

    def edges(self, box: Array) -> Array:
        """The gradients in a box as a unit vector. The product of two is near 1 if they show the same in any light."""
        patch = self.coarse[window(box, self.coarse.shape, SMALLEST_WINDOW)]
        return unit(np.concatenate([(patch[2:] - patch[:-2]).ravel(), (patch[:, 2:] - patch[:, :-2]).ravel()]))

    @cached_property
    def _layout(self) -> Array:
        return cv2.resize(self.coarse[::2, ::2], (16, 16), interpolation=cv2.INTER_AREA)

    def _edge_strength(self) -> Array:
        return cv2.blur(np.hypot(*np.gradient(np.sqrt(self.coarse))), (3, 3))

    def _grey(self, side: int) -> Array:
        width, height = self.picture.size
        stretch = math.sqrt(min(max(width / height, 1 / 8), 8))
        return self.picture.grey(round(side * stretch), round(side / stretch))


def window(box: Array, shape: tuple[int, ...], least: int = 1) -> tuple[slice, slice]:
    """The rows and columns that a box covers, and `least` of each."""

    def span(low: float, high: float, size: int) -> slice:
        first = min(max(math.floor(low * size), 0), size - least)
        return slice(first, max(math.ceil(high * size), first + least))

    return span(box[1], box[3], shape[0]), span(box[0], box[2], shape[1])


def unit(values: Array) -> Array:
    centred = (values - values.mean()).ravel()
    return np.asarray(centred / (np.linalg.norm(centred) + 1e-6))
