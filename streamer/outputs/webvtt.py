"""Events, visits and speech as WebVTT subtitles."""

import heapq
import html
import math
from typing import TextIO

from streamer.events.records import Enter, Event, EventStart, Header, Leave, ObjectEvent, Record, Utterance
from streamer.outputs.sink import Sink
from streamer.outputs.text import deed
from streamer.speech.subtitles import OWN_WEBVTT_HEADER

# A `speech` record comes when its sentence is over, so it may start this long before cues that came earlier.
LONGEST_SENTENCE = 60.0
# The same for an object's records, which are dated back.
LATEST_OBJECT = 30.0
# How long the cue of a crossing, or of lingering, is shown.
MOMENT_SECONDS = 2.0


class WebVtt(Sink):
    """Cues must stand in order of their starts, so each is held until no earlier one can come."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._held: list[tuple[float, float, str]] = []
        self._open: dict[int | tuple[int, str | None], float] = {}
        self._lag = self._written = 0.0
        stream.write(f"{OWN_WEBVTT_HEADER}\n\n")

    def write(self, record: Record) -> None:
        match record:
            case Header(settings=settings):
                if settings.get("speech"):
                    self._lag = settings["pad"] + LONGEST_SENTENCE
                if settings.get("objects"):
                    self._lag = max(self._lag, settings["pad"] + LATEST_OBJECT) if record.live else math.inf
            case EventStart():
                self._open[record.id] = record.start
            case Event():
                self._open.pop(record.id, None)
                self._hold(record.start, record.end, record.concept)
            case Utterance():
                self._hold(record.start, record.end, f'"{record.text}"')
            case Enter():
                self._open[record.track, record.zone] = record.time
            case Leave():
                start = self._open.pop((record.track, record.zone), record.time - record.stayed)
                place = f" in {record.zone}" if record.zone else ""
                self._hold(start, record.time, f"{record.concept} {record.track}{place}")
            case ObjectEvent():
                self._hold(record.time, record.time + MOMENT_SECONDS, deed(record))

    def close(self) -> None:
        self._release(math.inf)

    def _hold(self, start: float, end: float, text: str) -> None:
        heapq.heappush(self._held, (start, end, text))
        self._release(min([end - self._lag, *self._open.values()]))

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
