"""Which of a detector's classes are tracked, and which it confuses with each other."""

from collections.abc import Sequence

import numpy as np

from streamer.arrays import Array
from streamer.errors import UsageError, unknown

ANIMALS = ("cat", "dog", "horse", "sheep", "cow", "bear")
# A deer is now a dog, now a cow and now a person, so these need a clear vote.
CLEAR_MAJORITY, FEWEST_VOTES, STRAY_VOTES = 0.9, 1.5, 0.05
LOOKALIKES = (
    ("car", "truck", "bus"),
    ("bicycle", "motorcycle"),
    ANIMALS,
    ("backpack", "handbag", "suitcase"),
)


class Classes:
    """Lookalikes form one family, whose probabilities add up. A vote over the track then names the class."""

    def __init__(self, known: Sequence[str], wanted: Sequence[str]) -> None:
        for name in wanted:
            if name not in known:
                raise UsageError(unknown("object class", name, known))
        self.known, self.wanted = tuple(known), tuple(wanted)
        self._animals, self._wanted = np.isin(known, ANIMALS), np.isin(known, wanted)
        families = sorted({next((group for group in LOOKALIKES if name in group), (name,)) for name in wanted})
        self._members = np.array([[name in family for family in families] for name in known], np.float32)

    def by_family(self, scores: Array) -> Array:
        """From (..., classes) to (..., wanted families)."""
        return np.asarray(np.minimum(scores @ self._members, 1))

    def elected(self, votes: Array, family: int, close_up: bool | None) -> str | None:
        """The class with the most votes, if it is wanted and of that family. `close_up` is whether one agreed."""
        best, for_animals = int(votes.argmax()), votes[self._animals].sum()
        if self._animals[best]:
            for_wanted = votes[self._animals & self._wanted].sum()
            clear = votes[best] >= FEWEST_VOTES and for_wanted >= CLEAR_MAJORITY * for_animals
        else:
            clear = close_up is not False or for_animals < STRAY_VOTES * votes[best]
        return self.known[best] if clear and self._wanted[best] and self._members[best, family] else None
