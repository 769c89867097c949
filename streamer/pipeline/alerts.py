"""Gives each alert the picture that set it off."""

from collections.abc import Iterable, Iterator

from streamer.events.records import ALERTS, AlertPicture, EventStart, Record, rounded
from streamer.media.second import Second, TimedPicture
from streamer.media.stills import jpeg
from streamer.sources.base import Item

SIDE = 1280
# An overloaded camera sheds pictures. One that is older than a window shows something else.
OLDEST = 3.0


class AlertPictures:
    """Holds a source's latest frames, and encodes one only when there is an alert. Nothing from `limit` on is shown."""

    def __init__(self, limit: float | None) -> None:
        self._limit = limit
        self._scored: TimedPicture | None = None
        self._tracked: TimedPicture | None = None
        self._encoded: tuple[TimedPicture, bytes] | None = None

    def see(self, item: Item) -> None:
        if isinstance(item, TimedPicture):
            self._tracked = item
        elif isinstance(item, Second):
            middle = item.start + 0.5
            if item.picture and (self._limit is None or middle < self._limit):
                self._scored = TimedPicture(min(middle, item.end), item.picture)
            elif self._scored and self._scored.time < item.end - OLDEST:
                self._scored = None

    def add_to(self, records: Iterable[Record]) -> Iterator[Record]:
        """`records`, which the latest item gave, with an AlertPicture before each alert."""
        for record in records:
            frame = self._scored if isinstance(record, EventStart) else self._tracked
            if frame and isinstance(record, ALERTS):
                if self._encoded is None or self._encoded[0] is not frame:
                    self._encoded = frame, jpeg(frame.picture, SIDE)
                yield AlertPicture(source=record.source, time=rounded(frame.time), jpeg=self._encoded[1])
            yield record
