"""Decides, second by second, whether a model's strong picture view is worth its cost."""

from collections.abc import Callable

import numpy as np

from streamer.model.concept import sigmoid
from streamer.model.model import Model
from streamer.parts import Array


class Gate:
    """The cascade's state for one run of pictures."""

    def __init__(self, model: Model) -> None:
        assert model.cascade is not None
        self._cascade = model.cascade
        self._cheap_voters = [
            (voter, concept.doubt or (0.0, 1.0))
            for concept in model.concepts.values()
            if any(self._cascade.strong in voter.views for voter in concept.voters.values())
            for voter in concept.voters.values()
            if voter.views == (self._cascade.cheap,)
        ]
        self._asked_about: Array | None = None
        self._answer: Array | None = None

    def strong(self, cheap: Array, describe: Callable[[], Array | None], *, hurried: bool) -> Array | None:
        """The strong view's descriptors for a second whose cheap features are `cheap`: new, remembered or none."""
        direction = cheap / (np.linalg.norm(cheap) + 1e-9)
        if self._asked_about is not None and 1 - direction @ self._asked_about < self._cascade.change:
            return self._answer
        if hurried or not self._in_doubt(cheap):
            return None
        self._asked_about, self._answer = direction, describe()
        return self._answer

    def _in_doubt(self, cheap: Array) -> bool:
        doubts = (low <= sigmoid(voter.logits(cheap[None]))[0] <= high for voter, (low, high) in self._cheap_voters)
        return not self._cheap_voters or any(doubts)
