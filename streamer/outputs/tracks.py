"""A file's tracks, for the outputs that go through it frame by frame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from streamer.events.records import Leave, ObjectEvent

# Records round their times to a millisecond.
ROUNDING = 0.001


class Placed(NamedTuple):
    track: int
    concept: str
    box: list[float]


class TrackPlayhead:
    """Tells where each tracked object is, at times that never go back."""

    def __init__(self, records: Iterable[ObjectEvent]) -> None:
        paths = [(one, np.array(one.path).T) for one in records if isinstance(one, Leave) and one.path]
        self._coming = sorted(paths, key=lambda pair: -pair[1][0, 0])
        self._current = paths[:0]

    def at(self, time: float) -> list[Placed]:
        while self._coming and self._coming[-1][1][0, 0] <= time + ROUNDING:
            self._current.append(self._coming.pop())
        self._current = [(leave, path) for leave, path in self._current if time - ROUNDING <= path[0, -1]]
        return sorted(
            Placed(leave.track, leave.concept, [float(np.interp(time, path[0], side)) for side in path[1:]])
            for leave, path in self._current
        )
