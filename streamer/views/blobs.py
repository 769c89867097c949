"""Groups of moving patches, and the regions of the picture that they stand for."""

from typing import NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Region
from streamer.views.change import COLUMNS, ROWS, STRIDE

# In patches.
SMALLEST_SUBJECT = 5
SLIVER = 4


class Blob(NamedTuple):
    """Moving patches: how many, and their bounds in patches."""

    size: int
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def joined(self, other: "Blob") -> "Blob":
        corner = min(self.left, other.left), min(self.top, other.top)
        return Blob(self.size + other.size, *corner, max(self.right, other.right), max(self.bottom, other.bottom))

    def belongs_with(self, other: "Blob") -> bool:
        """Whether both are one subject. A plain one shows only as two slivers: its leading and trailing edges."""
        both = self.joined(other)
        if max(self.width, other.width) <= SLIVER and both.height <= min(self.height, other.height) + 2:
            return both.width <= 3 * both.height
        if max(self.height, other.height) <= SLIVER and both.width <= min(self.width, other.width) + 2:
            return both.height <= 3 * both.width
        return both.width <= self.width + other.width + 2 and both.height <= self.height + other.height + 2

    @property
    def region(self) -> Region:
        left, right = _span(self.left, self.right, COLUMNS, FRAME_WIDTH)
        top, bottom = _span(self.top, self.bottom, ROWS, FRAME_HEIGHT)
        return Region(left, top, right, bottom)


def subjects(moving: Array) -> list[Blob]:
    """The groups of patches in a bool (ROWS, COLUMNS) that are large enough to be a subject, largest first."""
    bounds = np.empty((moving.size, 5), np.int64)
    count = label(moving, np.empty(moving.shape, np.int64), bounds)
    found: list[Blob] = []
    for blob in sorted(map(Blob._make, bounds[:count].tolist()), reverse=True):
        whole = next((number for number, larger in enumerate(found) if larger.belongs_with(blob)), None)
        if whole is not None:
            found[whole] = found[whole].joined(blob)
        elif blob.size >= SMALLEST_SUBJECT:
            found.append(blob)
    return sorted(found, reverse=True)


@kernel
def without_specks(masks: Array, smallest: int) -> Array:
    """Bool (frames, ROWS, COLUMNS) without the components of fewer than `smallest` patches."""
    kept = np.zeros_like(masks)
    labels, bounds = np.empty((ROWS, COLUMNS), np.int64), np.empty((ROWS * COLUMNS, 5), np.int64)
    for frame in range(len(masks)):
        if not label(masks[frame], labels, bounds):
            continue
        for y in range(ROWS):
            for x in range(COLUMNS):
                kept[frame, y, x] = masks[frame, y, x] and bounds[labels[y, x], 0] >= smallest
    return kept


def islands(mask: Array) -> Array:
    """The components of `mask` that neither cross most of the picture nor a corner of it."""
    labels, bounds = np.empty(mask.shape, np.int64), np.zeros((mask.size, 5), np.int64)
    count = label(mask, labels, bounds)
    bounds = bounds[: count + 1, 1:]
    sides = (np.abs(bounds - (0, 0, COLUMNS, ROWS)) <= 1).sum(axis=1)
    compact = (bounds[:, 2:] - bounds[:, :2] < (0.7 * COLUMNS, 0.7 * ROWS)).all(axis=1)
    return np.asarray(mask & (compact & (sides <= 1))[labels])


def within(mask: Array, area: Array) -> Array:
    """The components of `mask` that lie wholly in `area`."""
    labels = np.empty(mask.shape, np.int64)
    straying = np.zeros(label(mask, labels, np.empty((mask.size, 5), np.int64)) + 1, bool)
    straying[labels[mask & ~area]] = True
    return np.asarray(mask & ~straying[labels])


def patches_in(box: Region, margin: int = 0) -> Array:
    """Bool (ROWS, COLUMNS): the patches that are centred in `box`, or the nearest ones, and `margin` more around."""

    def along(low: float, high: float, patches: int, pixels: int) -> Array:
        centres = (np.arange(patches) + 1.5) * STRIDE
        low, high = np.clip([low * pixels, high * pixels], centres[0], centres[-1])
        reach = max(high - low, STRIDE) / 2 + margin * STRIDE
        return np.asarray(np.abs(centres - (low + high) / 2) <= reach)

    return np.outer(along(box.top, box.bottom, ROWS, FRAME_HEIGHT), along(box.left, box.right, COLUMNS, FRAME_WIDTH))


@kernel
def label(mask: Array, labels: Array, bounds: Array) -> int:
    """Count the 8-connected components of `mask`. Each gets its number in `labels`, and a `Blob` in `bounds`."""
    rows, columns = mask.shape
    labels[:] = -1
    stack = np.empty((mask.size, 2), np.int64)
    count = 0
    for row in range(rows):
        for column in range(columns):
            if not mask[row, column] or labels[row, column] >= 0:
                continue
            size, left, top, right, bottom, waiting = 0, column, row, column, row, 1
            stack[0, 0], stack[0, 1], labels[row, column] = row, column, count
            while waiting:
                waiting -= 1
                y, x = stack[waiting, 0], stack[waiting, 1]
                size, left, right, bottom = size + 1, min(left, x), max(right, x), max(bottom, y)
                for v in range(max(y - 1, 0), min(y + 2, rows)):
                    for u in range(max(x - 1, 0), min(x + 2, columns)):
                        if mask[v, u] and labels[v, u] < 0:
                            stack[waiting, 0], stack[waiting, 1], labels[v, u] = v, u, count
                            waiting += 1
            out = bounds[count]
            out[0], out[1], out[2], out[3], out[4] = size, left, top, right + 1, bottom + 1
            count += 1
    return count


def _span(first: int, stop: int, patches: int, pixels: int) -> tuple[float, float]:
    """A run of patches as fractions of the picture, whose very edge the outermost ones stand for."""
    step = STRIDE / pixels
    return (first + 1.5) * step if first else 0.0, (stop + 0.5) * step if stop < patches else 1.0
