"""Decides, second by second, whether a model's strong picture view is worth its cost."""

import math
from collections.abc import Callable

import numpy as np

from streamer.model.concept import sigmoid
from streamer.model.model import Model
from streamer.model.windows import WINDOW
from streamer.parts import Array

# Up to this many times the cascade's `change`, a scene is only drifting, and an answer stands for some seconds.
DRIFT = 3
SECONDS_OF_DRIFT = 9
# A cosine distance between cheap descriptors that means a new scene or subject, and not the last one having moved.
CUT = 0.5
# Cuts are looked at at once, out of an allowance, so that quick editing cannot make every second costly.
CUTS_IN_A_ROW = 3
SECONDS_PER_CUT = 8


class Gate:
    """The cascade's state for one run of pictures.

    While the cheap view is in doubt and the picture keeps changing, the strong view runs once in every window.
    Only the pictures and their times decide this, never the speed of the machine.
    """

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
        self._asked_at = self._cuts_paid_until = -math.inf
        self._doubt_waits = False

    def strong(
        self, cheap: Array, describe: Callable[[], Array | None], *, start: float, hurried: bool
    ) -> Array | None:
        """The strong view's descriptors for the second at `start`, given its cheap ones: new, remembered or none."""
        direction = cheap / (np.linalg.norm(cheap) + 1e-9)
        distance = math.inf if self._asked_about is None else 1 - direction @ self._asked_about
        age = start - self._asked_at + 0.5  # the half keeps rounding in `start` from deciding anything
        if distance < self._cascade.change * (DRIFT if age < SECONDS_OF_DRIFT else 1):
            return self._answer
        self._doubt_waits = self._doubt_waits or self._in_doubt(cheap)
        if hurried or not self._doubt_waits:
            return None
        if age < WINDOW and not (distance > CUT and self._pay(start)):
            return None
        self._asked_about, self._asked_at, self._doubt_waits = direction, start, False
        self._answer = describe()
        return self._answer

    def _in_doubt(self, cheap: Array) -> bool:
        doubts = (low <= sigmoid(voter.logits(cheap[None]))[0] <= high for voter, (low, high) in self._cheap_voters)
        return not self._cheap_voters or any(doubts)

    def _pay(self, start: float) -> bool:
        """Take one cut from the allowance, if it holds one."""
        paid_until = max(self._cuts_paid_until, start) + SECONDS_PER_CUT
        if affordable := paid_until <= start + CUTS_IN_A_ROW * SECONDS_PER_CUT:
            self._cuts_paid_until = paid_until
        return affordable
