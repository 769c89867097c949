"""Decides where the detector looks. Only the pictures and their times count, never the speed of the machine."""

import enum
import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from streamer.media.picture import WHOLE
from streamer.media.second import Region, Second
from streamer.model.allowance import Allowance
from streamer.model.places import share_inside
from streamer.model.sighting import Sighting
from streamer.views.activity import Changes
from streamer.views.appearance import Appearance

# The detector's input has the area of a square of this many pixels a side.
WHOLE_SIDE, CROP_SIDE, PHOTO_SIDE = 384, 288, 608
# Seconds between looks at the whole picture: if it has become another, and if not.
SURVEY_CHANGED, SURVEY_EVERY = 10, 60
# The allowance, in looks at the whole picture. The reserve is for what moves in a scene that was calm.
EARNED_PER_SECOND, MOST_SAVED, RESERVE = 0.25, 9.0, 3.0
# Edited and hand-held video shows its subjects large, where the classifiers see them, so there a look costs more.
# So it does in steady traffic, where it would mostly find what is known.
HIGHEST_PRICE, PRICE_MEMORY = 5.0, 0.97
GRACE = 2.0  # cuts: a pet at the lens, or a switch to night mode, is not yet an edited film
CLOSE = 0.15  # of the picture
# A crop is this many times as large as its subject, and between these shares of the picture's sides.
CONTEXT, SMALLEST_CROP, LARGEST_CROP = 2.0, 0.5, 0.7
FRUITLESS_FOR, CONFIRM_WITHIN = 20, 2.5  # seconds


class Reason(enum.Enum):
    URGENT = enum.auto()
    """It may draw on the reserve."""
    ROUTINE = enum.auto()
    CONFIRMING = enum.auto()


class Looks:
    """The state for one run of pictures."""

    def __init__(self) -> None:
        self._allowance, self._price = Allowance(per_second=EARNED_PER_SECOND, most=MOST_SAVED), 0.0
        self._surveyed_at = self._searched_at = -math.inf
        self._scene: Appearance | None = None
        self._recent: deque[tuple[float, Region]] = deque(maxlen=2 * FRUITLESS_FOR)

    def choose(
        self, second: Second, changes: Changes | None, regions: Sequence[Region], sightings: Sequence[Sighting]
    ) -> list[Region]:
        """The places to look at in this second. `regions` are the changes that no sighting accounts for."""
        self._allowance.pass_second()
        if changes:
            close = any(one.likely and one.stirred and share_inside(WHOLE, one.box) > CLOSE for one in sightings)
            rise = changes.cut + changes.camera_moves / 4 + (close or _is_busy(sightings)) / 8
            self._price = self._price * PRICE_MEMORY + rise
        places: list[Region] = []
        if second.hurried or second.picture is None:
            return places
        for subject, reason in self._wishes(second, changes, regions, sightings):
            if any(share_inside(subject, place) > 0.9 for place in places):
                continue
            place = _crop_around(subject)
            price = (side_of(place) / WHOLE_SIDE) ** 2 * float(np.clip(self._price - GRACE, 1, HIGHEST_PRICE))
            if self._allowance.pay(price, keeping=0 if reason is Reason.URGENT else RESERVE):
                self._recent.append((second.start, subject))
                places.append(place)
                self._searched_at = self._searched_at if reason is Reason.CONFIRMING else second.start
        if WHOLE in places:
            self._surveyed_at, self._scene = second.start, Appearance.of(second, WHOLE) if changes else None
        return places

    def _wishes(
        self, second: Second, changes: Changes | None, regions: Sequence[Region], sightings: Sequence[Sighting]
    ) -> Iterator[tuple[Region, Reason]]:
        """What is worth a look, best first."""
        now = second.start
        busy = _is_busy(sightings)
        by_novelty = sorted((self._looks_at(region, now), index) for index, region in enumerate(regions))
        if self._surveyed_at == -math.inf or (changes and changes.cut):
            yield WHOLE, _urgent_if(self._price < GRACE + 2)
        for looks, index in by_novelty:
            yield regions[index], _urgent_if(looks < 2 and not busy)
        likeliest = sorted((one for one in sightings if one.likely), key=lambda one: -one.scores.max())
        yield from ((one.box, _urgent_if(not busy and not one.moving)) for one in likeliest if one.stale)
        # A second look confirms the first of its kind. It comes soon or never, since each may turn up more to confirm.
        confirmed = {one.kind for one in likeliest if one.looks > 1}
        fresh = [one for one in likeliest if one.kind not in confirmed and not one.misses]
        if fresh and now - self._searched_at < CONFIRM_WITHIN:
            yield fresh[0].box, Reason.CONFIRMING
        waited = now - self._surveyed_at + 0.5  # the half keeps rounding in `now` from deciding anything
        scene = self._scene if changes else None  # without frames, there is nothing to compare it with
        if waited > SURVEY_EVERY or (waited > SURVEY_CHANGED and not (scene and scene.remains(second))):
            yield WHOLE, _urgent_if(waited > 2 * SURVEY_EVERY)

    def _looks_at(self, region: Region, now: float) -> int:
        """How often the detector was lately sent there. Leaves and water would otherwise use up the reserve."""
        return sum(now - time < FRUITLESS_FOR and share_inside(region, earlier) > 0.3 for time, earlier in self._recent)


def _is_busy(sightings: Sequence[Sighting]) -> bool:
    return sum(one.likely and one.believed and (one.moving or one.lost > 0) for one in sightings) > 1


def _urgent_if(condition: bool) -> Reason:
    return Reason.URGENT if condition else Reason.ROUTINE


def side_of(place: Region) -> int:
    return WHOLE_SIDE if place == WHOLE else CROP_SIDE


def _crop_around(subject: Region) -> Region:
    """A part of the picture's own shape, or all of it where that would be little less."""
    size = max(CONTEXT * (subject.right - subject.left), CONTEXT * (subject.bottom - subject.top), SMALLEST_CROP)
    if size > LARGEST_CROP:
        return WHOLE
    left = min(max((subject.left + subject.right - size) / 2, 0), 1 - size)
    top = min(max((subject.top + subject.bottom - size) / 2, 0), 1 - size)
    return Region(left, top, left + size, top + size)
