"""The sensors of tracked objects: who is in the picture and each zone, and how many have entered or crossed."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from streamer.events.records import Cross, Enter, Header, Leave, ObjectEvent

PICTURE, ZONE, LINE = "objects", "zone", "line"
OCCUPANCY, PRESENT, ENTERED = "occupancy", "present", "entered"
DIRECTIONS = ("in", "out")


class Sensor(NamedTuple):
    kind: str
    """PICTURE, ZONE or LINE."""
    place: str | None
    concept: str | None
    """None for all classes together."""
    measure: str

    @property
    def is_total(self) -> bool:
        return self.measure not in (OCCUPANCY, PRESENT)


class ObjectSensors:
    """Counts from the records, so that several files can add to the same sensors."""

    def __init__(self) -> None:
        self.sensors: dict[Sensor, None] = {}
        self.counts: Counter[Sensor] = Counter()

    def declare(self, header: Header) -> None:
        self.sensors |= dict.fromkeys(_sensors(header))

    def add(self, record: ObjectEvent) -> None:
        for concept in (record.concept, None):
            if isinstance(record, Cross):
                self.counts[Sensor(LINE, record.line, concept, record.direction)] += 1
            elif isinstance(record, Enter | Leave):
                kind, entered = ZONE if record.zone else PICTURE, isinstance(record, Enter)
                self.counts[Sensor(kind, record.zone, concept, ENTERED)] += entered
                self.counts[Sensor(kind, record.zone, concept, PRESENT)] += 1 if entered else -1

    def state(self, sensor: Sensor, earlier: int = 0) -> str:
        """`earlier` is a total from before this run."""
        if sensor.measure == OCCUPANCY:
            return "ON" if self.counts[sensor._replace(measure=PRESENT)] > 0 else "OFF"
        return str(self.counts[sensor] + earlier * sensor.is_total)


def _sensors(header: Header) -> Iterator[Sensor]:
    classes = header.settings.get("objects", ())
    for concept in classes:
        yield from (Sensor(PICTURE, None, concept, measure) for measure in (OCCUPANCY, PRESENT, ENTERED))
    for zone in header.settings.get("zone", ()):
        yield Sensor(ZONE, zone, None, OCCUPANCY)
        for concept in classes:
            yield from (Sensor(ZONE, zone, concept, measure) for measure in (OCCUPANCY, PRESENT, ENTERED))
    for line in header.settings.get("line", ()):
        yield from (Sensor(LINE, line, concept, direction) for concept in (None, *classes) for direction in DIRECTIONS)
