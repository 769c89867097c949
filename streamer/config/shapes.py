"""Polygons and lines as users write them: points 'x,y' in fractions of the upright picture, between spaces."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from streamer.errors import UsageError

if TYPE_CHECKING:
    from streamer.arrays import Array

MOST_POINTS = 200
INSET = 1e-4


class Point(NamedTuple):
    x: float
    y: float


Points = str | Sequence[Sequence[float]]


def foot(box: Array) -> Point:
    """An object's place: the bottom middle of its box. It is just inside the picture, and so in a zone at its edge."""
    return Point(*(min(max(float(value), INSET), 1 - INSET) for value in ((box[0] + box[2]) / 2, box[3])))


@dataclass(frozen=True)
class Line:
    start: Point
    end: Point

    @classmethod
    def parse(cls, written: Points) -> Self:
        points = _points(written)
        if len(points) != 2:
            raise UsageError(f"a line has two points, as in '0.5,0 0.5,1', not {len(points)}")
        if points[0] == points[1]:
            raise UsageError("the line's two points are the same")
        return cls(*points)

    def offset(self, point: Point) -> float:
        """The distance from the endless line: positive to the right of one who walks along it on the screen."""
        (x, y), (dx, dy) = self.start, self._direction
        return (dx * (point.y - y) - dy * (point.x - x)) / math.hypot(dx, dy)

    def along(self, point: Point) -> float:
        """From 0 for a point abreast of the start to 1 for one abreast of the end."""
        (x, y), (dx, dy) = self.start, self._direction
        return (dx * (point.x - x) + dy * (point.y - y)) / (dx * dx + dy * dy)

    def distance(self, point: Point) -> float:
        share, (dx, dy) = min(max(self.along(point), 0), 1), self._direction
        return math.dist(point, (self.start.x + share * dx, self.start.y + share * dy))

    def meets(self, other: Line) -> bool:
        if any(one.distance(end) < 1e-9 for one, two in ((self, other), (other, self)) for end in (two.start, two.end)):
            return True
        return self._separates(other) and other._separates(self)

    @property
    def is_border(self) -> bool:
        return any(a == b and a in (0, 1) for a, b in zip(self.start, self.end, strict=True))

    @property
    def _direction(self) -> tuple[float, float]:
        return self.end.x - self.start.x, self.end.y - self.start.y

    def _separates(self, other: Line) -> bool:
        return self.offset(other.start) * self.offset(other.end) < -1e-18


@dataclass(frozen=True)
class Polygon:
    points: tuple[Point, ...]

    @classmethod
    def of(cls, points: Sequence[Sequence[float]]) -> Self:
        """From points that have been checked."""
        return cls(tuple(Point(*point) for point in points))

    @classmethod
    def parse(cls, written: Points) -> Self:
        given = _points(written)
        # Drawing tools repeat a point at a double click, and the first point at the end.
        points = [point for point, following in zip(given, given[1:] + given[:1], strict=True) if point != following]
        if len(points) < 3:
            raise UsageError(
                f"a polygon needs at least three different points, as in '0,0 1,0 1,0.5', not {len(set(given))}"
            )
        polygon = cls(tuple(points))
        edges = polygon.edges
        if all(abs(edges[0].offset(point)) < 1e-9 for point in points):
            raise UsageError("the polygon's points lie on one line, so it has no area")
        for (first, one), (second, other) in itertools.combinations(enumerate(edges), 2):
            if 1 < second - first < len(edges) - 1 and one.meets(other):
                raise UsageError(
                    f"the polygon's edges cross (from {_text(one.start)} to {_text(one.end)}, and from "
                    f"{_text(other.start)} to {_text(other.end)}); give the points in order around it"
                )
        return polygon

    @cached_property
    def edges(self) -> list[Line]:
        return [Line(*ends) for ends in itertools.pairwise([*self.points, self.points[0]])]

    def contains(self, point: Point) -> bool:
        return bool(self.holds(*point))

    def depth(self, point: Point) -> float:
        """How far inside a point is; negative outside. The picture's border is no edge, since nothing is beyond it."""
        distance = min((edge.distance(point) for edge in self.edges if not edge.is_border), default=math.inf)
        return distance if self.contains(point) else -distance

    def holds(self, x: float | Array, y: float | Array) -> bool | Array:
        """The even-odd rule, for one point or for arrays of them."""
        inside: bool | Array = False
        for (x0, y0), (x1, y1) in itertools.pairwise([*self.points, self.points[0]]):
            if y0 != y1:
                inside = inside ^ (((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)))
        return inside


def _points(written: Points) -> list[Point]:
    if not isinstance(written, str | list | tuple):
        raise UsageError("a shape is text such as '0.1,0.5 0.6,0.5', or a list of points [x, y]")
    pairs: Sequence[Any] = written
    if isinstance(written, str):
        pairs = [pair.split(",") for pair in re.sub(r" ?, ?", ",", " ".join(written.replace(";", " ").split())).split()]
    if len(pairs) > MOST_POINTS:
        raise UsageError(f"a shape has at most {MOST_POINTS} points, not {len(pairs)}")
    return [_point(pair) for pair in pairs]


def _point(pair: Sequence[float] | Sequence[str]) -> Point:
    try:
        point = Point(*map(float, () if isinstance(pair, str) else pair))
    except (TypeError, ValueError):
        shown = ",".join(map(str, pair)) if isinstance(pair, list | tuple) else str(pair)
        raise UsageError(
            f"{shown[:40]!r} is not a point; write x,y with a space between points, as in '0.1,0.5 0.6,0.5'"
        ) from None
    if not all(0 <= value <= 1 for value in point):
        hint = "; these look like pixels, so divide x by the width and y by the height" if max(point) >= 2 else ""
        raise UsageError(f"the point {_text(point)} is outside the picture: points are fractions from 0 to 1{hint}")
    return point


def _text(point: Point) -> str:
    return f"{point.x:g},{point.y:g}"
