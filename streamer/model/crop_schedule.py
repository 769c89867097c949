"""Decides which tracklets are worth a crop through the picture networks."""

from collections.abc import Callable, Iterator, Sequence

from streamer.media.picture import WHOLE
from streamer.model.geometry import share_inside
from streamer.model.token_bucket import TokenBucket
from streamer.model.tracklet import LEAST_SCORE, Tracklet

TOKENS_PER_SECOND, CAPACITY, RESERVE = 0.4, 16.0, 6.0
PER_CONCEPT = 2
SPECK = 0.001  # of the picture: a smaller thing that never moves could not pass anyway


class CropSchedule:
    """The state for one run of pictures. The first `concepts` columns of a tracklet's scores are those of concepts."""

    def __init__(self, concepts: int) -> None:
        self._concepts, self._tokens = concepts, TokenBucket(per_second=TOKENS_PER_SECOND, capacity=CAPACITY)

    def choose(self, tracklets: Sequence[Tracklet], has_time: Callable[[], bool]) -> list[Tracklet]:
        """Those to crop in this second. The reserve is for a concept's first moving subject."""
        self._tokens.refill()
        chosen: list[Tracklet] = []
        for one, reserve in sorted(self._candidates(tracklets), key=lambda pair: pair[1]):
            if one.needs_crop and one not in chosen and self._tokens.take(1, keeping=reserve, provided=has_time):
                chosen.append(one)
        return chosen

    def _candidates(self, tracklets: Sequence[Tracklet]) -> Iterator[tuple[Tracklet, float]]:
        """Each with the tokens that its crop must leave."""
        present = [one for one in tracklets if one.alive and (one.foreground or share_inside(WHOLE, one.box) > SPECK)]
        for column in range(self._concepts):
            found = [one for one in present if one.scores[column] >= LEAST_SCORE]
            found.sort(key=lambda one: -one.scores[column])
            moving = [one for one in found if one.moving]
            # In traffic, the one that moves speaks for all of its kind.
            for group, most in (moving, 1), (found, 0 if len(moving) > 1 else PER_CONCEPT):
                first = group[:1] if all(one.features is None for one in group[1:]) else []
                fresh = [one for one in group[:most] if not one.age]
                yield from ((one, 0 if one in first and one.foreground else RESERVE) for one in fresh)
        unclassified = [one for one in present if not one.age and one.scores[: self._concepts].max() < LEAST_SCORE]
        yield from ((one, RESERVE / (1 + one.moving)) for one in unclassified if one.moving or not one.hits)
