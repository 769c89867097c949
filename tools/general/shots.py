"""The ways in which one training picture is shown: as it is, as poor cameras would show it, and close up."""

import dataclasses
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE, Picture
from streamer.media.second import Region, Second
from streamer.training.features import FeatureRequest

LONGEST_SIDE = 480
SHAPES = [16 / 9, 16 / 9, 4 / 3, 1, 9 / 16]


@dataclass(frozen=True)
class Shot:
    second: int = 0
    region: Region = WHOLE
    close: bool = False
    """Whether `region` is seen as a close-up, or fills the frame."""
    wear: int | None = None
    """The seed of the camera's faults."""
    turns: int = 0

    def of(self, path: Path) -> FeatureRequest:
        return FeatureRequest(path, self._film, repr(self))

    def _film(self, seconds: Iterator[Second]) -> Iterator[Second]:
        *_, second = itertools.islice(seconds, self.second + 1)
        assert second.picture is not None
        if self.region == WHOLE and self.wear is None:
            yield second
            return
        part = second.picture.crop(self.region)
        scale = min(LONGEST_SIDE / max(part.size), 1)
        pixels = np.rot90(part.rgb(*(max(round(side * scale), 8) for side in part.size)), self.turns)
        if self.wear is not None:
            pixels = worn(pixels, np.random.default_rng(self.wear), bars=not self.close)
        picture = Picture.from_array(pixels)
        yield dataclasses.replace(second, picture=as_closeup(picture) if self.close else picture)


@dataclass(frozen=True)
class Emptied:
    """A whole picture with its subjects painted out, which teaches that a street is no car and a room no person."""

    subjects: tuple[Region, ...]
    wear: int

    def of(self, path: Path) -> FeatureRequest:
        return FeatureRequest(path, self._film, repr(self))

    def _film(self, seconds: Iterator[Second]) -> Iterator[Second]:
        second = next(seconds)
        assert second.picture is not None
        width, height = map(round, second.picture.size)
        holes = np.zeros((height, width), np.uint8)
        for subject in self.subjects:
            left, top, right, bottom = np.multiply(subject, [width, height] * 2).astype(int)
            holes[max(top - 2, 0) : bottom + 3, max(left - 2, 0) : right + 3] = 1
        pixels = cv2.inpaint(second.picture.rgb(width, height), holes, 2, cv2.INPAINT_NS)
        yield Second(0.0, 1.0, picture=Picture.from_array(worn(pixels, np.random.default_rng(self.wear), bars=False)))


def as_closeup(picture: Picture) -> Picture:
    return picture.crop(Region(0.0, 0.0, 0.999, 0.999))


def worn(pixels: Array, random: np.random.Generator, *, bars: bool) -> Array:
    """Mirrored or not, and by chance small, blurred, grey, dim, noisy, compressed and between black bars."""
    values = np.ascontiguousarray(pixels[:, :: random.choice([-1, 1])], np.float32)
    if random.random() < 0.3 and (scale := random.uniform(64, 180) / max(values.shape)) < 1:
        size = [max(round(side * scale), 8) for side in values.shape[1::-1]]
        values = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
    if random.random() < 0.15:
        values = cv2.blur(values, (int(max(values.shape) * random.uniform(0.005, 0.02)) + 1, 1))
    grey = values.mean(axis=2, keepdims=True)
    values = grey + (values - grey) * (0 if random.random() < 0.25 else random.uniform(0.6, 1.2))
    values = values * (random.uniform(0.2, 0.6) if random.random() < 0.25 else random.uniform(0.8, 1.15))
    if random.random() < 0.35:
        values = values + random.normal(0, random.uniform(2, 8), grey.shape)
    if bars and random.random() < 0.1:
        margins = [(0, 0)] * 3
        axis = random.integers(2)
        margins[axis] = (int(values.shape[axis] * random.uniform(0.1, 0.6)),) * 2
        values = np.pad(values, margins, constant_values=random.uniform(0, 24))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(30, 90))]
    return cv2.imdecode(cv2.imencode(".jpg", values.clip(0, 255).astype(np.uint8), quality)[1], cv2.IMREAD_COLOR)


def reframed(random: np.random.Generator) -> Region:
    """Most of a picture, in one of the shapes of video. Pictures are taken to be about 4:3."""
    ratio = random.choice(SHAPES) / (4 / 3)
    zoom = random.uniform(0.8, 1.0)
    width, height = zoom * min(ratio, 1), zoom * min(1 / ratio, 1)
    left, top = (1 - width) * random.uniform(0.3, 0.7), (1 - height) * random.uniform(0.1, 0.7)
    return clipped(left, top, left + width, top + height)


def around(subject: Region, random: np.random.Generator) -> Region:
    """A subject as loosely as movement marks it: with a margin, or with a part missing."""
    width, height = subject.right - subject.left, subject.bottom - subject.top
    left, top, right, bottom = random.uniform(-0.15, 0.45, 4) * [width, height, width, height]
    return clipped(subject.left - left, subject.top - top, subject.right + right, subject.bottom + bottom)


def anywhere(random: np.random.Generator) -> Region:
    width, height = random.uniform(0.2, 0.6, 2)
    left, top = random.uniform(0, 1 - width), random.uniform(0, 1 - height)
    return clipped(left, top, left + width, top + height)


def clipped(*edges: float) -> Region:
    return Region(*np.clip(edges, 0, 1).round(3).tolist())


def pattern(seed: int, seconds: Iterator[Second]) -> Iterator[Second]:
    """In place of any picture, one of nothing: coloured bars, blocks, clouds or static, perhaps with a line of text."""
    random = np.random.default_rng(seed)
    cells = [(1, random.integers(2, 10)), random.integers(2, 9, 2), (2, 2), random.integers(20, 200, 2)][seed % 4]
    colours = random.uniform(0, 255, (*cells, random.choice([1, 3, 3])))
    if random.random() < 0.4:
        colours = (colours > 128) * random.uniform(160, 255)
    smooth = cv2.INTER_CUBIC if random.random() < 0.4 else cv2.INTER_NEAREST
    pixels = cv2.resize((colours * np.ones(3)).astype(np.uint8), (320, 200), interpolation=smooth)
    if random.random() < 0.4:
        text = "".join(random.choice(list("ABCDEFGHILMNOPRSTU 0123456789:"), 12))
        cv2.putText(pixels, text, random.integers(10, 180, 2).tolist(), 0, random.uniform(0.4, 1.2), (255,) * 3, 2)
    picture = Picture.from_array(worn(pixels, random, bars=False))
    yield Second(0.0, 1.0, picture=as_closeup(picture) if random.random() < 0.3 else picture)
