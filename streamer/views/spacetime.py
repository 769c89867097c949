"""Laptev's space-time corner response at one scale, computed a frame at a time over ring buffers.

Each Gaussian in time is centred a few frames in the past, so that no filter reads a frame that has not arrived.
Before its first frame, a video is taken to have stood still.
"""

import math

import numpy as np

from streamer.arrays import Array
from streamer.views import spacetime_kernels as kernels
from streamer.views.spacetime_kernels import GRID_STEP

# Gaussians in space, in pixels of the shrunk frame: one before the gradients, and one over their products.
SIGMA, INTEGRATION_SIGMA = 1.0, 2.0
INTEGRATION_TAU_RATIO = 1.5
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
        kernels.blend(self._rows, time - len(weights) // 2, weights, out.reshape(-1))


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
        self._scratch = np.empty((2, height * (shape[1] + len(_INTEGRATION))), np.float32)
        self._gradients, self._on_grid = np.empty((3, height, width), np.float32), np.empty((3, *grid), np.float32)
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
        kernels.block_means(frame, self.shrink, self._scratch[0], self._shrunk)
        kernels.blur(self._shrunk[None], _SMOOTHING, 1, self._scratch, self._frames[time][None])
        if time == 0:
            self._frames.items[:] = self._smoothed.items[:] = self._frames[0].copy()

        time -= len(self._smoothing) // 2
        self._frames.smooth(time, self._smoothing, self._smoothed[time])
        time -= 1
        around = self._smoothed[time - 1], self._smoothed[time], self._smoothed[time + 1]
        kernels.differentiate(*around, self._gradients, self._on_grid)
        kernels.vote(self._on_grid.reshape(3, -1), self._votes[time].reshape(8, -1))
        kernels.multiply(self._gradients.reshape(3, -1), self._products.reshape(6, -1))
        kernels.blur(self._products, _INTEGRATION, GRID_STEP, self._scratch, self._tensors[time])
        if self._time == 0:
            self._tensors.items[:], self._votes.items[:] = self._tensors[time].copy(), self._votes[time].copy()

        time -= self._reach
        self._tensors.smooth(time, self._integration, self._tensor)
        kernels.respond(self._tensor.reshape(6, -1), self._k, self.responses[time].reshape(-1))

    def peaks(self, time: int, threshold: float, most: int) -> Array:
        """The strongest local maxima of the response at `time`, as int (count, 2): y and x in the whole frame."""
        here = self.responses[time]
        found = np.empty(here.size, np.intp)
        found = found[: kernels.find_peaks(self.responses[time - 1], here, self.responses[time + 1], threshold, found)]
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
        kernels.sum_blocks(self._votes.items, time, self._reach, points // (GRID_STEP * self.shrink), out)
        return out
