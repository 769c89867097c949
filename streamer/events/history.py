"""Gathers a source's records into its events, for the outputs that need more than one record at a time."""

from typing import Any

from msgspec.structs import replace

from streamer.events.records import (
    OPEN,
    Error,
    Event,
    EventStart,
    GapRecord,
    Header,
    LatestWindow,
    OpenEvent,
    Record,
    Status,
    Summary,
    Utterance,
)


class History:
    """What one run has said of one source so far."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.header = Header(live=True, run="")
        """A stand-in without a `run`, until the source has opened."""
        self.summary: Summary | None = None
        self.error: str | None = None
        self.reached = 0.0
        self.events: dict[tuple[str, float], Event] = {}
        """By concept and start, open ones too."""
        self.gaps: list[GapRecord] = []
        self.speech: list[Utterance] = []

    @property
    def problem(self) -> str | None:
        """Why the source was not fully read."""
        return self.error or (self.summary and self.summary.problem) or None

    def in_order(self) -> list[Event]:
        return sorted(self.events.values(), key=lambda event: (event.start, event.id))

    def add(self, record: Record) -> None:
        self.reached = max(self.reached, record.seconds if isinstance(record, Summary) else getattr(record, "end", 0))
        match record:
            case Header():
                self.header = record
            case EventStart() | Event():
                self._update(record)
            case Status(open=events) | LatestWindow(events=events):
                for event in events:
                    self._update(event)
            case GapRecord():
                self.gaps.append(record)
            case Utterance():
                self.speech.append(record)
            case Summary():
                self.summary = record
            case Error():
                self.error = record.message

    def _update(self, record: Event | EventStart | OpenEvent) -> None:
        """Of an event that a killed run left open, the log holds only its start and what `status` said."""
        key, start = (record.concept, record.start), record.start
        guessed: dict[str, Any] = {"end": 0, "detected": [start, start + 1], "peak": start, "reason": OPEN}
        event = self.events.get(key) or Event(id=record.id, concept=record.concept, start=start, **guessed)
        if event.reason != OPEN and getattr(record, "reason", OPEN) == OPEN:
            return  # it has ended since
        if isinstance(record, EventStart):
            event = replace(event, score=record.score, region=record.region)
        else:
            event = record if isinstance(record, Event) else replace(event, detected=record.detected)
        self.events[key] = event = replace(event, end=max(event.end, event.detected[1]))
        self.reached = max(self.reached, event.end)


class FileHistories:
    """Holds each file's history until its summary. Live sources, which need never end, are passed over."""

    def __init__(self) -> None:
        self._files: dict[str, History] = {}

    def add(self, record: Record) -> History | None:
        """Returns the history that `record` completes, if any."""
        if isinstance(record, Header) and not record.live:
            self._files[record.source] = History(record.source)
        if record.source in self._files:
            self._files[record.source].add(record)
        return self._files.pop(record.source, None) if isinstance(record, Summary) else None


class Playhead:
    """Tells which events are in progress, at times that never go back."""

    def __init__(self, history: History) -> None:
        self._coming = history.in_order()[::-1]
        self._current: list[Event] = []

    def at(self, time: float) -> list[Event]:
        while self._coming and self._coming[-1].start <= time:
            self._current.append(self._coming.pop())
        self._current = [event for event in self._current if time < event.end]
        return self._current
