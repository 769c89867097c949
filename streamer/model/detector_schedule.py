"""Decides where the detector looks: one look is one run of it, on the whole picture or a crop.

Only the pictures and their times count, never the speed of the machine.
"""

import enum
import math
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE
from streamer.media.second import Region, Second
from streamer.model.detector_crops import tight_crop, wide_crop
from streamer.model.geometry import is_among, share_inside
from streamer.model.token_bucket import TokenBucket
from streamer.model.tracklet import Tracklet
from streamer.views.activity import Changes
from streamer.views.appearance import Appearance
from streamer.views.blobs import subjects
from streamer.views.filters import dilated

# Seconds between looks at the whole picture: if it has become another, and if not.
SURVEY_CHANGED, SURVEY_EVERY = 10, 60
# The token bucket, in looks at the whole picture. The reserve is for what moves in a scene that was calm.
TOKENS_PER_SECOND, CAPACITY, RESERVE = 0.25, 9.0, 3.0
CROP_PRICE = 0.5
# Edited and hand-held video shows its subjects large, where the classifiers see them, so there a look costs more.
# So it does in steady traffic, where it would mostly find what is known.
HIGHEST_PRICE, PRICE_MEMORY = 5.0, 0.97
GRACE = 2.0  # cuts: a pet at the lens, or a switch to night mode, is not yet an edited film
CLOSE = 0.15  # of the picture
FRUITLESS_FOR, CONFIRM_WITHIN = 20, 2.5  # seconds
# In seconds: how long the places that traffic takes are remembered, how soon they are known, and how long one is new.
TRAFFIC_MEMORY, TRAFFIC_KNOWN, NEW_FOR = 20, 6, 2


class Reason(enum.Enum):
    URGENT = enum.auto()
    """It may draw on the reserve."""
    NEWCOMER = enum.auto()
    """Likewise, and at the lowest price: in steady traffic, something moves where nothing did."""
    ROUTINE = enum.auto()
    CONFIRMING = enum.auto()


class DetectorSchedule:
    """The state for one run of pictures."""

    def __init__(self) -> None:
        self._tokens, self._price = TokenBucket(per_second=TOKENS_PER_SECOND, capacity=CAPACITY), 0.0
        self._surveyed_at = self._searched_at = -math.inf
        self._scene: Appearance | None = None
        self._recent: deque[tuple[float, Region]] = deque(maxlen=2 * FRUITLESS_FOR)
        self._traffic: deque[Array] = deque(maxlen=TRAFFIC_MEMORY)

    def choose(
        self, second: Second, changes: Changes | None, regions: Sequence[Region], tracklets: Sequence[Tracklet]
    ) -> list[Region]:
        """The places to look at in this second. `regions` are the changes that no tracklet accounts for."""
        self._tokens.refill()
        if changes:
            close = any(one.likely and one.foreground and share_inside(WHOLE, one.box) > CLOSE for one in tracklets)
            rise = changes.cut + changes.camera_moves / 2 + _is_busy(tracklets) / 4 + close / 8
            self._price = self._price * PRICE_MEMORY + rise
            self._traffic.append(changes.moving)
            if changes.cut or changes.camera_moves:
                self._traffic.clear()
        places: list[Region] = []
        if second.hurried or second.picture is None:
            return places
        for subject, reason in self._candidates(second, changes, regions, tracklets):
            if any(share_inside(subject, place) > 0.9 for place in places):
                continue
            # The detector's errors depend on scale, so a second opinion is worth more at another.
            place = wide_crop(subject) if reason is Reason.CONFIRMING else tight_crop(subject, second.picture)
            markup = 1 if reason is Reason.NEWCOMER else float(np.clip(self._price - GRACE, 1, HIGHEST_PRICE))
            price = (1 if place == WHOLE else CROP_PRICE) * markup
            reserve = 0 if reason in (Reason.URGENT, Reason.NEWCOMER) else RESERVE
            if self._tokens.take(price, keeping=reserve, provided=second.has_time):
                self._recent.append((second.start, subject))
                places.append(place)
                self._searched_at = self._searched_at if reason is Reason.CONFIRMING else second.start
        if WHOLE in places:
            self._surveyed_at, self._scene = second.start, Appearance.of(second, WHOLE) if changes else None
        return places

    def _candidates(
        self, second: Second, changes: Changes | None, regions: Sequence[Region], tracklets: Sequence[Tracklet]
    ) -> Iterator[tuple[Region, Reason]]:
        """What is worth a look, best first."""
        now = second.start
        busy = _is_busy(tracklets)
        by_novelty = sorted((self._looks_at(region, now), index) for index, region in enumerate(regions))
        if self._surveyed_at == -math.inf or (changes and changes.cut):
            yield WHOLE, _urgent_if(self._price < GRACE + 2)
        if self._price > GRACE + 2:
            yield from ((region, Reason.NEWCOMER) for region in self._off_the_traffic())
        for looks, index in by_novelty:
            yield regions[index], _urgent_if(looks < 2 and not busy)
        likeliest = sorted((one for one in tracklets if one.likely), key=lambda one: -one.scores.max())
        yield from ((one.box, _urgent_if(not busy and not one.moving)) for one in likeliest if one.stale)
        # A thin figure leaves a box that looks much the same without it, so one that seems to have stopped is checked.
        calm = [one for one in likeliest if not (changes and is_among(one.box, changes.regions))]
        yield from ((one.box, Reason.ROUTINE) for one in calm if one.seen_changing and not one.age)
        # A second look confirms the first of its kind. It comes soon or never, since each may turn up more to confirm.
        confirmed = {one.kind for one in likeliest if one.hits > 1}
        fresh = [one for one in likeliest if one.kind not in confirmed and not one.misses]
        if fresh and now - self._searched_at < CONFIRM_WITHIN:
            yield fresh[0].box, Reason.CONFIRMING
        waited = now - self._surveyed_at + 0.5  # the half keeps rounding in `now` from deciding anything
        scene = self._scene if changes else None  # without frames, there is nothing to compare it with
        if waited > SURVEY_EVERY or (waited > SURVEY_CHANGED and not (scene and scene.remains(second))):
            yield WHOLE, _urgent_if(waited > 2 * SURVEY_EVERY)

    def _off_the_traffic(self) -> list[Region]:
        """The largest thing that moves where nothing lately has."""
        if len(self._traffic) < TRAFFIC_KNOWN + NEW_FOR:
            return []
        usual = dilated(np.any(list(self._traffic)[:-NEW_FOR], axis=0))
        return [blob.region for blob in subjects(self._traffic[-1] & ~usual)[:1]]

    def _looks_at(self, region: Region, now: float) -> int:
        """How often the detector was lately sent there. Leaves and water would otherwise use up the reserve."""
        return sum(now - time < FRUITLESS_FOR and share_inside(region, earlier) > 0.3 for time, earlier in self._recent)


def _is_busy(tracklets: Sequence[Tracklet]) -> bool:
    return sum(one.likely and one.alive and (one.moving or one.lost > 0) for one in tracklets) > 1


def _urgent_if(condition: bool) -> Reason:
    return Reason.URGENT if condition else Reason.ROUTINE
