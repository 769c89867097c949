"""Events and speech as WebVTT subtitles."""

import heapq
import html
import math
from typing import TextIO

from streamer.events.records import Event, EventStart, Header, Record, Utterance
from streamer.outputs.sink import Sink
from streamer.speech.subtitles import OWN_WEBVTT_HEADER

# A `speech` record comes when its sentence is over, so it may start this long before cues that came earlier.
LONGEST_SENTENCE = 60.0


class WebVtt(Sink):
    """Cues must stand in order of their starts, so each is held until no earlier one can come."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._held: list[tuple[float, float, str]] = []
        self._open: dict[int, float] = {}
        self._lag = self._written = 0.0
        stream.write(f"{OWN_WEBVTT_HEADER}\n\n")

    def write(self, record: Record) -> None:
        if isinstance(record, Header) and record.settings.get("speech"):
            self._lag = record.settings["pad"] + LONGEST_SENTENCE
        elif isinstance(record, EventStart):
            self._open[record.id] = record.start
        elif isinstance(record, Event | Utterance):
            self._open.pop(getattr(record, "id", 0), None)
            text = record.concept if isinstance(record, Event) else f'"{record.text}"'
            heapq.heappush(self._held, (record.start, record.end, text))
            self._release(min([record.end - self._lag, *self._open.values()]))

    def close(self) -> None:
        self._release(math.inf)

    def _release(self, until: float) -> None:
        while self._held and self._held[0][0] <= until:
            start, end, text = heapq.heappop(self._held)
            start = self._written = max(start, self._written)
            line = html.escape(" ".join(text.split()), quote=False)
            self._stream.write(f"{_timestamp(start)} --> {_timestamp(max(end, start + 0.001))}\n{line}\n\n")
        self._stream.flush()


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
