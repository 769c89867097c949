"""What the movement views share: the recent frames that they compare, and the clock drawn over those."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamer.arrays import Array
from streamer.views.change import COLUMNS, ROWS, Shrunk, shrink

RATE = 10
# In frames. Twice the lag is under a second, so that a clock ticks at most once within it.
LAG = 4
LONGEST_LAG = 25
# In patches.
LARGEST_OVERLAY = 60
OVERLAY_ROWS = ROWS // 4


@dataclass
class Frame:
    tick: int
    shrunk: Shrunk
    change: Array | None = None
    """How it differs from the frame LAG or more ticks earlier, if there was one."""


class RecentFrames:
    def __init__(self) -> None:
        self.tick = 0
        self.frames: list[Frame] = []
        self._last = b""

    def take(self, frames: Array) -> Iterator[tuple[Frame, Frame]]:
        """Remember the frames that are no repeats, and yield each after the earlier one to compare it with."""
        self.frames = [frame for frame in self.frames if frame.tick >= self.tick - LONGEST_LAG]
        for pixels in frames:
            if (content := pixels.tobytes()) != self._last or not self.frames:
                self._last = content
                self.frames.append(frame := Frame(self.tick, shrink(pixels)))
                if earlier := self.on_show(self.tick - LAG):
                    yield earlier, frame
            self.tick += 1

    def on_show(self, tick: int) -> Frame | None:
        return next((frame for frame in reversed(self.frames) if frame.tick <= tick), None)


def far_apart(earlier: Frame, later: Frame) -> bool:
    """Among such frames a clock too changes every time, and only size tells it from a subject."""
    return later.tick - earlier.tick > LAG + 2


def sustained(counts: list[int]) -> int:
    """The count that a second's frames keep up. A flash or a damaged frame disturbs one or two of ten."""
    return sorted(counts)[(len(counts) - 1) * 7 // 9] if counts else 0


class Overlay:
    """Finds the patches of a clock or counter: few, near the top or bottom, and never at rest for a second."""

    def __init__(self) -> None:
        self._restless_seconds = np.full((ROWS, COLUMNS), 2)

    def update(self, changed: Array) -> Array:
        self._restless_seconds = (self._restless_seconds + 1) * changed
        overlay = np.zeros_like(changed)
        for band in slice(OVERLAY_ROWS), slice(-OVERLAY_ROWS, None):
            restless = self._restless_seconds[band] > 2
            if np.count_nonzero(restless) <= LARGEST_OVERLAY:
                overlay[band] = restless
        return overlay
