"""Filters that take weather and shake out of a grey float32 frame."""

import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel

# In grey levels. A larger difference is more likely a subject than a shift, and counts for less.
OUTLIER = 6.0


def opened(pixels: Array) -> Array:
    """The morphological opening by 3x3 pixels: without whatever is bright and thinner than that."""
    return _maximum(-_maximum(-pixels[None]))[0]


def dilated(planes: Array, times: int = 1) -> Array:
    """The maximum over 3x3 neighbours in the last two axes."""
    stack = np.ascontiguousarray(planes).reshape(-1, *planes.shape[-2:])
    stack = stack.view(np.uint8) if planes.dtype == bool else stack
    for _ in range(times):
        stack = _maximum(stack)
    return stack.view(planes.dtype).reshape(planes.shape)


@kernel
def _maximum(stack: Array) -> Array:
    count, height, width = stack.shape
    out, line = np.empty_like(stack), np.empty(width + 2, stack.dtype)
    for n in range(count):
        for y in range(height):
            above, below = max(y - 1, 0), min(y + 1, height - 1)
            for x in range(width):
                line[x + 1] = max(stack[n, above, x], stack[n, y, x], stack[n, below, x])
            line[0], line[-1] = line[1], line[-2]
            for x in range(width):
                out[n, y, x] = max(line[x], line[x + 1], line[x + 2])
    return out


@kernel
def shifted(pixels: Array, across: float, down: float) -> Array:
    """Moved by at most a pixel each way, with linear interpolation."""
    height, width = pixels.shape
    out, line = np.empty_like(pixels), np.empty(width + 2, np.float32)
    left, right, vertical = np.float32(max(across, 0)), np.float32(max(-across, 0)), np.float32(abs(down))
    for y in range(height):
        here, other = pixels[y], pixels[max(y - 1, 0) if down > 0 else min(y + 1, height - 1)]
        for x in range(width):
            line[x + 1] = here[x] + vertical * (other[x] - here[x])
        line[0], line[-1] = line[1], line[-2]
        for x in range(width):
            out[y, x] = line[x + 1] + left * (line[x] - line[x + 1]) + right * (line[x + 2] - line[x + 1])
    return out


@kernel
def shift_between(a: Array, b: Array) -> tuple[float, float]:
    """How far `a` has to move to match `b`, by a step of Lucas and Kanade's method with Cauchy weights."""
    xx = xy = yy = xt = yt = np.float32(0)
    for y in range(2, a.shape[0] - 2, 2):
        for x in range(a.shape[1] - 2):
            across = (a[y, x + 2] - a[y, x] + b[y, x + 2] - b[y, x]) * np.float32(0.25)
            down = (a[y + 1, x + 1] - a[y - 1, x + 1] + b[y + 1, x + 1] - b[y - 1, x + 1]) * np.float32(0.25)
            change = a[y, x + 1] - b[y, x + 1]
            weight = np.float32(1) / (np.float32(OUTLIER**2) + change * change + across * across + down * down)
            xx, xy, yy = xx + weight * across * across, xy + weight * across * down, yy + weight * down * down
            xt, yt = xt + weight * across * change, yt + weight * down * change
    xx, yy = xx + np.float32(0.1), yy + np.float32(0.1)  # a blank picture stays where it is
    determinant = xx * yy - xy * xy
    return float((yy * xt - xy * yt) / determinant), float((xx * yt - xy * xt) / determinant)
