"""Drawn scenes whose true paths are known, and a detector that finds their actors by colour."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from streamer import Annotator
from streamer.networks.boxes import Detections
from streamer.networks.detector import size_in_cells

WIDTH, HEIGHT = 320, 180
RED, GREEN, BLUE = range(3)


@dataclass
class Actor:
    channel: int
    foot: Callable[[float], tuple[float, float] | None]
    """Where it stands at each time, if it is there."""
    size: tuple[float, float] = (0.08, 0.35)

    def box(self, time):
        if (foot := self.foot(time)) is None:
            return None
        (x, y), (width, height) = foot, self.size
        return np.array([x - width / 2, y - height, x + width / 2, y])


def walk(*stops):
    """Evenly through stops of time, x and y."""
    times, xs, ys = np.array(stops).T
    return lambda t: (np.interp(t, times, xs), np.interp(t, times, ys)) if times[0] <= t <= times[-1] else None


def texture(seed, height, width):
    return cv2.resize(np.random.default_rng(seed).uniform(50, 170, (height // 6, width // 6)), (width, height))


def draw(actors, time, *, backdrop=0, light=1.0, pillar=None):
    ground = texture(backdrop, HEIGHT, WIDTH)[..., None]
    pixels = np.repeat(ground, 3, axis=2)
    for actor in actors:
        if (box := actor.box(time)) is not None:
            left, top = np.round(box[:2] * [WIDTH, HEIGHT]).astype(int)
            width, height = np.round(np.multiply(actor.size, [WIDTH, HEIGHT])).astype(int)
            coat = texture(9 + actor.channel, height, width)[..., None] * np.where(
                np.arange(3) == actor.channel, 1.5, 0.3
            )
            seen = coat[max(-top, 0) : max(HEIGHT - top, 0), max(-left, 0) : max(WIDTH - left, 0)]
            pixels[max(top, 0) :, max(left, 0) :][: seen.shape[0], : seen.shape[1]] = seen
    if pillar:
        columns = slice(*(round(x * WIDTH) for x in pillar))
        pixels[:, columns] = ground[:, columns]
    return (pixels * light).clip(0, 255).astype(np.uint8)


class ColourDetector:
    """Red and green are people. Blue is a car, which every third pass takes for a truck."""

    classes = ("person", "car", "truck", "dog")

    def __init__(self):
        self.passes, self.blind, self.score = 0, False, 0.99

    def input_size(self, width, height, side):
        return size_in_cells(width, height, side / 2)

    def __call__(self, pixels):
        self.passes += 1
        boxes, scores = [], []
        for channel in () if self.blind else range(3):
            mask = pixels[..., channel] > 2.0 * np.delete(pixels, channel, axis=2).max(axis=2) + 4
            for left, top, width, height, area in cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:]:
                if area > 20:
                    boxes.append(np.array([left, top, left + width, top + height]) / (mask.shape[::-1] * 2))
                    scores.append(self.score * np.eye(4)[(1 + (self.passes % 3 == 0)) * (channel == BLUE)])
        return Detections.among(np.reshape(boxes, (-1, 4)), np.reshape(scores, (-1, 4)))


def annotator(**settings):
    return Annotator(**{"concepts": "none", "objects": "person,car,truck"} | settings)


def play(picture_at, seconds, rate=10, **settings):
    """The records of a scene, each with `given`: the time of the frame whose push gave it."""
    running, records = annotator(**settings), []
    for time in np.arange(round(seconds * rate)) / rate:
        records += [record | {"given": time} for record in running.push_frame(picture_at(time), time).records]
    return records + [record | {"given": seconds} for record in running.close().records]


def scene(*actors, **drawing):
    return lambda time: draw(actors, time, **drawing)
