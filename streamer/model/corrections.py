"""Whether a window resembles one that the user marked, and so takes the user's verdict."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region, Second
from streamer.model.concept import Concept
from streamer.model.memory import SAME, Mark, Memory
from streamer.model.model import Model
from streamer.views.activity import Activity, Changes
from streamer.views.base import View
from streamer.views.patches import CELLS, PATCHES, cells_in, cells_of, sketch


class Observation:
    """One window as marks see it. Its patches are costly, and are described only once a mark is near."""

    def __init__(self, describe: Callable[[View, Second], Array | None], seconds: Sequence[Second]) -> None:
        self._describe, self._seconds, self._middle = describe, seconds, seconds[len(seconds) // 2]
        self._keys: dict[str, Array | None] = {}

    def key(self, view: View) -> Array | None:
        if view.key not in self._keys:
            described = (self._describe(view, second) for second in self._seconds)
            vector = view.encoder.window([None if one is None else view.encoder.slice(one) for one in described])
            self._keys[view.key] = None if vector is None else sketch(vector)
        return self._keys[view.key]

    @cached_property
    def patches(self) -> Array | None:
        described = self._describe(PATCHES, self._middle)
        return None if described is None else described.reshape(CELLS, -1)

    def movement(self, model: Model, concept: Concept) -> Array | None:
        """The cells that move, if the concept is about nothing else."""
        if not (view := _movement_view(model, concept)):
            return None
        described = self._describe(view, self._middle)
        return np.zeros(CELLS, bool) if described is None else cells_of(Changes.of(described).moving)

    def fits(self, mark: Mark, cells: Array | None = None) -> bool:
        return mark.patches is None or (self.patches is not None and mark.fits(self.patches, cells))

    def verdicts(self, model: Model, concept: Concept) -> dict[str, bool | None]:
        """For each sense that has marks."""
        memories = marked(concept)
        movement = self.movement(model, concept) if memories else None
        return {sense: self._verdict(memory, movement) for sense, memory in memories.items()}

    def denies(self, memory: Memory, subject: Region) -> bool:
        return self._verdict(memory, cells_in(subject)) is False

    def _verdict(self, memory: Memory, cells: Array | None) -> bool | None:
        """Whether the nearest mark that reaches this window, or the thing in its `cells`, says present."""
        if not memory.marks or (key := self.key(memory.view)) is None:
            return None
        near = []
        for mark in memory.marks:
            distances = mark.distances(key)
            if len(within := distances[distances <= mark.radii]):
                near.append((within.min(), mark))
        near.sort(key=lambda pair: pair[0])
        # In the very window that was marked, the verdict is on the whole picture.
        return next((mark.present for away, mark in near if self.fits(mark, cells if away > SAME else None)), None)


def marked(concept: Concept) -> dict[str, Memory]:
    """The memories that hold marks, for the senses that the concept is looked for by."""
    return {sense: memory for sense, memory in concept.memories.items() if memory.marks and sense in concept.senses}


def correction_views(models: Iterable[Model]) -> list[View]:
    """The views that marks need in every second."""
    return [memory.view for memory in _memories(models)]


def occasional_views(models: Iterable[Model]) -> list[View]:
    """The views that marks need only near them."""
    return [PATCHES] * any(mark.patches is not None for memory in _memories(models) for mark in memory.marks)


def _memories(models: Iterable[Model]) -> list[Memory]:
    return [memory for model in models for concept in model.concepts.values() for memory in marked(concept).values()]


def _movement_view(model: Model, concept: Concept) -> View | None:
    views = [model.views[name] for voter in concept.voters.values() for name in voter.views]
    return views[0] if all(isinstance(view, Activity) for view in views) else None
