"""One object against one zone or line, with hysteresis, so that jitter on an edge counts once."""

import math

from streamer.config.shapes import Line, Point, Polygon, foot
from streamer.objects.track import Sighting

MARGIN, WIDEST_MARGIN = 0.15, 0.05  # of the box's size, and of the picture
# Seconds after which an object is in a zone even if it is close to the edge, as it always is in a narrow one.
SETTLING = 1.0


def margin(sighting: Sighting) -> float:
    left, top, right, bottom = sighting.box.tolist()
    return min(MARGIN * math.sqrt((right - left) * (bottom - top)), WIDEST_MARGIN)


class ZoneState:
    def __init__(self, zone: Polygon) -> None:
        self.inside = False
        self._zone = zone
        self._turned: Sighting | None = None

    @property
    def inside_until(self) -> float:
        """When it stepped over the edge, if it may be leaving."""
        return self._turned.time if self._turned else math.inf

    def update(self, sighting: Sighting, *, first: bool = False) -> Sighting | None:
        """If `inside` has changed, the sighting at which the object passed the edge."""
        depth = self._zone.depth(foot(sighting.box))
        if (depth > 0) == self.inside:
            self._turned = None
            return None
        turned = self._turned = self._turned or sighting
        if abs(depth) > margin(sighting) or (depth > 0 and (first or sighting.time - turned.time >= SETTLING)):
            self.inside, self._turned = not self.inside, None
            return turned
        return None


class LineState:
    def __init__(self, line: Line) -> None:
        self.right: bool | None = None
        """The side that it is on."""
        self._line = line
        self._last: tuple[Sighting, Point, float] | None = None
        self._crossing: Sighting | None = None

    def update(self, sighting: Sighting) -> Sighting | None:
        """If it has now passed between the line's ends to the side `right`, the moment at which it did."""
        place = foot(sighting.box)
        offset = self._line.offset(place)
        last, self._last = self._last, (sighting, place, offset)
        if last is None:
            self.right = offset > 0
            return None
        before, earlier_place, earlier_offset = last
        if (offset > 0) != (earlier_offset > 0):
            share = earlier_offset / (earlier_offset - offset)
            along = (1 - share) * self._line.along(earlier_place) + share * self._line.along(place)
            time, box = (
                before.time + share * (sighting.time - before.time),
                before.box + share * (sighting.box - before.box),
            )
            self._crossing = Sighting(time, box) if 0 <= along <= 1 else None
        return self.finish() if abs(offset) > margin(sighting) else None

    def finish(self) -> Sighting | None:
        """Take the latest side as certain: an object may go out of sight just beyond the line, as at a door."""
        if self._last is None or self.right == (self._last[2] > 0):
            return None
        self.right = not self.right
        return self._crossing
