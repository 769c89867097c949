"""Laptev's space-time corner response at one scale, computed a frame at a time over ring buffers.

Each Gaussian in time is centred a few frames in the past, so that no filter reads a frame that has not arrived.
Before its first frame, a video is taken to have stood still.
"""

import math

import numpy as np

from streamer.kernels import kernel
from streamer.parts import Array

# Gaussians in space, in pixels of the shrunk frame: one before the gradients, and one over their products.
SIGMA, INTEGRATION_SIGMA = 1.0, 2.0
INTEGRATION_TAU_RATIO = 1.5
# The response is smooth enough to be kept at every second pixel. Those are the grid that points lie on.
GRID_STEP = 2
BLOCK_SIDE = 3
DESCRIPTOR_SHAPE = (2, 2, 3, 3, 4)
"""Gradient and flow; earlier and later; rows and columns of blocks; bins."""


def gaussian(sigma: float) -> Array:
    """Weights that reach two standard deviations each way."""
    radius = math.ceil(2 * sigma)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return (weights / weights.sum()).astype(np.float32)


# As tuples, their length is known to the compiler, which unrolls the loops over them.
_SMOOTHING, _INTEGRATION = tuple(gaussian(SIGMA)), tuple(gaussian(INTEGRATION_SIGMA))


class Ring:
    """The last few arrays of a series, indexed by frame number."""

    def __init__(self, length: int, *shape: int) -> None:
        self.items = np.zeros((length, *shape), np.float32)
        self._rows = self.items.reshape(length, -1)

    def __getitem__(self, time: int) -> Array:
        return self.items[time % len(self.items)]

    def smooth(self, time: int, weights: Array, out: Array) -> None:
        """Write the weighted sum of the items around `time`."""
        _blend(self._rows, time - len(weights) // 2, weights, out.reshape(-1))


class Scale:
    """The filters for frames shrunk `shrink` times and smoothed over `tau` frames."""

    def __init__(self, shape: tuple[int, ...], shrink: int, tau: float, k: float, memory: int) -> None:
        """`memory` is how many frames ago a point can lie and still be described."""
        self.shrink, self.tau, self._k = shrink, tau, np.float32(k)
        self._smoothing, self._integration = gaussian(tau), gaussian(tau * INTEGRATION_TAU_RATIO)
        self._reach = len(self._integration) // 2
        self._time = -1
        height, width = shape[0] // shrink, shape[1] // shrink
        grid = height // GRID_STEP, width // GRID_STEP
        self._shrunk = np.empty((height, width), np.float32)
        self._line = np.empty((2, width + len(_INTEGRATION)), np.float32)
        self._products = np.empty((6, height, width), np.float32)
        self._tensor = np.empty((6, *grid), np.float32)
        self._frames = Ring(len(self._smoothing), height, width)
        self._smoothed = Ring(memory + 2, height, width)
        self._tensors = Ring(len(self._integration), 6, *grid)
        self._votes = Ring(memory + self._reach + 1, 8, *grid)
        self.responses = Ring(memory + 2, *grid)

    @staticmethod
    def delay(tau: float) -> int:
        """How many frames after a point's own it can be found."""
        return len(gaussian(tau)) // 2 + 1 + len(gaussian(tau * INTEGRATION_TAU_RATIO)) // 2 + 1

    def push(self, frame: Array) -> None:
        """Take the next uint8 frame."""
        self._time = time = self._time + 1
        _block_means(frame, self.shrink, self._shrunk)
        _blur(self._shrunk[None], _SMOOTHING, 1, self._line, self._frames[time][None])
        if time == 0:
            self._frames.items[:] = self._smoothed.items[:] = self._frames[0].copy()

        time -= len(self._smoothing) // 2
        self._frames.smooth(time, self._smoothing, self._smoothed[time])
        time -= 1
        around = self._smoothed[time - 1], self._smoothed[time], self._smoothed[time + 1]
        _differentiate(*around, np.empty((3, self._shrunk.shape[1]), np.float32), self._products, self._votes[time])
        _blur(self._products, _INTEGRATION, GRID_STEP, self._line, self._tensors[time])
        if self._time == 0:
            self._tensors.items[:], self._votes.items[:] = self._tensors[time].copy(), self._votes[time].copy()

        time -= self._reach
        self._tensors.smooth(time, self._integration, self._tensor)
        _respond(self._tensor.reshape(6, -1), self._k, self.responses[time].reshape(-1))

    def peaks(self, time: int, threshold: float, most: int) -> Array:
        """The strongest local maxima of the response at `time`, as int (count, 2): y and x in the whole frame."""
        here = self.responses[time]
        found = np.empty(here.size, np.intp)
        found = found[: _find_peaks(self.responses[time - 1], here, self.responses[time + 1], threshold, found)]
        strongest = found[np.argsort(-here.take(found), kind="stable")[:most]]
        return np.column_stack(np.divmod(strongest, here.shape[1])) * (GRID_STEP * self.shrink)

    def laplacian(self, time: int, points: Array) -> Array:
        """The size of the scale-normalised space-time Laplacian at `points`."""
        here = np.pad(self._smoothed[time], 1, mode="edge")
        y, x = (points // self.shrink).T
        centre = here[y + 1, x + 1]
        in_space = here[y, x + 1] + here[y + 2, x + 1] + here[y + 1, x] + here[y + 1, x + 2] - 4 * centre
        in_time = self._smoothed[time - 1][y, x] + self._smoothed[time + 1][y, x] - 2 * centre
        return np.abs(SIGMA**2 * in_space + self.tau**2 * in_time)

    def histograms(self, time: int, points: Array) -> Array:
        """Unnormalised histograms around `points`, as (count, *DESCRIPTOR_SHAPE)."""
        out = np.zeros((len(points), *DESCRIPTOR_SHAPE), np.float32)
        _sum_blocks(self._votes.items, time, self._reach, points // (GRID_STEP * self.shrink), out)
        return out


@kernel
def _block_means(frame: Array, side: int, out: Array) -> None:
    share = np.float32(1 / side**2)
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = 0
        for row in range(side * y, side * y + side):
            for offset in range(side):
                source = frame[row, offset:]
                for x in range(out.shape[1]):
                    out[y, x] += share * np.float32(source[np.uint64(side * x)])


@kernel
def _blend(ring: Array, first: int, weights: Array, out: Array) -> None:
    """The sum of ring[first + i] * weights[i], for symmetric weights."""
    radius = len(weights) // 2
    centre, weight = ring[(first + radius) % len(ring)], weights[radius]
    for i in range(len(out)):
        out[i] = weight * centre[i]
    for tap in range(radius):
        early, late, weight = (
            ring[(first + tap) % len(ring)],
            ring[(first + 2 * radius - tap) % len(ring)],
            weights[tap],
        )
        for i in range(len(out)):
            out[i] += weight * (early[i] + late[i])


@kernel
def _blur(planes: Array, weights: tuple[float, ...], step: int, lines: Array, out: Array) -> None:
    """Filter each plane both ways, repeating its edges, and keep every `step`th pixel. `lines` is scratch space."""
    _, height, width = planes.shape
    radius = len(weights) // 2
    padded, middle, blurred = lines[0], lines[0, radius:], lines[1]
    for plane in range(len(planes)):
        for y in range(out.shape[1]):
            for x in range(width):
                total = np.float32(0)
                for tap in range(len(weights)):
                    total += weights[tap] * planes[plane, min(max(step * y + tap - radius, 0), height - 1), x]
                middle[x] = total
            for x in range(radius):
                padded[x], middle[width + x] = middle[0], middle[width - 1]
            for x in range(width):
                total = np.float32(0)
                for tap in range(len(weights)):
                    total += weights[tap] * padded[x + tap]
                blurred[x] = total
            for x in range(out.shape[2]):
                out[plane, y, x] = blurred[np.uint64(step * x)]


@kernel
def _differentiate(before: Array, now: Array, after: Array, lines: Array, products: Array, votes: Array) -> None:
    """The six products of the x, y and t gradients, and on the grid, each pixel's votes for the histograms."""
    height, width = now.shape
    half, zero = np.float32(0.5), np.float32(0)
    dx, dy, dt = lines[0], lines[1], lines[2]
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        dx[0], dx[width - 1] = half * (now[y, 1] - now[y, 0]), half * (now[y, width - 1] - now[y, width - 2])
        for x in range(width - 2):
            dx[x + 1] = half * (now[y, x + 2] - now[y, x])
        for x in range(width):
            dy[x] = half * (now[below, x] - now[above, x])
        for x in range(width):
            dt[x] = half * (after[y, x] - before[y, x])
        plane = 0
        for first in range(3):
            for second in range(first, 3):
                for x in range(width):
                    products[plane, y, x] = lines[first, x] * lines[second, x]
                plane += 1
        if y % GRID_STEP or y // GRID_STEP >= votes.shape[1]:
            continue
        row = y // GRID_STEP
        for x in range(votes.shape[2]):
            gx, gy, gt = dx[GRID_STEP * x], dy[GRID_STEP * x], dt[GRID_STEP * x]
            # A gradient is split between the two nearest of 0, 45, 90 and 135 degrees, as sides of a parallelogram.
            diagonal = np.float32(math.sqrt(2)) * min(abs(gx), abs(gy))
            votes[0, row, x] = max(abs(gx) - abs(gy), zero)
            votes[1, row, x] = diagonal if gx * gy > 0 else zero
            votes[2, row, x] = max(abs(gy) - abs(gx), zero)
            votes[3, row, x] = zero if gx * gy > 0 else diagonal
            # The change in time votes for the way that the edge travels: right, down, left or up.
            travel = -gt / np.sqrt(gx * gx + gy * gy + np.float32(1))
            votes[4, row, x] = max(travel * gx, zero)
            votes[5, row, x] = max(travel * gy, zero)
            votes[6, row, x] = max(-travel * gx, zero)
            votes[7, row, x] = max(-travel * gy, zero)


@kernel
def _respond(tensor: Array, k: float, out: Array) -> None:
    for i in range(len(out)):
        xx, xy, xt, yy, yt, tt = tensor[0, i], tensor[1, i], tensor[2, i], tensor[3, i], tensor[4, i], tensor[5, i]
        determinant = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
        trace = xx + yy + tt
        out[i] = determinant - k * trace * trace * trace


@kernel
def _find_peaks(before: Array, now: Array, after: Array, threshold: float, found: Array) -> int:
    """Put the flat indices of maxima over their 26 neighbours into `found`, and return how many there are."""
    count = 0
    for y in range(1, now.shape[0] - 1):
        for x in range(1, now.shape[1] - 1):
            value = now[y, x]
            if value <= threshold or value <= before[y, x] or value < after[y, x] or value < now[y, x + 1]:
                continue
            highest = value
            for row in range(y - 1, y + 2):
                for column in range(x - 1, x + 2):
                    highest = max(highest, before[row, column], now[row, column], after[row, column])
            if value == highest:
                found[count] = y * now.shape[1] + x
                count += 1
    return count


@kernel
def _sum_blocks(votes: Array, time: int, reach: int, points: Array, out: Array) -> None:
    """Sum the votes in 3x3 blocks around each point, over the `reach` frames before it and after it."""
    length, _, height, width = votes.shape
    side = 3 * BLOCK_SIDE
    for point in range(len(points)):
        top, left = points[point, 0] - side // 2, points[point, 1] - side // 2
        for step in range(2 * reach):
            later = step // reach
            frame = (time - reach + step + later) % length
            for vote in range(8):
                for y in range(max(top, 0), min(top + side, height)):
                    for block in range(3):
                        total = np.float32(0)
                        for offset in range(BLOCK_SIDE):
                            x = left + BLOCK_SIDE * block + offset
                            if 0 <= x < width:
                                total += votes[frame, vote, y, x]
                        out[point, vote // 4, later, (y - top) // BLOCK_SIDE, block, vote % 4] += total
