"""A camera's MQTT topics, and the messages from which Home Assistant makes its sensors."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

from streamer.names import without_sense
from streamer.outputs.naming import safe_concept, safe_name
from streamer.outputs.object_sensors import OCCUPANCY, Sensor

DISCOVERY_PREFIX = "homeassistant"
SNAPSHOT, SNAPSHOT_RECORD = "snapshot/jpeg", "snapshot/record"
DEVICE_CLASSES = {"motion": "motion", "person": "occupancy"} | dict.fromkeys(
    ("speech", "music", "baby_cry", "siren"), "sound"
)

_Entity = tuple[str, str, dict[str, str]]
"""Its platform, its id within the device, and its own part of the discovery message."""


@dataclass(frozen=True)
class Device:
    prefix: str
    name: str
    snapshots: bool = False

    @property
    def identifier(self) -> str:
        return "_".join(safe_name(part, ascii_only=True) for part in (self.prefix, self.name))

    def topic(self, leaf: str) -> str:
        return f"{self.prefix}/{safe_name(self.name)}/{leaf}"

    def state_topic(self, concept: str) -> str:
        return self.topic(f"{safe_concept(concept)}/state")

    def sensor_topic(self, sensor: Sensor) -> str:
        return self.topic("/".join(safe_name(part) for part in sensor if part))

    def discovery(self, concepts: Iterable[str], sensors: Iterable[Sensor]) -> dict[str, str]:
        """The payload for each topic."""
        shared = {
            "availability_topic": self.topic("availability"),
            "device": {"identifiers": [self.identifier], "name": self.name, "model": "streamer"},
            "origin": {"name": "streamer", "sw_version": version("streamer-annotator")},
        }
        entities = [*map(self._of_concept, concepts), *map(self._of_objects, sensors)]
        entities += [self._of_snapshots()] * self.snapshots
        return {
            f"{DISCOVERY_PREFIX}/{platform}/{self.identifier}/{entity}/config": json.dumps(
                config | {"unique_id": f"{self.identifier}/{entity}"} | shared
            )
            for platform, entity, config in entities
        }

    def _of_concept(self, concept: str) -> _Entity:
        config = {"name": _title(concept), "state_topic": self.state_topic(concept)}
        if device_class := "sound" if concept.endswith(":heard") else DEVICE_CLASSES.get(without_sense(concept)):
            config["device_class"] = device_class
        return "binary_sensor", safe_concept(concept, ascii_only=True), config

    def _of_snapshots(self) -> _Entity:
        config = {"name": "Snapshot", "image_topic": self.topic(SNAPSHOT), "content_type": "image/jpeg"}
        return "image", "latest-snapshot", config | {"json_attributes_topic": self.topic(SNAPSHOT_RECORD)}

    def _of_objects(self, sensor: Sensor) -> _Entity:
        entity = "-".join(safe_name(part, ascii_only=True) for part in sensor if part)
        config = {"name": _title(" ".join(filter(None, sensor[1:]))), "state_topic": self.sensor_topic(sensor)}
        if sensor.measure == OCCUPANCY:
            return "binary_sensor", entity, config | {"device_class": "occupancy"}
        state_class = "total_increasing" if sensor.is_total else "measurement"
        return "sensor", entity, config | {"state_class": state_class, "icon": "mdi:counter"}


def _title(name: str) -> str:
    return name.replace("_", " ").replace(":", " ").capitalize()
