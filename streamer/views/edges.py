"""How much the edges in each patch differ between two frames, where the light may change unevenly.

This is `change`'s comparison with a freer model of light: each patch may take its own gain and its own slope, so that
the soft rim of a beam or of a cloud's shadow is no change.
"""

from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel
from streamer.views.change import (
    COLUMNS,
    FLAT,
    PATCHES,
    ROWS,
    SHADE_GAIN,
)

# Energies are mean squares of grey-level differences.
FAINTEST_CHANGE = 7.0
# Times the lower quartile of the residuals, which rain over half of the picture leaves as it is.
NOISE_MARGIN = 5.0
# A moving camera raises that quartile too, but only noise makes the frame grainy.
USUAL_NOISE, NOISE_PER_GRAIN = 4.0, 3.0
# Light that bends within a patch, or burns it out, disturbs it in proportion to the change of brightness.
BENDING = 0.11
RELIT, RELIT_MARGIN, WIDEST_MARGIN = 0.1, 0.5, 0.2
# Compression and vibration disturb it in proportion to its contrast.
CONTRAST_MARGIN = 0.035
# In grey levels. Near white, a change of light clips the detail.
BLACK, BURNT = 4.0, 215.0
BURNT_MARGIN = 0.8


class Edges(NamedTuple):
    """A frame at half its size, ready to be compared."""

    pixels: Array
    gradients: Array
    """(2, height - 2, width - 2): across and down."""
    patches: Array
    """(4, PATCHES): the means of the brightness and of both gradients, and the gradients' variance."""


def edges_of(pixels: Array) -> Edges:
    return Edges(pixels, *_measure(pixels))


def difference(earlier: Edges, later: Edges, grain: float) -> Array:
    """Float32 (2, ROWS, COLUMNS): each patch's change, where 1 is just visible, and its change of brightness."""
    noisiest = max(NOISE_PER_GRAIN * grain, USUAL_NOISE)
    return _differ(earlier.gradients, earlier.patches, later.gradients, later.patches, noisiest)


def textured(edges: Edges) -> Array:
    """The patches with the most detail, in which a moving camera has to show."""
    variance = edges.patches[3]
    upper_quartile = np.partition(variance, PATCHES * 3 // 4)[PATCHES * 3 // 4]
    return np.asarray(variance.reshape(ROWS, COLUMNS) > max(upper_quartile, 4 * FAINTEST_CHANGE))


@kernel
def _measure(pixels: Array) -> tuple[Array, Array]:
    height, width = pixels.shape[0] - 2, pixels.shape[1] - 2
    gradients = np.empty((2, height, width), np.float32)
    energy, level = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            across, down = pixels[y + 1, x + 2] - pixels[y + 1, x], pixels[y + 2, x + 1] - pixels[y, x + 1]
            gradients[0, y, x], gradients[1, y, x] = across, down
            energy[y, x], level[y, x] = across * across + down * down, pixels[y + 1, x + 1]
    patches = np.empty((4, PATCHES), np.float32)
    _patch_means(level, patches[0])
    _patch_means(gradients[0], patches[1])
    _patch_means(gradients[1], patches[2])
    _patch_means(energy, patches[3])
    for n in range(PATCHES):
        patches[3, n] = max(patches[3, n] - patches[1, n] ** 2 - patches[2, n] ** 2, np.float32(0))
    return gradients, patches


@kernel
def _patch_means(plane: Array, out: Array) -> None:
    line = np.empty(plane.shape[1], np.float32)
    for row in range(ROWS):
        y = 2 * row
        for x in range(len(line)):
            line[x] = plane[y, x] + plane[y + 1, x] + plane[y + 2, x] + plane[y + 3, x]
        for column in range(COLUMNS):
            x = 2 * column
            out[row * COLUMNS + column] = (line[x] + line[x + 1] + line[x + 2] + line[x + 3]) * np.float32(1 / 16)


@kernel
def _differ(a_gradients: Array, a: Array, b_gradients: Array, b: Array, noisiest: float) -> Array:
    one, two = np.float32(1), np.float32(2)
    _, height, width = a_gradients.shape
    products = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            products[y, x] = a_gradients[0, y, x] * b_gradients[0, y, x] + a_gradients[1, y, x] * b_gradients[1, y, x]
    residual, allowed = np.empty(PATCHES, np.float32), np.empty(PATCHES, np.float32)
    _patch_means(products, residual)
    brighter = b[0] - a[0]
    curvature = _curvature(brighter.reshape(ROWS, COLUMNS)).ravel()
    for n in range(PATCHES):
        shared = residual[n] - a[1, n] * b[1, n] - a[2, n] * b[2, n]
        light = (b[0, n] + np.float32(BLACK)) / (a[0, n] + np.float32(BLACK))
        gain = np.sqrt((b[3, n] + np.float32(FLAT)) / (a[3, n] + np.float32(FLAT)))
        gain = min(max(gain, min(light, one) / np.float32(SHADE_GAIN)), max(light, one) * np.float32(SHADE_GAIN))
        scale, contrast = one / (one + gain * gain), b[3, n] + gain * gain * a[3, n]
        residual[n] = (contrast - two * gain * shared) * scale
        relit = np.float32(RELIT_MARGIN) * max(
            two * abs(light - one) / (light + one) - np.float32(RELIT), np.float32(0)
        )
        margin = min(np.float32(CONTRAST_MARGIN) + relit, np.float32(WIDEST_MARGIN))
        if max(a[0, n], b[0, n]) > BURNT and min(a[0, n], b[0, n]) > BURNT * 0.75 and abs(brighter[n]) > BLACK:
            margin = np.float32(BURNT_MARGIN)
        bent = min(np.float32(BENDING) * abs(brighter[n]), curvature[n])
        allowed[n] = (margin * contrast + two * bent * bent) * scale
    floor = np.float32(FAINTEST_CHANGE + NOISE_MARGIN * min(_noise(residual, a[3], b[3]), noisiest))
    out = np.empty((2, PATCHES), np.float32)
    for n in range(PATCHES):
        out[0, n], out[1, n] = residual[n] / (floor + allowed[n]), abs(brighter[n])
    return out.reshape(2, ROWS, COLUMNS)


@kernel
def _curvature(plane: Array) -> Array:
    """The sizes of the second differences across and down, added up."""
    out = np.empty_like(plane)
    for y in range(ROWS):
        above, below = max(y - 1, 0), min(y + 1, ROWS - 1)
        for x in range(COLUMNS):
            twice = plane[y, x] + plane[y, x]
            across = plane[y, max(x - 1, 0)] + plane[y, min(x + 1, COLUMNS - 1)] - twice
            out[y, x] = abs(across) + abs(plane[above, x] + plane[below, x] - twice)
    return out


@kernel
def _noise(residual: Array, before: Array, after: Array) -> float:
    """The lower quartile of `residual`, leaving out black bars and burnt-out sky, which have no noise."""
    sample, count = np.empty(PATCHES // 5 + 1, np.float32), 0
    for n in range(0, PATCHES, 5):
        sample[count] = residual[n]
        count += before[n] + after[n] >= FLAT
    if 6 * count < len(sample):
        return 0.0
    low, high = np.float32(0.01), np.float32(10_000)
    for _ in range(8):  # bisecting is several times as quick as sorting
        middle, below = np.sqrt(low * high), 0
        for n in range(count):
            below += sample[n] < middle
        low, high = (middle, high) if 4 * below < count else (low, middle)
    return float(high)
