"""The object detector: DETR, or a user's own ONNX file."""

from __future__ import annotations

import functools
import math
import threading
from typing import TYPE_CHECKING, Protocol

from streamer.arrays import Array
from streamer.media.picture import Picture
from streamer.networks import coco
from streamer.networks.boxes import Detections, from_centres
from streamer.networks.network import DETR
from streamer.workers import cores

if TYPE_CHECKING:
    from streamer.networks.network import Runtime

CELL = 32
SIDE = 384
MAX_ASPECT = 4.0


class Detector(Protocol):
    """Keeps nothing between calls, so threads may share one."""

    classes: tuple[str, ...]
    """The name of each column of the scores, spelt as concepts are."""

    def input_size(self, width: float, height: float, side: float) -> tuple[int, int]:
        """The size in which to give it a picture of this shape, at about the area of a square of `side` pixels."""

    def __call__(self, pixels: Array) -> Detections:
        """The objects in uint8 RGB (height, width, 3), of a size from `input_size`."""


def open_detector(runtime: Runtime) -> Detector:
    """The detector that `runtime` names. What is missing is fetched now."""
    if runtime.detector is None:
        return _Detr(runtime)
    from streamer.networks.exported import open_exported

    return open_exported(runtime.detector, runtime.provider)


def detect(detector: Detector, picture: Picture, side: float = SIDE) -> Detections:
    """The objects in a picture or a crop of one, in fractions of the whole picture. Cost grows as `side` squared."""
    return detector(picture.rgb(*detector.input_size(*picture.size, side))).placed(picture.region)


def size_in_cells(width: float, height: float, side: float) -> tuple[int, int]:
    """Whole cells that keep the shape, within reason, and have about the area of a square of `side` pixels."""
    stretch = math.sqrt(min(max(width / height, 1 / MAX_ASPECT), MAX_ASPECT))
    return max(round(side * stretch / CELL), 1) * CELL, max(round(side / stretch / CELL), 1) * CELL


@functools.cache
def _turns() -> threading.Semaphore:
    """More runs at once than cores would all end late, evict each other's caches, and each need their own buffers."""
    return threading.Semaphore(cores())


class _Detr:
    classes = coco.CLASSES

    def __init__(self, runtime: Runtime) -> None:
        self._run, self._turns = DETR.start(runtime), _turns()

    def input_size(self, width: float, height: float, side: float) -> tuple[int, int]:
        return size_in_cells(width, height, side)

    def __call__(self, pixels: Array) -> Detections:
        with self._turns:
            found = self._run(picture=pixels)
        return Detections.among(from_centres(found["boxes"]), found["scores"][:, list(coco.NUMBERS.values())])
