"""The objects that the detector has found, carried from one look to the next by the picture's own changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE
from streamer.media.second import Region, Second
from streamer.model.places import has_own_change, is_among, moved_into, nearest_in_reach, share_inside, shared
from streamer.model.sighting import LEAST_SCORE, MOST_MISSES, STALE, Sighting
from streamer.networks.boxes import Detections
from streamer.views.activity import Changes
from streamer.views.appearance import LEAST_LIKENESS, Appearance
from streamer.views.frames import RATE

MOST_SIGHTINGS, MOST_OF_A_KIND = 16, 6
SAME_PLACE, NEARBY = 0.45, 0.2  # shares of the larger box
INSIDE = 0.7  # of a box's area
GONE = 0.4  # the likeness below which a box shows something else
MOVED = 0.8  # a moving thing's box is less alike than this, both half a second earlier and later
UNCONFIRMED = 0.7  # what is left of the scores of a still thing that a second look does not find


class Sightings:
    def __init__(self) -> None:
        self.all: list[Sighting] = []

    def follow(self, second: Second, changes: Changes) -> list[Region]:
        """Carry each sighting into this second. Gives the changed regions that none of them accounts for."""
        regions, accounted = changes.regions, set()
        for one in self.all:
            one.disturbed = one.disturbed or is_among(one.box, regions)
            likeness = one.appearance.likeness(second) if one.appearance else 0.0
            if likeness >= LEAST_LIKENESS:
                one.age, one.lost, one.moving = 0, 0, False
                continue
            one.age += 1
            if changes.cut:
                one.moving, one.lost = False, STALE
            elif one.moving and (index := nearest_in_reach(one.box, regions)) is not None:
                one.box, one.appearance, one.lost = moved_into(one.box, regions[index]), None, 0
                accounted |= {index} if one.likely else set()
            else:
                in_place = likeness >= GONE or (one.appearance and has_own_change(one.box, regions))
                one.lost = 0 if in_place else one.lost + 1
                one.moving = one.moving and changes.camera_moves
        self.all = [one for one in self.all if one.believed or one.may_return]
        restless = [one.box for one in self.all if one.likely and one.stirred and one.age and not one.lost]
        new = (region for index, region in enumerate(regions) if index not in accounted)
        return [region for region in new if all(share_inside(region, box) < INSIDE for box in restless)]

    def update(self, second: Second, changes: Changes | None, place: Region, found: Detections) -> None:
        """Take what the detector found in `place`, with a column of scores for each concept."""
        regions = changes.regions if changes else []
        covered = [one for one in self.all if one.looks and share_inside(one.box, place) > INSIDE]
        seen: list[Sighting] = []
        stayed = []
        for box, scores in _worth_following(found, place, regions):
            seen.append(new := Sighting(box, scores, Appearance.of(second, box) if changes else None))
            if earlier := _same_object(new, covered) or _moved_to(box, covered):
                covered.remove(earlier)
                self.all.remove(earlier)
                new.succeed(earlier)
                stayed += [] if earlier.age else [new]
        for one in covered:
            # The detector overlooks a small subject now and then. One that it has confirmed stays while its pixels do.
            one.misses += (one.age > 0 or not one.settled) and not (one.looks > 2 and has_own_change(one.box, regions))
            if one.looks < 2 and not one.age and not one.stirred:
                one.scores = one.scores * UNCONFIRMED
        kept = [one for one in self.all if one.looks and (one.misses < MOST_MISSES or one.settled)]
        self.all = (seen + kept)[:MOST_SIGHTINGS]
        if changes:
            for one in seen:
                others = [other.box for other in seen if other is not one and _may_hide(other, one)]
                one.moving = one not in stayed and _moves(one.box, second, changes, others)
                one.stirred = one.stirred or one.moving or has_own_change(one.box, regions)

    def add_unnamed(self, second: Second, changes: Changes, kinds: int, *, looked: bool) -> None:
        """The largest change, unless it is a known object's. The detector knows few cars from above, for one."""
        if not looked and any(one.moving and one.believed for one in self.all):
            return
        # The crop of a change before a parked car would show a car.
        named = [one.box for one in self.all if one.likely and (not one.age or one.appearance)]
        for region in changes.regions[:1]:
            if not is_among(region, named) and ((moving := _moves(region, second, changes)) or looked):
                self.all.append(Sighting(region, np.zeros(kinds), moving=moving, stirred=True, looks=0))


def _worth_following(found: Detections, place: Region, regions: Sequence[Region]) -> Iterator[tuple[Region, Array]]:
    """A few of each kind: those where the picture changes, and then the surest."""
    pairs = [(Region(*box), scores) for box, scores in zip(found.boxes.tolist(), found.scores, strict=True)]
    pairs = [(box, scores) for box, scores in pairs if scores.max() >= LEAST_SCORE and not _is_cut_off(box, place)]
    kinds = Counter[int]()
    for box, scores in sorted(pairs, key=lambda pair: not is_among(pair[0], regions)):
        kinds[kind := int(scores.argmax())] += 1
        if kinds[kind] <= MOST_OF_A_KIND:
            yield box, scores


def _moves(box: Region, second: Second, changes: Changes, others: Sequence[Region] = ()) -> bool:
    """A web or a beam that passes over a parked car changes its box too, but leaves its edges where they were."""
    if not changes.moves(box, others):
        return False
    frames, now = second.frames[RATE], Appearance.of(second, box)
    return all(now.likeness(replace(second, frames={RATE: part})) < MOVED for part in (frames[:3], frames[-3:]))


def _may_hide(other: Sighting, one: Sighting) -> bool:
    """Whether `other` overlaps `one`, and is not a second box on the same thing."""
    inside = share_inside(other.box, one.box)
    return inside > 0 and (inside < INSIDE or other.kind != one.kind)


def _is_cut_off(box: Region, place: Region) -> bool:
    """Whether a box fills a crop, which says that the crop is too close to show what it is."""
    return place != WHOLE and share_inside(place, box) > INSIDE


def _same_object(new: Sighting, sightings: Sequence[Sighting]) -> Sighting | None:
    """The best established of those in its place. The boxes of a thin figure jitter, so its own kind may be further."""
    alike = [one for one in sightings if shared(new.box, one.box) > (NEARBY if one.kind == new.kind else SAME_PLACE)]
    return max(alike, key=lambda one: one.looks * shared(new.box, one.box), default=None)


def _moved_to(box: Region, sightings: Sequence[Sighting]) -> Sighting | None:
    """The one of about this height that was on its way there."""
    height = box.bottom - box.top
    walking = [one for one in sightings if one.moving and one.age and 0.5 < (one.box.bottom - one.box.top) / height < 2]
    index = nearest_in_reach(box, [one.box for one in walking])
    return None if index is None else walking[index]
