"""A bag of words: how often a window's descriptors fall near each entry of a codebook."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamer.arrays import Array
from streamer.errors import ModelError
from streamer.kernels import kernel
from streamer.views.base import Encoder

MAX_CELLS = 1024


@dataclass(frozen=True, kw_only=True)
class Words(Encoder, kind="words"):
    """A histogram that sums to 1. Training fills in `codebook`, and `scale` and `weights` if they are asked for."""

    size: int
    nearest: int = 1
    """How many words each descriptor adds a count to."""
    cells: int = 0
    """If not 0, a descriptor's last column is its cell, from 0, and each cell's histogram follows that of the whole."""
    standardise: bool = False
    idf: bool = False
    root: bool = False
    """Whether to take the histogram's square root, which suits linear and RBF classifiers."""
    codebook: Array | None = None
    """Float32 (words, columns), in units of `scale`. Scarce training data leaves fewer than `size` words."""
    scale: Array | None = None
    """With `standardise`: the standard deviation of each column."""
    weights: Array | None = None
    """With `idf`: the inverse document frequency of each word."""

    def __post_init__(self) -> None:
        if not 0 <= self.cells <= MAX_CELLS:
            raise ValueError(f"cells must be between 0 and {MAX_CELLS}, not {self.cells}")

    def points(self, descriptors: Array) -> Array:
        """Descriptors in the space of the codebook."""
        points = descriptors[:, :-1] if self.cells else descriptors
        return np.asarray(points if self.scale is None else points / self.scale, np.float32)

    def slice(self, descriptors: Array) -> Array:
        columns, half_norms = self._search
        cells = descriptors[:, -1].clip(0, self.cells - 1) if self.cells else np.zeros(len(descriptors))
        counts = np.zeros((max(self.cells, 1), len(half_norms)), np.float32)
        closeness = self.points(descriptors) @ columns
        closeness -= half_norms
        _count_nearest(closeness, min(self.nearest, len(half_norms)), cells.astype(np.intp), counts)
        return counts.ravel()

    def vector(self, total: Array) -> Array | None:
        counts = total.reshape(max(self.cells, 1), -1)
        if self.cells:
            counts = np.vstack([counts.sum(axis=0), counts])
        if self.weights is not None:
            counts = counts * self.weights
        # An empty histogram is evidence too: nothing moved, or the picture is blank.
        histogram = (counts.ravel() / (counts.sum() or 1)).astype(np.float32)
        return np.sqrt(histogram) if self.root else histogram

    @cached_property
    def _search(self) -> tuple[Array, Array]:
        """The nearest word to x has the largest x . word - |word|^2 / 2, so that one matrix product finds all."""
        if self.codebook is None:
            raise ModelError("the codebook of words has not been trained")
        columns = np.ascontiguousarray(self.codebook.T, np.float32)
        return columns, np.square(columns).sum(axis=0) / 2


@kernel
def _count_nearest(closeness: Array, nearest: int, cells: Array, counts: Array) -> None:
    """For each row of `closeness`, add 1 to the `nearest` largest columns in its cell's row of `counts`."""
    best = np.empty(nearest, np.float32)
    words = np.empty(nearest, np.intp)
    for row in range(len(closeness)):
        best[:] = -np.inf
        words[:] = 0
        bar = best[-1]
        for word, value in enumerate(closeness[row]):
            if value > bar:
                place = nearest - 1
                while place and value > best[place - 1]:
                    best[place], words[place] = best[place - 1], words[place - 1]
                    place -= 1
                best[place], words[place] = value, word
                bar = best[-1]
        for chosen in words:
            counts[cells[row], chosen] += 1
