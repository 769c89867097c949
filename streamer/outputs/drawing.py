"""Boxes, labels and shapes on the three planes of a YUV 4:2:0 frame."""

import functools
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from streamer.arrays import Array

Colour = tuple[int, int, int]
Box = tuple[int, int, int, int]
INK = 16
# Light colours as Y, U and V, so that dark text is legible on each.
COLOURS = [
    *((196, 52, 152), (172, 164, 78), (180, 96, 72), (170, 142, 166)),
    *((164, 76, 176), (168, 168, 130), (204, 74, 112), (190, 136, 70)),
]
WHITE, GREY, DARK = (230, 128, 128), (170, 128, 128), (30, 128, 128)
STEPS = (1, 2, 2)
FRACTION_BITS = 4


class Canvas:
    """Places are in pixels, but for those that are called fractions."""

    def __init__(self, planes: list[Array], font: cv2.FontFace) -> None:
        self.planes, self._font = planes, font
        self.height, self.width = planes[0].shape
        self.row = max(min(self.height, self.width) // 32, 7) * 2
        """The height of a label."""
        self.stroke = max(self.row // 20, 1) * 2

    def pixels(self, fractions: Sequence[float]) -> Box:
        """Even, as the colour planes need."""
        sides = (self.width, self.height) * 2
        left, top, right, bottom = (round(edge * side / 2) * 2 for edge, side in zip(fractions, sides, strict=True))
        return left, top, right, bottom

    def outline(self, box: Box, colour: Colour) -> None:
        (left, top, right, bottom), stroke = box, self.stroke
        for y in (top, bottom - stroke):
            self._fill((left, y, right, y + stroke), colour)
        for x in (left, right - stroke):
            self._fill((x, top, x + stroke, bottom), colour)

    def label_width(self, text: str, height: int) -> int:
        return int(_lettering(text, height, self._font).shape[1])

    def label(self, text: str, left: float, top: float, height: int, colour: Colour) -> None:
        letters, x, y = _lettering(text, height, self._font), max(int(left), 0) // 2 * 2, max(int(top), 0) // 2 * 2
        self._fill((x, y, x + letters.shape[1], y + height), colour)
        label = self.planes[0][y : y + height, x : x + letters.shape[1]]
        label[:] = INK + (label - INK) * letters[: label.shape[0], : label.shape[1]]

    def tag(self, text: str, left: float, top: float, height: int, colour: Colour) -> None:
        """A label that is moved as far as it takes to be in the picture."""
        left, top = min(left, self.width - self.label_width(text, height)), min(top, self.height - height)
        self.label(text, left, top, height, colour)

    def polyline(self, points: Array, colour: Colour, *, closed: bool = False, weight: int = 1) -> None:
        for plane, value, step in zip(self.planes, colour, STEPS, strict=True):
            thickness = weight * self.stroke // step
            cv2.polylines(plane, [_fixed(points / step)], closed, (value,), thickness, cv2.LINE_AA, FRACTION_BITS)

    def shade(self, points: Array, colour: Colour, opacity: float) -> None:
        for plane, value, step in zip(self.planes, colour, STEPS, strict=True):
            filled = plane.copy()
            cv2.fillPoly(filled, [_fixed(points / step)], (value,), cv2.LINE_AA, FRACTION_BITS)
            cv2.addWeighted(filled, opacity, plane, 1 - opacity, 0, dst=plane)

    def _fill(self, box: Box, colour: Colour) -> None:
        for plane, value, step in zip(self.planes, colour, STEPS, strict=True):
            left, top, right, bottom = (max(edge, 0) // step for edge in box)
            plane[top:bottom, left:right] = value


def colour_of(index: int) -> Colour:
    return COLOURS[index % len(COLOURS)]


def is_font(path: Path) -> bool:
    """OpenCV takes any file without complaint."""
    with path.open("rb") as file:
        return file.read(4) in (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")


def can_draw(text: str, font: cv2.FontFace) -> bool:
    """OpenCV draws a question mark for each letter that the font lacks."""
    return not any(np.array_equal(_lettering(letter, 24, font), _lettering("?", 24, font)) for letter in set(text))


def _fixed(points: Array) -> Array:
    return np.asarray(np.round(points * (1 << FRACTION_BITS)), np.int32)


@functools.lru_cache(maxsize=256)
def _lettering(text: str, height: int, font: cv2.FontFace) -> Array:
    """A label `height` pixels high, from 0 where there is ink to 1 where there is none. Underscores are spaces."""
    text, size, weight = text.replace("_", " "), round(height * 0.66), 500
    origin = height // 3, round(height * 0.73)
    _, _, width, _ = cv2.getTextSize((0, 0), text, origin, font, size, weight)
    canvas = np.full((height, (width + 2 * origin[0]) // 2 * 2), 255, np.uint8)
    cv2.putText(canvas, text, origin, (0,), font, size, weight)
    return canvas / np.float32(255)
