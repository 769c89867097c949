"""What a concept keeps of its labels: a summary of the examples, and the marks that correct it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamer.arrays import Array
from streamer.serialization import Serializable
from streamer.views.base import View
from streamer.views.patches import unit

# A patch is new when its cosine distance to every marked patch is over this, plus twice the picture's median
# distance, up to a limit: other light or a nudge to the camera moves all patches a little.
NEW_PATCH, MAX_DRIFT = 0.13, 0.1
# Nearer than this, two windows are the same but for rounding.
SAME = 1e-3


@dataclass(frozen=True)
class Span(Serializable, kind="span"):
    """Names a label in reports. `file` has no folder, since models are passed on."""

    file: str
    start: float
    end: float | None
    present: bool
    presumed: bool = False
    """Nobody labelled it: it is the time around a label."""

    def __str__(self) -> str:
        until = "" if self.end is None else f" to {self.end:g} s"
        return self.file + (f" from {self.start:g} s{until}" if self.start or until else "")


@dataclass(frozen=True)
class Summary(Serializable, kind="summary"):
    """Some windows of each labelled span."""

    spans: tuple[Span, ...]
    span_indices: Array
    features: Array
    """Packed unit vectors, in the last axis."""

    @classmethod
    def of(cls, windows: Sequence[tuple[Span, Array]]) -> "Summary":
        places = {span: place for place, span in enumerate(dict.fromkeys(span for span, _ in windows))}
        indices = np.array([places[span] for span, _ in windows], int)
        return cls(tuple(places), indices, np.array([features for _, features in windows], np.int8))

    def extended(self, windows: Sequence[tuple[Span, Array]]) -> "Summary":
        """With those of `windows` that it lacks."""
        return Summary.of(
            list({(span, row.tobytes()): (span, row) for span, row in [*self.windows, *windows]}.values())
        )

    @property
    def windows(self) -> list[tuple[Span, Array]]:
        return [(self.spans[index], row) for index, row in zip(self.span_indices, self.features, strict=True)]

    @property
    def present(self) -> Array:
        return np.array([span.present for span in self.spans], bool)[self.span_indices]


@dataclass(frozen=True)
class Mark(Serializable, kind="mark"):
    """Windows that a concept got wrong. Its verdict stands for any window within the radius of one of them."""

    present: bool
    keys: Array
    """A packed sketch of each window."""
    radii: Array
    """Cosine distances."""
    patches: Array | None = None
    """On a fixed camera, where all windows are alike as wholes: the distinct patches of their pictures."""
    focus: Array | None = None
    """Those of the subjects or the movement that fired."""

    def distances(self, keys: Array) -> Array:
        """(its own keys, `keys`)"""
        return 1 - self._keys @ keys.T

    def fits(self, patches: Array, cells: Array | None = None) -> bool:
        """Whether a picture has all that a missed one had, or nothing that the false positives lacked.

        `cells` are those of one subject or movement, to judge that alone.
        """
        assert self.patches is not None
        asked, known = (unit(self.patches), patches) if self.present else (patches, unit(self.patches))
        distances = _nearest(asked, known)
        tolerance = NEW_PATCH + 2 * min(np.median(distances), MAX_DRIFT)
        if self.present or cells is None:
            return bool(distances.max() <= tolerance)
        # Boxes waver, so only half of one need be in focus. The rest must still be nothing new.
        focused = 0 if self.focus is None else (_nearest(patches[cells], unit(self.focus)) <= tolerance).sum()
        return bool(2 * focused >= cells.sum() and (distances[cells] <= tolerance).all())

    @cached_property
    def _keys(self) -> Array:
        return unit(self.keys)


@dataclass(frozen=True)
class Memory(Serializable, kind="memory"):
    """For one sense of a concept. `view` says which windows resemble each other."""

    view: View
    summary: Summary
    marks: tuple[Mark, ...] = ()


def _nearest(patches: Array, known: Array) -> Array:
    return 1 - (patches @ known.T).max(axis=1, initial=-1)
