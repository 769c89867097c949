"""One model's views of a run of seconds, and what its voters say of the latest window."""

from collections import deque
from collections.abc import Callable

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region, Second
from streamer.model.cascade import Gate
from streamer.model.concept import Concept
from streamer.model.model import Model
from streamer.model.windows import WINDOW
from streamer.views.base import View

DescribeView = Callable[[View, Second], Array | None]


class WindowBuffer:
    def __init__(self, model: Model, describe: DescribeView, describe_gated: DescribeView | None = None) -> None:
        self._model, self._describe, self._describe_gated = model, describe, describe_gated or describe
        self._gate = Gate(model.cascade) if model.cascade else None
        self._slices: dict[str, deque[Array | None]] = {name: deque(maxlen=WINDOW) for name in model.views}
        self._descriptors: dict[str, deque[Array | None]] = {name: deque(maxlen=WINDOW) for name in model.views}
        self._features: dict[tuple[str, ...], Array | None] = {}

    def push(self, second: Second) -> None:
        cascade = self._model.cascade
        for name, view in self._model.views.items():
            if cascade is None or name != cascade.strong:
                self._add(name, self._describe(view, second))
        if cascade and self._gate:
            strong = self._model.views[cascade.strong]
            cheap = self._model.views[cascade.cheap].encoder.window([self._slices[cascade.cheap][-1]])
            answer = None
            if cheap is not None:
                answer = self._gate.strong(
                    cheap, lambda: self._describe_gated(strong, second), start=second.start, has_time=second.has_time
                )
            self._add(cascade.strong, answer)
        self._features.clear()

    def votes(self, concept: Concept) -> dict[str, Array]:
        """The log-odds, of shape (1,), from each voter whose views are there."""
        features = {name: self._window(voter.views) for name, voter in concept.voters.items()}
        return {name: concept.voters[name].logits(row) for name, row in features.items() if row is not None}

    def region(self, concept: Concept) -> Region | None:
        """Where a voter places the concept in the window's middle second."""
        for voter in concept.voters.values():
            seconds = self._descriptors[voter.views[0]]
            if (middle := seconds[len(seconds) // 2]) is not None and (
                region := voter.scorer.region(middle, concept.threshold)
            ):
                return region
        return None

    def _add(self, name: str, descriptors: Array | None) -> None:
        self._descriptors[name].append(descriptors)
        self._slices[name].append(None if descriptors is None else self._model.views[name].encoder.slice(descriptors))

    def _window(self, views: tuple[str, ...]) -> Array | None:
        if views not in self._features:
            vectors = [self._model.views[name].encoder.window(self._slices[name]) for name in views]
            present = [vector for vector in vectors if vector is not None]
            self._features[views] = np.concatenate(present)[None] if len(present) == len(views) else None
        return self._features[views]
