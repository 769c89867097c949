"""Events, visits, shots and speech as WebVTT or SubRip subtitles."""

import heapq
import html
import math
from typing import TextIO

from streamer.events.records import Enter, Event, EventStart, Header, Leave, ObjectEvent, Record, Shot, Utterance
from streamer.outputs.sink import Sink
from streamer.outputs.text import deed, visit
from streamer.speech.subtitles import OWN_SUBRIP_NUMBER, OWN_WEBVTT_HEADER

# A `speech` record comes when its sentence is over, so it may start this long before cues that came earlier.
LONGEST_SENTENCE = 60.0
# The same for an object's records, which are dated back.
LATEST_OBJECT = 30.0
# How long the cue of a crossing, or of lingering, is shown.
MOMENT_SECONDS = 2.0
# SubRip has tags, and no escapes.
NO_TAGS = str.maketrans("<>{}", "[]()")


class _Cues(Sink):
    """Cues must stand in order of their starts, so each is held until no earlier one can come."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._held: list[tuple[float, float, str]] = []
        self._open: dict[int | str | tuple[int, str | None], float] = {}
        self._lag = self._written = 0.0
        self._count = 0

    def write(self, record: Record) -> None:
        match record:
            case Header(settings=settings):
                if settings.get("speech"):
                    self._lag = settings["pad"] + LONGEST_SENTENCE
                if settings.get("objects"):
                    self._lag = max(self._lag, settings["pad"] + LATEST_OBJECT) if record.live else math.inf
                if settings.get("shots"):
                    self._open.setdefault("shot", 0.0)
            case Shot():
                self._open["shot"] = record.end
                self.add(record.start, record.end, f"shot {record.id}")
            case EventStart():
                self._open[record.id] = record.start
            case Event():
                self._open.pop(record.id, None)
                self.add(record.start, record.end, record.concept)
            case Utterance():
                self.add(record.start, record.end, f'"{record.text}"')
            case Enter():
                self._open[record.track, record.zone] = record.time
            case Leave():
                start = self._open.pop((record.track, record.zone), record.time - record.stayed)
                self.add(start, record.time, visit(record))
            case ObjectEvent():
                self.add(record.time, record.time + MOMENT_SECONDS, deed(record))

    def close(self) -> None:
        self._release(math.inf)

    def add(self, start: float, end: float, text: str) -> None:
        heapq.heappush(self._held, (start, end, text))
        self._release(min([end - self._lag, *self._open.values()]))

    def _release(self, until: float) -> None:
        while self._held and self._held[0][0] <= until:
            start, end, text = heapq.heappop(self._held)
            start = self._written = max(start, self._written)
            self._count += 1
            timing = f"{_timestamp(start)} --> {_timestamp(max(end, start + 0.001))}"
            self._stream.write(self._cue(self._count, timing, " ".join(text.split())))
        self._stream.flush()

    def _cue(self, number: int, timing: str, text: str) -> str:
        raise NotImplementedError


class WebVtt(_Cues):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream)
        stream.write(f"{OWN_WEBVTT_HEADER}\n\n")

    def _cue(self, number: int, timing: str, text: str) -> str:
        return f"{timing}\n{html.escape(text, quote=False)}\n\n"


class SubRip(_Cues):
    def _cue(self, number: int, timing: str, text: str) -> str:
        return (
            f"{OWN_SUBRIP_NUMBER if number == 1 else number}\n{timing.replace('.', ',')}\n{text.translate(NO_TAGS)}\n\n"
        )


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
