"""Kernels that scale a frame's planes once, straight to the size that a view wants."""

import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel

MOST_ROWS_IN_16_BITS = 64


@kernel
def _footprint(index: int, origin: float, step: float, size: int) -> tuple[float, float]:
    """The source interval that an output pixel averages. It is at least a pixel wide, which enlarges bilinearly."""
    centre, reach = origin + (index + 0.5) * step, max(step, 1.0) / 2
    return min(max(centre - reach, 0.0), size - 0.5), max(min(centre + reach, float(size)), 0.5)


def scale_plane(plane: Array, width: int, box: tuple[float, float, float, float], out: Array) -> None:
    """Fill float32 `out` (rows, channels, columns) with area means of `box` (fractions) of `plane`, of 8 or 10 bits.

    The plane's rows begin with `width` pixels, each with its channels side by side.
    """
    rows, channels, columns = out.shape
    in_blocks = not (len(plane) % rows or width % columns) and len(plane) // rows <= MOST_ROWS_IN_16_BITS
    if in_blocks and channels == 1 and box == (0, 0, 1, 1):
        _block_means(plane, width, out)
    else:
        _area_means(plane, width, box, out)


@kernel
def _block_means(plane: Array, width: int, out: Array) -> None:
    """The common sizes of video are whole multiples of the motion views' frames, and integer sums are far quicker."""
    rows, _, columns = out.shape
    down, across = len(plane) // rows, np.uint32(width // columns)
    line, share = np.empty(width, np.uint16), np.float32(1 / (down * across))
    for row in range(rows):
        for x in range(width):
            line[x] = 0
        for y in range(row * down, (row + 1) * down):
            source = plane[y]
            for x in range(width):
                line[x] += source[x]
        target = out[row, 0]
        for column in range(columns):
            first, total = np.uint32(column) * across, np.uint32(0)
            for step in range(across):
                total += line[first + np.uint32(step)]
            target[column] = share * np.float32(total)


@kernel
def _area_means(plane: Array, width: int, box: tuple[float, float, float, float], out: Array) -> None:
    height = plane.shape[0]
    rows, channels, columns = out.shape
    x_origin, x_step = box[0] * width, (box[2] - box[0]) * width / columns
    y_origin, y_step = box[1] * height, (box[3] - box[1]) * height / rows
    left = int(_footprint(0, x_origin, x_step, width)[0])
    right = min(int(_footprint(columns - 1, x_origin, x_step, width)[1]) + 1, width)

    taps = int(max(x_step, 1.0)) + 2
    firsts = np.empty(columns, np.uint32)
    weights = np.empty((taps, columns), np.float32)
    for column in range(columns):
        low, high = _footprint(column, x_origin, x_step, width)
        firsts[column] = (int(low) - left) * channels
        for tap in range(taps):
            x = int(low) + tap
            weights[tap, column] = max(min(high, x + 1.0) - max(low, float(x)), 0.0) / (high - low)

    line = np.empty((right - left + taps) * channels, np.float32)
    for row in range(rows):
        low, high = _footprint(row, y_origin, y_step, height)
        for x in range(len(line)):
            line[x] = 0
        for y in range(int(low), min(int(high) + 1, height)):
            weight = np.float32((min(high, y + 1.0) - max(low, float(y))) / (high - low))
            source = plane[y, left * channels : right * channels]
            for x in range(len(source)):
                line[x] += weight * np.float32(source[x])
        for channel in range(channels):
            target = out[row, channel]
            for column in range(columns):
                target[column] = 0
            for tap in range(taps):
                shifted, tap_weights = line[tap * channels + channel :], weights[tap]
                for column in range(columns):
                    target[column] += tap_weights[column] * shifted[firsts[column]]


@kernel
def interleaved(red: Array, green: Array, blue: Array) -> Array:
    """Three float32 planes, rounded, as uint8 (rows, columns, 3)."""
    half, black, white = np.float32(0.5), np.float32(0), np.float32(255)
    rows, columns = red.shape
    out = np.empty((rows, columns, 3), np.uint8)
    for y in range(rows):
        for x in range(columns):
            out[y, x, 0] = np.uint8(min(max(red[y, x] + half, black), white))
            out[y, x, 1] = np.uint8(min(max(green[y, x] + half, black), white))
            out[y, x, 2] = np.uint8(min(max(blue[y, x] + half, black), white))
    return out
