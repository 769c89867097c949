"""What is still held of a stream, in memory or on disk, so that a label can keep its clip."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from streamer.events.records import OPEN, Event
from streamer.media.ring_buffer import Excerpt, PacketRingBuffer

REPLAY_SECONDS = 180
# The time around a span shows a new concept what it is not.
MARGIN = 5.0
AROUND_PEAK = 4.0
MOST_EXCERPT_BYTES = 64 << 20


@dataclass(frozen=True)
class StoredFootage:
    """A file whose time 0 is second `start` of a source's run."""

    path: Path
    start: float = 0.0
    start_utc: datetime | None = None
    is_clip: bool = True
    """A clip may be deleted to make room, so a label keeps a copy. Other files are the user's, and are only named."""


class Footage:
    """The last minutes, and from before them a few seconds of each of the latest events."""

    def __init__(self, buffer: PacketRingBuffer) -> None:
        self._buffer = buffer
        self._excerpts: dict[tuple[str, float], tuple[float, Excerpt, int]] = {}
        """The peak, its excerpt and that one's size, by the event's concept and start."""

    def keep(self, event: Event) -> None:
        """Set aside the seconds around an event's peak, once they have all come or the event has ended."""
        key, peak = (event.concept, event.start), event.peak
        if key in self._excerpts and self._excerpts[key][0] == peak:
            return
        if not self._holds(peak) or (event.reason == OPEN and not self._holds(peak + AROUND_PEAK)):
            return
        if excerpt := self._cut(peak - AROUND_PEAK, peak, peak + AROUND_PEAK):
            self._excerpts[key] = peak, excerpt, excerpt.size
        while sum(size for *_, size in self._excerpts.values()) > MOST_EXCERPT_BYTES:
            del self._excerpts[next(iter(self._excerpts))]

    def has(self, moment: dict[str, Any]) -> bool:
        return (moment["concept"], moment["start"]) in self._excerpts or self._holds(moment["peak"])

    def around(self, start: float, end: float) -> list[Excerpt]:
        """All that is held of a span: an excerpt for each connection, and those that were set aside."""
        found, reached = [], max(start - MARGIN, 0)
        while reached < end and (excerpt := self._buffer.cut(reached, end + MARGIN)):
            found.append(excerpt)
            reached = excerpt.end
        found += [kept for _, kept, _ in self._excerpts.values()]
        return [excerpt for excerpt in found if excerpt.start < end and start < excerpt.end]

    def _cut(self, start: float, needed: float, end: float) -> Excerpt | None:
        # A cut ends at a reconnection, so what leads up to the time that is needed may have to be given up.
        excerpt = self._buffer.cut(start, end)
        return excerpt if excerpt and excerpt.end > needed else self._buffer.cut(needed, end)

    def _holds(self, time: float) -> bool:
        held = self._buffer.held
        return held is not None and held[0] <= time <= held[1]
