"""Decides which sightings are worth a crop through the picture networks."""

from collections.abc import Iterator, Sequence

from streamer.media.picture import WHOLE
from streamer.model.allowance import Allowance
from streamer.model.places import share_inside
from streamer.model.sighting import LEAST_SCORE, Sighting

EARNED_PER_SECOND, MOST_SAVED, RESERVE = 0.4, 16.0, 6.0
WITNESSES = 2  # for a concept
SPECK = 0.001  # of the picture: a smaller thing that never stirs could not pass anyway


class Crops:
    """The state for one run of pictures. The first `concepts` columns of a sighting's scores are those of concepts."""

    def __init__(self, concepts: int) -> None:
        self._concepts, self._allowance = concepts, Allowance(per_second=EARNED_PER_SECOND, most=MOST_SAVED)

    def choose(self, sightings: Sequence[Sighting]) -> list[Sighting]:
        """Those to crop in this second. The reserve is for a concept's first witness that stirs."""
        self._allowance.pass_second()
        chosen: list[Sighting] = []
        for one, first in sorted(self._wishes(sightings), key=lambda wish: not wish[1]):
            if one.needs_crop and one not in chosen and self._allowance.pay(1, keeping=0 if first else RESERVE):
                chosen.append(one)
        return chosen

    def _wishes(self, sightings: Sequence[Sighting]) -> Iterator[tuple[Sighting, bool]]:
        present = [one for one in sightings if one.believed and (one.stirred or share_inside(WHOLE, one.box) > SPECK)]
        for column in range(self._concepts):
            found = [one for one in present if one.scores[column] >= LEAST_SCORE]
            found.sort(key=lambda one: -one.scores[column])
            for group, most in ([one for one in found if one.moving], 1), (found, WITNESSES):
                unwitnessed = all(one.features is None for one in group[1:])
                yield from (
                    (one, one is group[0] and one.stirred and unwitnessed) for one in group[:most] if not one.age
                )
        unnamed = [one for one in present if not one.age and one.scores[: self._concepts].max() < LEAST_SCORE]
        yield from ((one, False) for one in unnamed if one.moving or not one.looks)
