"""How much of the picture moves, and where the main moving subject is.

A patch moves in a frame if it differs both from a little earlier and from a little later. That places a subject where
it is, without a trail, and passes over whatever changes only once: a switch, a cut, a key frame, a clock's tick.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamer.arrays import Array
from streamer.media.second import Region, Second
from streamer.networks.network import Runtime
from streamer.views.base import Describe, Medium, View
from streamer.views.blobs import SMALLEST_SUBJECT, Blob
from streamer.views.change import COLUMNS, PATCHES, compare
from streamer.views.frames import LARGEST_OVERLAY, RATE, Frame, Overlay, RecentFrames, far_apart, sustained

NOWHERE = Region(0.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class Movement(View, kind="movement"):
    """One row a second: the share of the picture that moves, then the `Region` of the main subject in mid-second.

    The region is all zeros when nothing moves, and when everything does, as with a moving camera.
    """

    medium: ClassVar[Medium] = "motion"

    def start(self, runtime: Runtime) -> Describe:
        return _Watcher().describe


class _Watcher:
    def __init__(self) -> None:
        self._recent, self._overlay = RecentFrames(), Overlay()

    def describe(self, second: Second) -> Array:
        middle = self._recent.tick + len(second.frames[RATE]) // 2
        pairs = list(self._recent.take(second.frames[RATE]))
        amount, subject = self._measure(pairs, middle) if pairs else (0.0, NOWHERE)
        return np.array([[amount, *subject]], np.float32)

    def _measure(self, pairs: list[tuple[Frame, Frame]], middle: int) -> tuple[float, Region]:
        shown, last = self._recent.on_show(middle) or self._recent.frames[0], self._recent.frames[-1]
        changes, textured = compare([(a.shrunk, b.shrunk) for a, b in [*pairs, (shown, last)]])
        changes &= ~self._overlay.update(changes.max(axis=0))
        counts = []
        for (earlier, later), changed in zip(pairs, changes, strict=False):
            later.change = changed
            if earlier.change is not None:
                count = int(np.count_nonzero(earlier.change & changed))
                counts.append(
                    count if count >= (LARGEST_OVERLAY if far_apart(earlier, later) else SMALLEST_SUBJECT) else 0
                )
        if not (count := sustained(counts)):
            return 0.0, NOWHERE
        sides = [side for side in (shown.change, None if shown is last else changes[-1]) if side is not None]
        return count / PATCHES, _main_subject(np.logical_and.reduce(sides), textured[-1])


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
    return subject.region


def _blobs(moving: Array, left: int, top: int) -> Iterator[Blob]:
    """Cut `moving`, whose corner is at `left` and `top`, along its empty rows and columns until none is left."""
    rows, columns = _runs(moving.max(axis=1)), _runs(moving.max(axis=0))
    if len(rows) == len(columns) == 1:
        (y0, y1), (x0, x1) = rows[0], columns[0]
        yield Blob(int(np.count_nonzero(moving)), left + x0, top + y0, left + x1, top + y1)
    elif len(rows) > 1:
        for y0, y1 in rows:
            yield from _blobs(moving[y0:y1], left, top + y0)
    else:
        for x0, x1 in columns:
            yield from _blobs(moving[:, x0:x1], left + x0, top)


def _runs(flags: Array) -> list[tuple[int, int]]:
    return [run.span() for run in re.finditer(b"\x01+", flags.tobytes())]
