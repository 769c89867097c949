"""How much of the picture moves, and where the main moving subject is.

A patch moves in a frame if it differs both from a little earlier and from a little later. That places a subject where
it is, without a trail, and passes over whatever changes only once: a switch, a cut, a key frame, a clock's tick.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from streamer.arrays import Array
from streamer.media.second import FRAME_HEIGHT, FRAME_WIDTH, Region, Second
from streamer.networks.network import Runtime
from streamer.views.base import Describe, Medium, View
from streamer.views.change import COLUMNS, PATCHES, ROWS, STRIDE, Shrunk, compare, shrink

RATE = 10
# In frames. Twice the lag is under a second, so that a clock ticks at most once within it.
LAG = 4
LONGEST_LAG = 25
# In patches.
SMALLEST_SUBJECT = 5
LARGEST_OVERLAY = 60
OVERLAY_ROWS = ROWS // 4
SLIVER = 4
NOWHERE = Region(0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class Movement(View, kind="movement"):
    """One row a second: the share of the picture that moves, then the `Region` of the main subject in mid-second.

    The region is all zeros when nothing moves, and when everything does, as with a moving camera.
    """

    medium: ClassVar[Medium] = "motion"

    def start(self, runtime: Runtime) -> Describe:
        return _Watcher().describe


@dataclass
class _Frame:
    tick: int
    shrunk: Shrunk
    changed: Array | None = None
    """The patches that differ from the frame LAG or more ticks earlier, if there was one."""


class _Watcher:
    def __init__(self) -> None:
        self._tick = 0
        self._frames: list[_Frame] = []
        self._last = b""
        self._restless_seconds = np.full((ROWS, COLUMNS), 2)

    def describe(self, second: Second) -> Array:
        middle = self._tick + len(second.frames[RATE]) // 2
        pairs = list(self._take(second.frames[RATE]))
        amount, subject = self._measure(pairs, middle) if pairs else (0.0, NOWHERE)
        return np.array([[amount, *subject]], np.float32)

    def _take(self, frames: Array) -> Iterator[tuple[_Frame, _Frame]]:
        """Remember the frames that are no repeats, and yield each after the earlier one to compare it with."""
        self._frames = [frame for frame in self._frames if frame.tick >= self._tick - LONGEST_LAG]
        for pixels in frames:
            if (content := pixels.tobytes()) != self._last or not self._frames:
                self._last = content
                self._frames.append(frame := _Frame(self._tick, shrink(pixels)))
                if earlier := self._on_show(self._tick - LAG):
                    yield earlier, frame
            self._tick += 1

    def _on_show(self, tick: int) -> _Frame | None:
        return next((frame for frame in reversed(self._frames) if frame.tick <= tick), None)

    def _measure(self, pairs: list[tuple[_Frame, _Frame]], middle: int) -> tuple[float, Region]:
        shown, last = self._on_show(middle) or self._frames[0], self._frames[-1]
        changes, textured = compare([(a.shrunk, b.shrunk) for a, b in [*pairs, (shown, last)]])
        changes &= ~self._overlay(changes.max(axis=0))
        counts = []
        for (earlier, later), changed in zip(pairs, changes, strict=False):
            later.changed = changed
            if earlier.changed is not None:
                count = int(np.count_nonzero(earlier.changed & changed))
                # Among frames this far apart, a clock too changes every time. Only size tells it from a subject.
                sparse = later.tick - earlier.tick > LAG + 2
                counts.append(count if count >= (LARGEST_OVERLAY if sparse else SMALLEST_SUBJECT) else 0)
        # A flash or a damaged frame disturbs one or two of ten.
        count = sorted(counts)[(len(counts) - 1) * 7 // 9] if counts else 0
        if not count:
            return 0.0, NOWHERE
        sides = [side for side in (shown.changed, None if shown is last else changes[-1]) if side is not None]
        return count / PATCHES, _main_subject(np.logical_and.reduce(sides), textured[-1])

    def _overlay(self, changed: Array) -> Array:
        """The patches of a clock or counter: few, near the top or bottom, and never at rest for a second."""
        self._restless_seconds = (self._restless_seconds + 1) * changed
        overlay = np.zeros_like(changed)
        for band in slice(OVERLAY_ROWS), slice(-OVERLAY_ROWS, None):
            restless = self._restless_seconds[band] > 2
            if np.count_nonzero(restless) <= LARGEST_OVERLAY:
                overlay[band] = restless
        return overlay


class _Blob(NamedTuple):
    """Moving patches: how many, and their bounds in patches."""

    size: int
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def joined(self, other: "_Blob") -> "_Blob":
        corner = min(self.left, other.left), min(self.top, other.top)
        return _Blob(self.size + other.size, *corner, max(self.right, other.right), max(self.bottom, other.bottom))

    def belongs_with(self, other: "_Blob") -> bool:
        """Whether both are one subject. A plain one shows only as two slivers: its leading and trailing edges."""
        both = self.joined(other)
        if max(self.width, other.width) <= SLIVER and both.height <= min(self.height, other.height) + 2:
            return both.width <= 3 * both.height
        if max(self.height, other.height) <= SLIVER and both.width <= min(self.width, other.width) + 2:
            return both.height <= 3 * both.width
        return both.width <= self.width + other.width + 2 and both.height <= self.height + other.height + 2


def _main_subject(moving: Array, textured: Array) -> Region:
    blobs = sorted(_blobs(moving, 0, 0), reverse=True)
    if not blobs or blobs[0].size < SMALLEST_SUBJECT:
        return NOWHERE
    subject = everything = blobs[0]
    for blob in blobs[1:]:
        everything = everything.joined(blob)
        if subject.belongs_with(blob):
            subject = subject.joined(blob)
    camera_moves = everything.width > 0.8 * COLUMNS and everything.size > 0.5 * np.count_nonzero(textured)
    if camera_moves or subject.width * subject.height > 0.7 * PATCHES:
        return NOWHERE
    left, right = _span(subject.left, subject.right, COLUMNS, FRAME_WIDTH)
    top, bottom = _span(subject.top, subject.bottom, ROWS, FRAME_HEIGHT)
    return Region(left, top, right, bottom)


def _span(first: int, stop: int, patches: int, pixels: int) -> tuple[float, float]:
    """A run of patches as fractions of the picture, whose very edge the outermost ones stand for."""
    step = STRIDE / pixels
    return (first + 1.5) * step if first else 0.0, (stop + 0.5) * step if stop < patches else 1.0


def _blobs(moving: Array, left: int, top: int) -> Iterator[_Blob]:
    """Cut `moving`, whose corner is at `left` and `top`, along its empty rows and columns until none is left."""
    rows, columns = _runs(moving.max(axis=1)), _runs(moving.max(axis=0))
    if len(rows) == len(columns) == 1:
        (y0, y1), (x0, x1) = rows[0], columns[0]
        yield _Blob(int(np.count_nonzero(moving)), left + x0, top + y0, left + x1, top + y1)
    elif len(rows) > 1:
        for y0, y1 in rows:
            yield from _blobs(moving[y0:y1], left, top + y0)
    else:
        for x0, x1 in columns:
            yield from _blobs(moving[:, x0:x1], left + x0, top)


def _runs(flags: Array) -> list[tuple[int, int]]:
    return [run.span() for run in re.finditer(b"\x01+", flags.tobytes())]
