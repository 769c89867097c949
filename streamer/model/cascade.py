"""Decides, second by second, whether a model's strong picture view is worth its cost."""

import math
from collections.abc import Callable

import numpy as np

from streamer.arrays import Array
from streamer.model.model import Cascade
from streamer.model.windows import WINDOW

# Up to this many times the cascade's `change`, a scene is only drifting, and an answer stands for some seconds.
DRIFT = 3
SECONDS_OF_DRIFT = 9
# A cosine distance between cheap descriptors that means a new scene or subject, and not the last one having moved.
CUT = 0.5
# Cuts are looked at at once, out of an allowance, so that quick editing cannot make every second costly.
CUTS_IN_A_ROW = 3
SECONDS_PER_CUT = 8


class Gate:
    """The cascade's state for one run of pictures. While they keep changing, the strong view runs once in every window.

    Only the pictures and their times decide this: never the speed of the machine, nor which concepts are wanted.
    """

    def __init__(self, cascade: Cascade) -> None:
        self._cascade = cascade
        self._asked_about: Array | None = None
        self._answer: Array | None = None
        self._asked_at = self._cuts_paid_until = -math.inf

    def strong(
        self, cheap: Array, describe: Callable[[], Array | None], *, start: float, has_time: Callable[[], bool]
    ) -> Array | None:
        """The strong view's descriptors for the second at `start`, given its cheap ones: new, remembered or none."""
        direction = cheap / (np.linalg.norm(cheap) + 1e-9)
        distance = math.inf if self._asked_about is None else 1 - direction @ self._asked_about
        age = start - self._asked_at + 0.5  # the half keeps rounding in `start` from deciding anything
        if distance < self._cascade.change * (DRIFT if age < SECONDS_OF_DRIFT else 1):
            return self._answer
        if (age < WINDOW and not (distance > CUT and self._pay(start))) or not has_time():
            return None
        self._asked_about, self._asked_at = direction, start
        self._answer = describe()
        return self._answer

    def _pay(self, start: float) -> bool:
        """Take one cut from the allowance, if it holds one."""
        paid_until = max(self._cuts_paid_until, start) + SECONDS_PER_CUT
        if affordable := paid_until <= start + CUTS_IN_A_ROW * SECONDS_PER_CUT:
            self._cuts_paid_until = paid_until
        return affordable
