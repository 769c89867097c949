"""The inner loops of the space-time interest points. Each is kept simple enough for the compiler to vectorise."""

import math

import numpy as np

from streamer.arrays import Array
from streamer.kernels import kernel

# The response is smooth enough to be kept at every second pixel. Those are the grid that points lie on.
GRID_STEP = 2
BLOCK_SIDE = 3


@kernel
def block_means(frame: Array, side: int, line: Array, out: Array) -> None:
    """Fill `out` with the means of blocks of `side` x `side` pixels. `line` is scratch space."""
    share = np.float32(1 / side**2)
    for y in range(out.shape[0]):
        for x in range(frame.shape[1]):
            line[x] = share * np.float32(frame[side * y, x])
        for row in range(side * y + 1, side * y + side):
            for x in range(frame.shape[1]):
                line[x] += share * np.float32(frame[row, x])
        for x in range(out.shape[1]):
            out[y, x] = line[np.uint64(side * x)]
        for offset in range(1, side):
            for x in range(out.shape[1]):
                out[y, x] += line[np.uint64(side * x + offset)]


@kernel
def blend(ring: Array, first: int, weights: Array, out: Array) -> None:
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
def blur(planes: Array, weights: tuple[float, ...], step: int, scratch: Array, out: Array) -> None:
    """Filter each plane both ways, repeating its edges, and keep every `step`th pixel."""
    _, height, width = planes.shape
    _, rows, columns = out.shape
    radius = len(weights) // 2
    # Padded rows lie end to end, so that one long loop filters them all.
    pitch = width + 2 * radius
    padded, blurred = scratch[0], scratch[1]
    for plane in range(len(planes)):
        for y in range(rows):
            first = y * pitch + radius
            for x in range(width):
                total = np.float32(0)
                for tap in range(len(weights)):
                    total += weights[tap] * planes[plane, min(max(step * y + tap - radius, 0), height - 1), x]
                padded[np.uint64(first + x)] = total
            for x in range(radius):
                padded[first - 1 - x], padded[first + width + x] = padded[first], padded[first + width - 1]
        for i in range(rows * pitch - 2 * radius):
            total = np.float32(0)
            for tap in range(len(weights)):
                total += weights[tap] * padded[i + tap]
            blurred[i] = total
        for y in range(rows):
            for x in range(columns):
                out[plane, y, x] = blurred[np.uint64(y * pitch + step * x)]


@kernel
def differentiate(before: Array, now: Array, after: Array, gradients: Array, on_grid: Array) -> None:
    """The x, y and t gradients, at every pixel and on the grid."""
    height, width = now.shape
    half = np.float32(0.5)
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        gradients[0, y, 0] = half * (now[y, 1] - now[y, 0])
        gradients[0, y, width - 1] = half * (now[y, width - 1] - now[y, width - 2])
        for x in range(width - 2):
            gradients[0, y, x + 1] = half * (now[y, x + 2] - now[y, x])
        for x in range(width):
            gradients[1, y, x] = half * (now[below, x] - now[above, x])
        for x in range(width):
            gradients[2, y, x] = half * (after[y, x] - before[y, x])
    for axis in range(3):
        for y in range(on_grid.shape[1]):
            for x in range(on_grid.shape[2]):
                on_grid[axis, y, x] = gradients[axis, GRID_STEP * y, GRID_STEP * x]


@kernel
def multiply(gradients: Array, products: Array) -> None:
    """xx, xy, xt, yy, yt and tt of flat gradients."""
    plane = 0
    for first in range(3):
        for second in range(first, 3):
            a, b, out = gradients[first], gradients[second], products[plane]
            for i in range(len(out)):
                out[i] = a[i] * b[i]
            plane += 1


@kernel
def vote(gradients: Array, votes: Array) -> None:
    """What flat gradients add to the four bins of orientation, and to the four of travel."""
    zero = np.float32(0)
    # A gradient is split between the two nearest of 0, 45, 90 and 135 degrees, as the sides of a parallelogram.
    for i in range(votes.shape[1]):
        gx, gy = gradients[0, i], gradients[1, i]
        diagonal = np.float32(math.sqrt(2)) * min(abs(gx), abs(gy))
        votes[0, i] = max(abs(gx) - abs(gy), zero)
        votes[1, i] = diagonal if gx * gy > 0 else zero
        votes[2, i] = max(abs(gy) - abs(gx), zero)
        votes[3, i] = zero if gx * gy > 0 else diagonal
    # The change in time votes for the way that the edge travels: right, down, left or up.
    for i in range(votes.shape[1]):
        gx, gy = gradients[0, i], gradients[1, i]
        travel = -gradients[2, i] / np.sqrt(gx * gx + gy * gy + np.float32(1))
        votes[4, i] = max(travel * gx, zero)
        votes[5, i] = max(travel * gy, zero)
        votes[6, i] = max(-travel * gx, zero)
        votes[7, i] = max(-travel * gy, zero)


@kernel
def respond(tensor: Array, k: np.float32, out: Array) -> None:
    for i in range(len(out)):
        xx, xy, xt, yy, yt, tt = tensor[0, i], tensor[1, i], tensor[2, i], tensor[3, i], tensor[4, i], tensor[5, i]
        determinant = xx * (yy * tt - yt * yt) - xy * (xy * tt - yt * xt) + xt * (xy * yt - yy * xt)
        trace = xx + yy + tt
        out[i] = determinant - k * trace * trace * trace


@kernel
def find_peaks(before: Array, now: Array, after: Array, threshold: float, found: Array) -> int:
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
def sum_blocks(votes: Array, time: int, reach: int, points: Array, out: Array) -> None:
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
