"""For the outputs that need all of a file's events before they can begin."""

from dataclasses import dataclass, field

from streamer.events.records import Record


@dataclass
class Finished:
    header: Record
    events: list[Record] = field(default_factory=list)
    """The `end` records, in order of their starts."""
    seconds: float = 0.0
    """How far the source was read."""


class SourceEvents:
    """Holds each source's events until its summary. Live sources, which need never end, are passed over."""

    def __init__(self) -> None:
        self._sources: dict[str, Finished] = {}

    def take(self, record: Record) -> Finished | None:
        name = record["source"]
        if record["type"] == "source" and not record["live"]:
            self._sources[name] = Finished(record)
        elif record["type"] == "end" and name in self._sources:
            self._sources[name].events.append(record)
        elif record["type"] == "summary" and (finished := self._sources.pop(name, None)):
            finished.events.sort(key=lambda event: (event["start"], event["id"]))
            finished.seconds = record["seconds"]
            return finished
        return None


class Playhead:
    """Tells which events are in progress, at times that never go back. `events` are in order of their starts."""

    def __init__(self, events: list[Record]) -> None:
        self._coming = events[::-1]
        self._current: list[Record] = []

    def at(self, time: float) -> list[Record]:
        while self._coming and self._coming[-1]["start"] <= time:
            self._current.append(self._coming.pop())
        self._current = [event for event in self._current if time < event["end"]]
        return self._current
