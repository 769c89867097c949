"""The objects that the detector has found, carried from one look to the next by the picture's own changes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Region, Second
from streamer.model.geometry import has_own_change, is_among, moved_into, nearest_in_reach, share_inside, shared
from streamer.model.tracklet import LEAST_SCORE, MOST_MISSES, STALE, Tracklet
from streamer.networks.boxes import Detections
from streamer.views.activity import Changes
from streamer.views.appearance import LEAST_LIKENESS, OPENED_SIDE, Appearance
from streamer.views.frames import RATE

MOST_TRACKLETS, MOST_OF_A_KIND = 16, 6
SAME_PLACE, NEARBY = 0.45, 0.2  # shares of the larger box
INSIDE = 0.7  # of a box's area
GONE = 0.4  # the likeness below which a box shows something else
MOVED = 0.8  # a moving thing's box is less alike than this, both half a second earlier and later
UNCONFIRMED = 0.7  # what is left of the scores of a still thing that a second look does not find


class Tracklets:
    def __init__(self) -> None:
        self.all: list[Tracklet] = []

    def follow(self, second: Second, changes: Changes) -> list[Region]:
        """Carry each tracklet into this second. Gives the changed regions that none of them accounts for."""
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
        self.all = [one for one in self.all if one.alive or one.may_return]
        restless = [one.box for one in self.all if one.likely and one.foreground and one.age and not one.lost]
        new = (region for index, region in enumerate(regions) if index not in accounted)
        return [region for region in new if all(share_inside(region, box) < INSIDE for box in restless)]

    def update(self, second: Second, changes: Changes | None, place: Region, found: Detections) -> None:
        """Take what the detector found in `place`, with a column of scores for each concept."""
        regions = changes.regions if changes else []
        covered = [one for one in self.all if one.hits and share_inside(one.box, place) > INSIDE]
        seen: list[Tracklet] = []
        stayed = []
        for box, scores in _worth_following(found, place, regions):
            seen.append(new := Tracklet(box, scores, Appearance.of(second, box) if changes else None))
            if earlier := _same_object(new, covered) or _moved_to(box, covered):
                covered.remove(earlier)
                self.all.remove(earlier)
                new.inherit(earlier)
                stayed += [] if earlier.age else [new]
        for one in covered:
            # The detector overlooks a small subject now and then. One that it has confirmed stays while its pixels do.
            one.misses += (one.age > 0 or not one.settled) and not (one.hits > 2 and has_own_change(one.box, regions))
            if one.hits < 2 and not one.age and not one.foreground:
                one.scores = one.scores * UNCONFIRMED
        kept = [one for one in self.all if one.hits and (one.misses < MOST_MISSES or one.settled)]
        self.all = (seen + kept)[:MOST_TRACKLETS]
        if changes:
            for one in seen:
                others = [other.box for other in seen if other is not one and _may_hide(other, one)]
                one.moving = one not in stayed and _moves(one.box, second, changes, others)
                one.seen_changing = one.moving or has_own_change(one.box, regions)
                one.foreground = one.foreground or one.seen_changing

    def add_unclassified(self, second: Second, changes: Changes, kinds: int, *, looked: bool) -> None:
        """The largest change, unless it is a known object's. The detector knows few cars from above, for one."""
        if not looked and any(one.moving and one.alive for one in self.all):
            return
        # The crop of a change before a parked car would show a car.
        classified = [one.box for one in self.all if (one.likely or one.hits > 1) and (not one.age or one.appearance)]
        for region in changes.regions[:1]:
            if not is_among(region, classified) and ((moving := _moves(region, second, changes)) or looked):
                self.all.append(Tracklet(region, np.zeros(kinds), moving=moving, foreground=True, hits=0))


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
    # A web cannot be filtered out of a tiny box, but it changes far more of the picture than that box.
    tiny = max((box.right - box.left) * FRAME_WIDTH, (box.bottom - box.top) * FRAME_HEIGHT) < OPENED_SIDE
    if tiny and not has_own_change(box, changes.regions):
        return False
    frames, now = second.frames[RATE], Appearance.of(second, box)
    return all(now.likeness(replace(second, frames={RATE: part})) < MOVED for part in (frames[:3], frames[-3:]))


def _may_hide(other: Tracklet, one: Tracklet) -> bool:
    """Whether `other` overlaps `one`, and is not a second box on the same thing."""
    inside = share_inside(other.box, one.box)
    return inside > 0 and (inside < INSIDE or other.kind != one.kind)


def _is_cut_off(box: Region, place: Region) -> bool:
    """Whether a box fills a crop, which says that the crop is too close to show what it is."""
    return place != WHOLE and share_inside(place, box) > INSIDE


def _same_object(new: Tracklet, tracklets: Sequence[Tracklet]) -> Tracklet | None:
    """The best established of those in its place. The boxes of a thin figure jitter, so its own kind may be further."""
    alike = [one for one in tracklets if shared(new.box, one.box) > (NEARBY if one.kind == new.kind else SAME_PLACE)]
    return max(alike, key=lambda one: one.hits * shared(new.box, one.box), default=None)


def _moved_to(box: Region, tracklets: Sequence[Tracklet]) -> Tracklet | None:
    """The one of about this height that was on its way there."""
    height = box.bottom - box.top
    walking = [one for one in tracklets if one.moving and one.age and 0.5 < (one.box.bottom - one.box.top) / height < 2]
    index = nearest_in_reach(box, [one.box for one in walking])
    return None if index is None else walking[index]
