"""A camera's MQTT topics, and the messages from which Home Assistant makes its sensors."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version

from streamer.names import without_sense
from streamer.outputs.naming import safe_concept, safe_name

DISCOVERY_PREFIX = "homeassistant"
DEVICE_CLASSES = {"motion": "motion", "person": "occupancy"} | dict.fromkeys(
    ("speech", "music", "baby_cry", "siren"), "sound"
)


@dataclass(frozen=True)
class Device:
    prefix: str
    name: str

    @property
    def identifier(self) -> str:
        return "_".join(safe_name(part, ascii_only=True) for part in (self.prefix, self.name))

    def topic(self, leaf: str) -> str:
        return f"{self.prefix}/{safe_name(self.name)}/{leaf}"

    def state_topic(self, concept: str) -> str:
        return self.topic(f"{safe_concept(concept)}/state")

    def discovery(self, concepts: Iterable[str]) -> dict[str, str]:
        """The payload for each topic."""
        origin = {"name": "streamer", "sw_version": version("streamer-annotator")}
        messages = {}
        for concept in concepts:
            sensor = safe_concept(concept, ascii_only=True)
            config = {
                "name": concept.replace("_", " ").replace(":", " ").capitalize(),
                "unique_id": f"{self.identifier}/{sensor}",
                "state_topic": self.state_topic(concept),
                "availability_topic": self.topic("availability"),
                "device": {"identifiers": [self.identifier], "name": self.name, "model": "streamer"},
                "origin": origin,
            }
            if device_class := "sound" if concept.endswith(":heard") else DEVICE_CLASSES.get(without_sense(concept)):
                config["device_class"] = device_class
            messages[f"{DISCOVERY_PREFIX}/binary_sensor/{self.identifier}/{sensor}/config"] = json.dumps(config)
        return messages
