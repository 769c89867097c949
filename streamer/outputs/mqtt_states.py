"""The retained states of one device, as its records change them."""

from streamer.events.records import (
    AlertPicture,
    Error,
    Event,
    EventStart,
    Header,
    ObjectEvent,
    Record,
    Status,
    Summary,
    to_dict,
)
from streamer.outputs.home_assistant import SNAPSHOT, SNAPSHOT_RECORD, Device
from streamer.outputs.log import to_json
from streamer.outputs.object_sensors import LINE, PICTURE, ZONE, ObjectSensors

# An archive would otherwise leave a device in Home Assistant for each of its files.
FILES = "files"
UNKNOWN = "None"
MOST_DIGITS = 15


class DeviceStates:
    """Totals go on from what the broker has retained of earlier runs, so none is given until that is `recalled`."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self.filters = [device.topic(leaf) for leaf in ("+/state", f"{PICTURE}/#", f"{ZONE}/#", f"{LINE}/#")]
        """These match the states of any run."""
        self.snapshot_topics = [device.topic(SNAPSHOT), device.topic(SNAPSHOT_RECORD)]
        self.declared = self.recalled = False
        self._concepts: dict[str, None] = {}
        self._open: dict[tuple[str, int], str] = {}
        self._objects = ObjectSensors()
        self._earlier: dict[str, int] = {}
        self._available = False
        self._pictures: dict[str, bytes] = {}
        self._snapshot: dict[str, str | bytes] = {}

    def update(self, record: Record) -> None:
        if jpeg := self._pictures.pop(record.source, None):
            self._snapshot = dict(zip(self.snapshot_topics, (jpeg, to_json(to_dict(record))), strict=True))
        match record:
            case AlertPicture():
                self._pictures[record.source] = record.jpeg
            case Header():
                # A camera that goes on with another model sends a second header.
                self.declared, self._available = True, self._available or not record.live
                self._concepts |= dict.fromkeys(record.thresholds)
                self._objects.declare(record)
            case EventStart():
                self._open[record.source, record.id], self._available = record.concept, True
            case Event():
                self._open.pop((record.source, record.id), None)
            case ObjectEvent():
                self._objects.add(record)
            case Status():
                self._available = record.connected
            case Error() | Summary() if self._device.name != FILES:
                self._available = False

    def end(self) -> None:
        self._open, self._available = {}, False

    def recall(self, topic: str, payload: bytes) -> None:
        if not self.recalled and payload.isdigit() and len(payload) <= MOST_DIGITS:
            self._earlier[topic] = int(payload)

    def is_stale(self, topic: str) -> bool:
        """Whether a state is of something that this run does not look for."""
        device = self._device
        return topic not in {*map(device.state_topic, self._concepts), *map(device.sensor_topic, self._objects.sensors)}

    def discovery(self) -> dict[str, str]:
        return self._device.discovery(self._concepts, self._objects.sensors)

    def payloads(self) -> dict[str, str | bytes]:
        """The picture comes first, so that an automation that a sensor sets off finds it."""
        device, active = self._device, set(self._open.values())
        states = {device.state_topic(name): "ON" if name in active else "OFF" for name in self._concepts}
        for sensor in self._objects.sensors:
            if self.recalled or not sensor.is_total:
                topic = device.sensor_topic(sensor)
                states[topic] = self._objects.state(sensor, self._earlier.get(topic, 0))
        return self._snapshot | states | {device.topic("availability"): "online" if self._available else "offline"}
