"""A classifier for one fixed camera: is some part of the picture more like the examples than like its usual self?

This is naive Bayes nearest neighbour (Boiman, Shechtman and Irani, 2008) with the negatives tied to their place.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region
from streamer.model.memory import Summary
from streamer.model.scorers import Scorer
from streamer.views.patches import CELLS, COLUMNS, ROWS, SKETCH, unit

# Added to a ratio's denominator, so that two tiny distances decide nothing.
NOISE = 0.1
# A picture is the same camera's if a quarter of its tokens have this cosine to those of a reference.
SAME_SCENE = 0.6
NEARLY = 0.6


@dataclass(frozen=True)
class PatchMatcher(Scorer, kind="patch_matcher"):
    pictures: Summary
    """All that it was taught, so that it can be taught more."""
    references: Array
    """The indices of the `pictures` that show the scene without the concept."""
    exemplars: Array
    """Packed patches of the concept, which may turn up anywhere in its `area`."""
    extent: int
    """How many cells it takes."""
    area: Array | None = None
    """Bool (CELLS,), if it is not the whole picture."""

    def margins(self, features: Array) -> Array:
        """From -1 to 1. Another camera's picture gets -1."""
        frames = features.reshape(len(features), CELLS, -1)
        return np.where(same_scene(frames, self._references), pooled(self._by_cell(frames), self.extent), -1.0)

    def region(self, descriptors: Array, threshold: float) -> Region | None:
        """Around the cells that answer nearly as much as the strongest."""
        by_cell = self._by_cell(descriptors.reshape(1, CELLS, -1)).reshape(ROWS, COLUMNS)
        rows, columns = np.nonzero(by_cell > NEARLY * by_cell.max())
        if not len(rows):
            return None
        edges = columns.min() / COLUMNS, rows.min() / ROWS, (columns.max() + 1) / COLUMNS, (rows.max() + 1) / ROWS
        return Region(*map(float, edges))

    def _by_cell(self, frames: Array) -> Array:
        by_cell = responses((frames @ self._exemplars.T).max(axis=2), familiarity(frames, self._references))
        return by_cell if self.area is None else np.where(self.area, by_cell, -1.0)

    @cached_property
    def _references(self) -> Array:
        return unit(self.pictures.features[self.references])

    @cached_property
    def _exemplars(self) -> Array:
        return unit(self.exemplars)


def familiarity(frames: Array, references: Array) -> Array:
    """(frames, CELLS): each patch's cosine to the nearest that the references have in its place."""
    return (frames.swapaxes(0, 1) @ references.transpose(1, 2, 0)).max(axis=2).T


def same_scene(frames: Array, references: Array, least: float = SAME_SCENE) -> Array:
    alike = familiarity(unit(frames[..., :SKETCH]), unit(references[..., :SKETCH]))
    return np.quantile(alike, 0.75, axis=1) >= least


def responses(likeness: Array, familiar: Array) -> Array:
    """The difference of the two cosine distances over their sum."""
    return (likeness - familiar) / (2 - likeness - familiar + NOISE)


def pooled(by_cell: Array, extent: int) -> Array:
    return np.sort(by_cell, axis=1)[:, -extent:].mean(axis=1)
