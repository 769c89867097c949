"""Where two frames differ by more than light and noise can explain.

Frames are compared by their gradients, in small overlapping patches. Added light leaves gradients as they are, and a
change of exposure only scales them, so what remains after the best scale is a change of structure.
"""

from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH

# Patch (row, column) is centred on pixel (STRIDE * (row + 1.5), STRIDE * (column + 1.5)) of the frame.
STRIDE = 4
ROWS, COLUMNS = FRAME_HEIGHT // STRIDE - 2, FRAME_WIDTH // STRIDE - 2
PATCHES = ROWS * COLUMNS

# Energies are mean squares of grey-level differences.
FLAT = 0.1
FAINTEST_CHANGE = 12.0
USUAL_NOISE = 25.0
NOISE_PER_GRAIN = 10.0
NOISE_MARGIN = 4.0
# Compression and vibration disturb a patch in proportion to its contrast.
CONTRAST_MARGIN, RELIT_CONTRAST_MARGIN = 0.05, 0.12
SHADE_GAIN, RELIT_GAIN = 1.4, 50.0
RELIT_LEVELS = 2.5
RELIT_MOST_CHANGED = 0.2


class Shrunk(NamedTuple):
    """A frame at half its size, which halves its noise, and the energy of the finest detail that it had."""

    pixels: Array
    grain: float


def shrink(frame: Array) -> Shrunk:
    small = np.empty((FRAME_HEIGHT // 2, FRAME_WIDTH // 2), np.float32)
    return Shrunk(small, _halve(np.require(frame, np.uint8, ["C", "W"]), small))


def compare(pairs: list[tuple[Shrunk, Shrunk]]) -> tuple[Array, Array]:
    """For pairs of shrunk frames, the patches that changed and those with any texture: bool (pairs, ROWS, COLUMNS)."""
    moments = np.empty((len(pairs), 4, ROWS, COLUMNS), np.float32)
    for (earlier, later), out in zip(pairs, moments, strict=True):
        _patch_moments(earlier.pixels, later.pixels, out, np.empty((4, FRAME_WIDTH // 2 - 2), np.float32))
    before, after, shared, brightening = moments.reshape(-1, 4, PATCHES).swapaxes(0, 1)

    relit = np.abs(np.sort(brightening[:, ::3])[:, PATCHES // 6, None]) > RELIT_LEVELS
    limit = np.where(relit, RELIT_GAIN, SHADE_GAIN).astype(np.float32)
    gain = np.minimum(np.maximum(np.sqrt((after + FLAT) / (before + FLAT)), 1 / limit), limit)
    residual = (after - 2 * gain * shared + gain * gain * before) / (1 + gain * gain)
    contrast = before + after

    margin = np.where(relit, RELIT_CONTRAST_MARGIN, CONTRAST_MARGIN).astype(np.float32)
    grain = np.array([max(earlier.grain, later.grain) for earlier, later in pairs], np.float32)
    floor = FAINTEST_CHANGE + NOISE_MARGIN * _noise(residual, contrast, grain)
    changed = residual > floor + margin * contrast / 2
    # A switch to infrared changes which surfaces are bright, and so the structure of everything at once.
    changed &= ~(relit & (changed.sum(axis=1, keepdims=True) > RELIT_MOST_CHANGED * PATCHES))
    return changed.reshape(-1, ROWS, COLUMNS), (contrast > 2 * floor).reshape(-1, ROWS, COLUMNS)


def _noise(residual: Array, contrast: Array, grain: Array) -> Array:
    """The median residual of each pair, leaving out black bars and burnt-out sky, which have no noise."""
    flat = np.minimum((contrast < FLAT).sum(axis=1, keepdims=True), PATCHES * 5 // 6)
    median = np.take_along_axis(np.sort(residual), (PATCHES + flat) // 2, axis=1)
    # A moving camera raises the median too, but only noise makes the frame grainy.
    return np.minimum(median, np.maximum(NOISE_PER_GRAIN * grain[:, None], USUAL_NOISE))


@kernel
def _halve(frame: Array, small: Array) -> float:
    """Fill `small` with the means of 2x2 pixels, and return the mean square of their chequered part."""
    grain = np.float32(0)
    for y in range(small.shape[0]):
        upper, lower, out = frame[2 * y], frame[2 * y + 1], small[y]
        for x in range(len(out)):
            falling = np.float32(0.25) * np.float32(upper[2 * x] + lower[2 * x + 1])
            rising = np.float32(0.25) * np.float32(upper[2 * x + 1] + lower[2 * x])
            out[x] = falling + rising
            grain += (falling - rising) * (falling - rising)
    return float(grain / small.size)


@kernel
def _patch_moments(a: Array, b: Array, out: Array, sums: Array) -> None:
    """Means over each patch of the gradient products a.a, b.b and a.b, and of b - a. `sums` is scratch space."""
    for row in range(out.shape[1]):
        for x in range(sums.shape[1]):
            aa = bb = ab = brighter = np.float32(0)
            for step in range(4):
                y = 2 * row + step
                ax, ay = a[y + 1, x + 2] - a[y + 1, x], a[y + 2, x + 1] - a[y, x + 1]
                bx, by = b[y + 1, x + 2] - b[y + 1, x], b[y + 2, x + 1] - b[y, x + 1]
                aa += ax * ax + ay * ay
                bb += bx * bx + by * by
                ab += ax * bx + ay * by
                brighter += b[y + 1, x] - a[y + 1, x]
            sums[0, x], sums[1, x], sums[2, x], sums[3, x] = aa, bb, ab, brighter
        for moment in range(4):
            line = sums[moment]
            for column in range(out.shape[2]):
                x = 2 * column
                out[moment, row, column] = (line[x] + line[x + 1] + line[x + 2] + line[x + 3]) * np.float32(1 / 16)
