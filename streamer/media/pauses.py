"""Tells a pause in a recording from a picture that is meant to stay on show. It goes by packets, decoded or not."""

import math
from collections import deque

from streamer.media.timeline import TOLERANCE

# A frame is on show until the next, if that comes within so many seconds.
SHORTEST_PAUSE = 10.0
# Frames that last longer than this are slides.
SHORTEST_SLIDE = 2.0
# The frame before a pause stays this long, so that views see it once: it may be all that a screen shows.
LAST_LOOK = 1.0
# More than are ever read ahead of the picture on show.
REMEMBERED = 50_000


class Pauses:
    """A long wait for the next frame is a pause, unless sound goes on, or the frame before was a slide."""

    def __init__(self) -> None:
        self._frames: deque[float] = deque(maxlen=REMEMBERED)
        self._sounds: deque[list[float]] = deque(maxlen=REMEMBERED)

    def note_frame(self, time: float) -> None:
        self._frames.append(time)

    def note_sound(self, time: float) -> None:
        if self._sounds and time - self._sounds[-1][1] < SHORTEST_SLIDE:
            self._sounds[-1][1] = time
        else:
            self._sounds.append([time, time])

    def is_pause_after(self, time: float) -> bool:
        """Whether nothing was recorded after the frame at `time`, which no other follows for a long while."""
        previous = max((other for other in self._frames if other < time - TOLERANCE), default=-math.inf)
        inside = time + SHORTEST_PAUSE / 2
        return time - previous <= SHORTEST_SLIDE and not any(start <= inside <= end for start, end in self._sounds)
