"""Draws tracked objects, the zones and lines that they are counted at, and the counts so far."""

from collections.abc import Iterator, Sequence

import numpy as np

from streamer.arrays import Array
from streamer.events.records import Header, ObjectEvent
from streamer.outputs.drawing import DARK, GREY, WHITE, Canvas, Colour, colour_of
from streamer.outputs.object_sensors import DIRECTIONS, ENTERED, LINE, PICTURE, PRESENT, ZONE, ObjectSensors, Sensor
from streamer.outputs.tracks import ROUNDING, Placed, TrackPlayhead

EMPTY_ZONE, OCCUPIED_ZONE, IGNORED = 0.1, 0.25, 0.55  # opacities
LEAST_LABEL = 14  # pixels


class ObjectPainter:
    """Paints frames in order of time. Records count from their `time`, however late they were given."""

    def __init__(self, header: Header, records: Sequence[ObjectEvent]) -> None:
        settings = header.settings
        self._classes, self._ignored = settings.get("objects", []), settings.get("ignore", [])
        self._zones, self._lines = settings.get("zone", {}), settings.get("line", {})
        self.names = [*self._classes, *self._zones, *self._lines]
        places = [*((ZONE, name) for name in self._zones), *((LINE, name) for name in self._lines)]
        self._colours = {place: colour_of(index) for index, place in enumerate(places)}
        self._playhead, self._sensors = TrackPlayhead(records), ObjectSensors()
        # What is still there when the file ends has not left.
        happened = (record for record in records if getattr(record, "reason", None) not in ("ended", "stopped"))
        self._coming = sorted(happened, key=lambda record: record.time)[::-1]

    def paint(self, canvas: Canvas, time: float) -> None:
        while self._coming and self._coming[-1].time <= time + ROUNDING:
            self._sensors.add(self._coming.pop())
        height = max(canvas.row // 4 * 2, LEAST_LABEL)
        self._draw_places(canvas, height)
        _draw_tracks(canvas, self._playhead.at(time), height)
        margin = 2 * canvas.stroke
        for index, (text, colour) in enumerate(self._counts()):
            left = canvas.width - margin - canvas.label_width(text, height)
            canvas.label(text, left, margin + index * (height + canvas.stroke), height, colour)

    def _draw_places(self, canvas: Canvas, height: int) -> None:
        size = np.array([canvas.width, canvas.height])
        names: list[tuple[str, Array, Colour]] = []
        for points in (size * polygon for polygon in self._ignored):
            canvas.shade(points, DARK, IGNORED)
            names.append(("ignored", points.mean(axis=0), GREY))
        for name, polygon in self._zones.items():
            points, colour = size * polygon, self._colours[ZONE, name]
            canvas.shade(points, colour, OCCUPIED_ZONE if self._count(ZONE, name, None, PRESENT) else EMPTY_ZONE)
            canvas.polyline(points, colour, closed=True)
            names.append((name, (points[0] + points[1]) / 2, colour))
        for name, ends in self._lines.items():
            (start, end), colour = size * ends, self._colours[LINE, name]
            along = (end - start) / np.linalg.norm(end - start) * height
            inward, middle = np.array([-along[1], along[0]]), (start + end) / 2
            tip = middle + 2 * inward
            canvas.polyline(np.array([start, end]), colour)
            canvas.polyline(np.array([middle, tip - inward / 2]), colour)
            canvas.shade(np.array([tip, tip - 0.8 * inward + along / 2, tip - 0.8 * inward - along / 2]), colour, 1)
            names += [("in", tip + inward, colour), (name, start, colour)]
        for name, (x, y), colour in names:
            canvas.tag(name, x - canvas.label_width(name, height) / 2, y - height / 2, height, colour)

    def _counts(self) -> Iterator[tuple[str, Colour]]:
        def occupancy(kind: str, place: str | None, concept: str | None) -> str:
            present, entered = (self._count(kind, place, concept, measure) for measure in (PRESENT, ENTERED))
            return f"{place or concept}: {present} now, {entered} in all"

        for concept in self._classes:
            if self._count(PICTURE, None, concept, ENTERED):
                yield occupancy(PICTURE, None, concept), WHITE
        for zone in self._zones:
            yield occupancy(ZONE, zone, None), self._colours[ZONE, zone]
        for line in self._lines:
            crossed = ", ".join(f"{self._count(LINE, line, None, way)} {way}" for way in DIRECTIONS)
            yield f"{line}: {crossed}", self._colours[LINE, line]

    def _count(self, kind: str, place: str | None, concept: str | None, measure: str) -> int:
        return self._sensors.counts[Sensor(kind, place, concept, measure)]


def _draw_tracks(canvas: Canvas, placed: Sequence[Placed], height: int) -> None:
    """A label that would run into a neighbour's is cut down to its number."""
    boxes = [canvas.pixels(one.box) for one in placed]
    for one, box in zip(placed, boxes, strict=True):
        canvas.outline(box, colour_of(one.track))
    for one, (left, top, _, _) in zip(placed, boxes, strict=True):
        text = f"{one.concept} {one.track}"
        right = left + canvas.label_width(text, height)
        crowded = sum(left <= x < right and abs(y - top) < height for x, y, _, _ in boxes) > 1
        canvas.tag(str(one.track) if crowded else text, left, top - height, height, colour_of(one.track))
