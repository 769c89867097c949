"""Generated fixed-camera scenes in which a fiftieth of the picture changes, under drifting light and passers-by."""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from streamer.arrays import Array

WIDTH, HEIGHT = 480, 270
SHARE = 1 / 50
# Whether the change is there, and for how many seconds. Only the first TAUGHT stretches are for training.
STRETCHES = [(False, 8), (True, 4), (False, 7), (True, 4), (False, 7)] + [(True, 4), (False, 6)] * 3
TAUGHT = 5
PASSING = 0.25

# Draws on a picture, given whether the change is there and a generator for what varies between stretches.
Draw = Callable[[Array, bool, np.random.Generator], None]


def _colour(random: np.random.Generator) -> Array:
    return random.uniform(30, 225, 3)


def _box(picture: Array, left: float, top: float, width: float, height: float, colour: Array) -> None:
    cv2.rectangle(picture, (int(left), int(top)), (int(left + width), int(top + height)), colour.tolist(), -1)


def _place(random: np.random.Generator, aspect: float, room: int = 1) -> tuple[float, float, float, float]:
    height = (SHARE * WIDTH * HEIGHT / aspect) ** 0.5
    width = aspect * height
    return random.uniform(25, WIDTH - 25 - room * width), random.uniform(25, HEIGHT - 25 - height), width, height


def parcel(random: np.random.Generator) -> Draw:
    """A box that is put down in about the same place, and is another each time."""
    left, top, width, height = _place(random, 1.3)

    def draw(picture: Array, present: bool, varying: np.random.Generator) -> None:
        x, y = np.array([left, top]) + varying.uniform(-20, 20, 2)
        card = np.array([175, 135, 90]) * varying.uniform(0.8, 1.2) + varying.uniform(-12, 12, 3)
        if present:
            _box(picture, x, y, width, height, card * 0.8)
            _box(picture, x, y, width, height * 0.3, card)
            _box(picture, x + width * varying.uniform(0.35, 0.55), y, width * 0.1, height, card * 1.15)
            _box(picture, x + width * 0.68, y + height * 0.55, width * 0.25, height * 0.25, np.full(3, 230))

    return draw


def gate(random: np.random.Generator) -> Draw:
    """Bars that swing aside, further or less far."""
    (left, top, width, height), colour = _place(random, 1.2), _colour(random)

    def draw(picture: Array, present: bool, varying: np.random.Generator) -> None:
        reach = width * (varying.uniform(0.05, 0.25) if present else 1)
        for x in [*np.linspace(0, reach, 7), width + 3]:
            _box(picture, left + x, top, 3, height, colour)
        for y in (0.1, 0.85):
            _box(picture, left, top + y * height, reach, 3, colour)

    return draw


def gap(random: np.random.Generator) -> Draw:
    """Four jars that are never put back in quite the same place. Any one of them goes."""
    (left, top, width, height), colour, wall = _place(random, 0.6, room=6), _colour(random), _colour(random)

    def draw(picture: Array, present: bool, varying: np.random.Generator) -> None:
        _box(picture, left - 12, top - 10, 5.6 * width + 12, height + 16, wall * 0.4 + 60)
        missing, shifts = varying.integers(4), varying.uniform(-3, 3, 4)
        for number in (number for number in range(4) if not (present and number == missing)):
            x = left + 1.4 * width * number + shifts[number]
            _box(picture, x, top + 0.15 * height, width, 0.85 * height, colour)
            _box(picture, x + 0.15 * width, top, 0.7 * width, 0.15 * height, colour * 0.4)
            _box(picture, x, top + 0.45 * height, width, 0.3 * height, np.full(3, 225))

    return draw


CHANGES = {"parcel": parcel, "gate": gate, "gap": gap}


def _passer_by(picture: Array, random: np.random.Generator) -> None:
    x, y, size = random.uniform(0, WIDTH), random.uniform(0.1, 0.5) * HEIGHT, random.uniform(9, 15)
    coat, trousers = _colour(random).tolist(), (_colour(random) / 2).tolist()

    def at(across: float, down: float) -> tuple[int, int]:
        return int(x + across * size), int(y + down * size)

    for side in (-1, 1):
        cv2.line(picture, at(side * 0.4, 5), at(side * random.uniform(0.4, 1.4), 9), trousers, int(size * 0.8))
        cv2.line(picture, at(side, 1.7), at(side * random.uniform(1.2, 2), 4.8), coat, int(size * 0.6))
    cv2.ellipse(picture, at(0, 3.2), (int(size * 1.1), int(size * 2.2)), 0, 0, 360, coat, -1)
    cv2.circle(picture, at(0, 0.3), int(size * 0.7), (205, 160, 130), -1)


def _filmed(picture: Array, light: Array, random: np.random.Generator) -> Array:
    """`light` is five numbers from -1 to 1: exposure, tint, two slopes and noise."""
    ys, xs = np.mgrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j].astype(np.float32)
    gain = (0.85 + 0.35 * light[0]) * (1 + 0.2 * light[2] * xs + 0.2 * light[3] * ys)
    lit = picture * gain[..., None] * (1 + 0.1 * light[1] * np.array([1, 0, -1]))
    shake = np.column_stack([np.eye(2), random.uniform(-1, 1, 2)])
    shaken = cv2.warpAffine(cv2.GaussianBlur(lit, (0, 0), 0.7), shake, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    return (shaken + random.normal(0, 4 + 2 * light[4], (HEIGHT, WIDTH, 1))).clip(0, 255).astype(np.uint8)


def make_scene(path: Path, backdrops: Sequence[Array], change: str, seed: int) -> Path:
    """Write a video of `change` before RGB `backdrops`, one a second. Returns its labels, with a test split."""
    random = np.random.default_rng(seed)
    draw = CHANGES[change](random)
    behind = itertools.cycle(cv2.resize(one, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) for one in backdrops)
    lines, start, light = ["path,labels,start,end,split"], 0, random.uniform(-1, 1, 5)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 1, {"preset": "ultrafast", "crf": "26", "threads": "1"})
        stream.width, stream.height = WIDTH, HEIGHT  # type: ignore[attr-defined]
        for number, (present, seconds) in enumerate(STRETCHES):
            for _ in range(seconds):
                picture, light = next(behind).copy(), (light + random.normal(0, 0.15, 5)).clip(-1, 1)
                draw(picture, present, np.random.default_rng([seed, number]))
                if random.random() < PASSING:
                    _passer_by(picture, random)
                file.mux(stream.encode(av.VideoFrame.from_ndarray(_filmed(picture, light, random))))  # type: ignore[attr-defined]
            split = "train" if number < TAUGHT else "test"
            lines.append(f"{path.name},{change if present else 'none'},{start},{start + seconds},{split}")
            start += seconds
        file.mux(stream.encode())  # type: ignore[attr-defined]
    path.with_suffix(".csv").write_text("\n".join(lines) + "\n")
    return path.with_suffix(".csv")
