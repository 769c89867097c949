"""The picture as a pretrained network sees it: one unit-length embedding a second."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.picture import WHOLE, Picture
from streamer.media.second import Region, Second
from streamer.networks.network import DINO, MOBILENET, Network, Runtime
from streamer.views.base import Describe, Medium, View

MAX_SIDE = 1024
MAX_ASPECT = 2.4
CROP_SCALE = 2 / 3  # a crop holds one subject, which takes fewer pixels to recognise
BLOCK = 8  # pixels: averaging this many a side hides sensor noise and keeps a small subject
# The rest are brightness levels, out of 255.
BLACK = 12
FLAT_SPREAD = 2.0
WELL_LIT = 180
MAX_GAIN = 4.0
UNCHANGED = 6


@dataclass(frozen=True, kw_only=True)
class Embedding(View):
    medium: ClassVar[Medium] = "picture"
    network: ClassVar[Network]
    cell: ClassVar[int]
    """The network takes pictures whose sides are multiples of this many pixels."""

    side: int
    """Pictures keep their shape, and are scaled to about the area of a square of this many pixels a side."""

    def __post_init__(self) -> None:
        if not 2 * self.cell <= self.side <= MAX_SIDE:
            raise ValueError(f"side must be between {2 * self.cell} and {MAX_SIDE} pixels, not {self.side}")

    def start(self, runtime: Runtime) -> Describe:
        network = self.network.start(runtime)
        embedded, embedding = np.empty(0), np.empty(0)
        shown: Picture | None = None

        def describe(second: Second) -> Array | None:
            nonlocal embedded, embedding, shown
            assert second.picture is not None
            if second.picture is shown:  # a key frame that stands for several seconds
                return embedding
            pixels = self._pixels(second.picture)
            blocks = _block_means(pixels[..., 1], BLOCK)
            if blocks.shape != embedded.shape or np.abs(blocks - embedded).max() > UNCHANGED:
                if _is_flat(pixels):
                    return None
                embedded, embedding = blocks, self._descriptors(network(picture=pixels), pixels)
            shown = second.picture
            return embedding

        return describe

    def _descriptors(self, outputs: dict[str, Array], pixels: Array) -> Array:
        return outputs["embedding"] / np.linalg.norm(outputs["embedding"])

    def _pixels(self, picture: Picture) -> Array:
        side = self.side * (1 if picture.region == WHOLE else CROP_SCALE)
        pixels = picture.rgb(*self._size(picture, side))
        if inside := _inside_bars(pixels):
            picture = picture.crop(inside)
            pixels = picture.rgb(*self._size(picture, side))
        return brightened(pixels)

    def _size(self, picture: Picture, side: float) -> tuple[int, int]:
        width, height = picture.size
        stretch = math.sqrt(min(max(width / max(height, 1e-6), 1 / MAX_ASPECT), MAX_ASPECT))
        cells = side / self.cell
        short = max(round(cells / max(stretch, 1 / stretch)), 1)
        long = round(cells * cells / short)
        return (long * self.cell, short * self.cell) if width >= height else (short * self.cell, long * self.cell)


@dataclass(frozen=True, kw_only=True)
class MobileNet(Embedding, kind="picture.mobilenet"):
    """MobileNetV3-Large: 1,280 values, cheap enough for every second."""

    network: ClassVar[Network] = MOBILENET
    cell: ClassVar[int] = 16
    side: int = 192


@dataclass(frozen=True, kw_only=True)
class Dino(Embedding, kind="picture.dino"):
    """DINOv2-small: its class token and mean patch token, 768 values. Far better on real video, and far dearer."""

    network: ClassVar[Network] = DINO
    cell: ClassVar[int] = 14
    side: int = 168


def _inside_bars(pixels: Array) -> Region | None:
    """What lies between black bars, if there are any. Bars come in equal pairs, which dark scenery seldom does."""
    x, y = _bar(pixels.max(axis=0).max(axis=1) > BLACK), _bar(pixels.reshape(len(pixels), -1).max(axis=1) > BLACK)
    return Region(x, y, 1 - x, 1 - y) if x or y else None


def _bar(lit: Array) -> float:
    lines = min(int(lit.argmax()), int(lit[::-1].argmax()))
    # One line more, since the line at the bar's edge is part black.
    return (lines + 1) / len(lit) if 2 <= lines < 0.4 * len(lit) else 0.0


def brightened(pixels: Array) -> Array:
    """A dim picture with its exposure raised."""
    highlight = max(float(np.quantile(pixels[::4, ::4], 0.99, method="lower")), WELL_LIT / MAX_GAIN)
    if highlight >= WELL_LIT:
        return pixels
    return (pixels * np.float32(WELL_LIT / highlight)).clip(0, 255).astype(np.uint8)


def _is_flat(pixels: Array) -> bool:
    return bool(pixels[::2, ::2].reshape(-1, 3).T.astype(np.float32, order="C").std(axis=1).max() < FLAT_SPREAD)


def _block_means(plane: Array, side: int) -> Array:
    rows, columns = len(plane) // side, plane.shape[1] // side
    bands = plane[: rows * side, : columns * side].reshape(rows, side, -1).sum(axis=1, dtype=np.float32)
    return bands.reshape(rows, columns, side).sum(axis=2) / side**2
