"""The demo's video: a drawn boat sails past a photo of a palace by a lake, and then comes a photo of a flower."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from streamer.arrays import Array
from streamer.files import replacing

WIDTH, HEIGHT, RATE, SECONDS_EACH = 640, 426, 10, 8
# In pixels.
BOAT_FROM, BOAT_TO, WATERLINE, BOAT_LENGTH = 385, 505, 266, 70
WOOD, WHITE, RED = (40, 45, 60), (240, 248, 250), (50, 70, 225)
# The hull, the mast and two sails, in boat lengths from the foot of the mast.
BOAT = (
    (WOOD, [(-0.5, 0), (0.55, 0), (0.38, 0.16), (-0.42, 0.16)]),
    (WOOD, [(-0.01, 0), (-0.01, -1.12), (0.025, -1.12), (0.025, 0)]),
    (WHITE, [(-0.02, -0.06), (-0.02, -1.05), (-0.48, -0.06)]),
    (RED, [(0.04, -0.06), (0.04, -0.9), (0.5, -0.06)]),
)


def write_demo_clip(palace: Path, flower: Path, path: Path) -> None:
    with replacing(path) as partial, av.open(str(partial), "w") as video:
        stream = video.add_stream("h264", RATE, {"preset": "ultrafast"}, width=WIDTH, height=HEIGHT)
        for pixels in _frames(_read(palace), _read(flower)):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        video.mux(stream.encode())


def _read(photo: Path) -> Array:
    with av.open(str(photo)) as still:
        return next(still.decode(video=0)).to_ndarray(width=WIDTH, height=HEIGHT, format="bgr24")


def _frames(palace: Array, flower: Array) -> Iterator[Array]:
    for x in np.linspace(BOAT_FROM, BOAT_TO, SECONDS_EACH * RATE):
        pixels = palace.copy()
        for colour, corners in BOAT:
            outline = np.array(corners) * BOAT_LENGTH + (x, WATERLINE)
            cv2.fillPoly(pixels, [outline.round().astype(np.int32)], colour, cv2.LINE_AA)
        yield pixels
    yield from [flower] * (SECONDS_EACH * RATE)
