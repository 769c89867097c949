"""The detector as a view, which marks the people, cars and pets in the training pictures.

The data sets label whole pictures, and most photos leave `person` unsure. Boxes give labels to crops, and tell a room
with a person from the room alone.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Second
from streamer.networks import coco
from streamer.networks.detector import detect, open_detector
from streamer.networks.network import Runtime
from streamer.views.base import Describe, Medium, View

# COCO's class numbers.
CLASSES = {1: "person", 3: "car", 6: "lorry", 8: "lorry", 17: "cat", 18: "dog"}
SIDE = 332
FAINTEST = 0.2


@dataclass(frozen=True, kw_only=True)
class Objects(View, kind="objects"):
    """A row per object: its COCO class, its probability, and its region."""

    medium: ClassVar[Medium] = "picture"

    def start(self, runtime: Runtime) -> Describe:
        detector = open_detector(runtime)
        numbers = np.array([coco.NUMBERS[name] for name in detector.classes])

        def describe(second: Second) -> Array:
            assert second.picture is not None
            found = detect(detector, second.picture, SIDE)
            rows = np.column_stack([numbers[found.scores.argmax(axis=1)], found.scores.max(axis=1), found.boxes])
            return rows[rows[:, 1] > FAINTEST].astype(np.float32)

        return describe
