"""Tells from packet sizes and key frames that a stretch of a fixed camera's recording shows nothing new."""

from collections import deque

import numpy as np

from streamer.media.second import Second
from streamer.parts import Array

BLOCK = 4  # pixels of a grey frame: averaging them hides sensor noise and keeps a distant figure
VISIBLE_CHANGE = 6.0  # brightness levels
# A clock drawn over the picture changes a few blocks near the top or bottom.
CLOCK_BAND, CLOCK_BLOCKS = 4, 10
SHORTEST_CALM, LONGEST_CALM = 4.0, 60.0
# What a second's packets may cost above those of calm seconds, as a share of a key frame.
HEADROOM = 0.03
# Where a calm second costs more key frames than this, noise or a constant bit rate would hide a passing subject: from
# about 1 up, even one that fills a twentieth of the picture often leaves no trace in the sizes.
NOISIEST = 0.6

Sizes = list[tuple[float, int]]
"""The time and size in bytes of packets other than key frames."""


class Stillness:
    """Learns what this camera's packets weigh while nothing moves, from seconds that were decoded in full."""

    def __init__(self) -> None:
        self._decoded: deque[tuple[float, int]] = deque()
        self._anchor: Array | None = None
        self._calm_since = self._calm_until = 0.0
        self._calm_rate: float | None = None

    @property
    def calm(self) -> bool:
        """Whether the latest seconds showed no change."""
        return self._calm_until > self._calm_since

    def note_decoded(self, sizes: Sizes) -> None:
        self._decoded.extend(sizes)

    def observe(self, second: Second, *, decoded: bool) -> None:
        frames = next(iter(second.frames.values()), None)
        blocks = None if frames is None else _blocks(frames[::3])
        if blocks is None or self._anchor is None or _differ(blocks, self._anchor):
            self._calm_since = second.end
        self._anchor, self._calm_until = None if blocks is None else blocks[-1:], second.end
        while self._decoded and self._decoded[0][0] < max(self._calm_since, second.end - LONGEST_CALM):
            self._decoded.popleft()
        if decoded and self._decoded and second.end - self._decoded[0][0] >= SHORTEST_CALM:
            self._calm_rate = _peak_rate([entry for entry in self._decoded if entry[0] < second.end])

    def weighs_nothing(self, key_size: int, sizes: Sizes) -> bool:
        """Whether packets are as small as those of calm seconds, where that means anything."""
        if self._calm_rate is None or self._calm_rate > NOISIEST * key_size:
            return False
        return _peak_rate(sizes) <= self._calm_rate + HEADROOM * key_size


def look_alike(first: Array, second: Array) -> bool:
    """Whether two grey frames show the same."""
    return not _differ(_blocks(first[None]), _blocks(second[None]))


def _peak_rate(sizes: Sizes) -> float:
    """The most bytes in any one second."""
    if not sizes:
        return 0.0
    times, totals = np.array([time for time, _ in sizes]), np.cumsum([0, *(size for _, size in sizes)])
    return float((totals[np.searchsorted(times, times + 0.999)] - totals[:-1]).max())


def _blocks(frames: Array) -> Array:
    count, height, width = frames.shape
    bands = frames.reshape(count, height // BLOCK, BLOCK, width).sum(axis=2, dtype=np.int16)
    return sum((bands[..., offset::BLOCK] for offset in range(1, BLOCK)), bands[..., ::BLOCK])


def _differ(blocks: Array, anchor: Array) -> bool:
    changed = (np.abs(blocks - anchor) > VISIBLE_CHANGE * BLOCK**2).any(axis=0)
    return bool(changed[CLOCK_BAND:-CLOCK_BAND].any() or changed.sum() > CLOCK_BLOCKS)
