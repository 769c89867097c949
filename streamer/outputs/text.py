"""Records as lines for people to read."""

import contextlib
import sys
from collections.abc import Iterator
from typing import TextIO

from streamer.events.records import (
    Counts,
    Cross,
    Enter,
    Event,
    EventStart,
    GapRecord,
    Header,
    Leave,
    ObjectEvent,
    Record,
    Shot,
    Summary,
    Utterance,
)
from streamer.outputs.sink import Sink


class TextLines(Sink):
    """A line per event. For live sources, also a line when an event begins, and the source's name on each."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._live: set[str] = set()

    def write(self, record: Record) -> None:
        from tqdm import tqdm  # slow to import, and most runs write JSON

        source = record.source
        if isinstance(record, Header) and record.live:
            self._live.add(source)
        counts = _count_lines(record.counts) if isinstance(record, Summary) and record.counts else ()
        for line in filter(None, [*counts, _line(record, source in self._live)]):
            prefix = f"{source}: " if source in self._live else "" if isinstance(record, Header) else "  "
            # A file's name or a subtitle may hold codes that a terminal would obey.
            shown = "".join(c if c.isprintable() else "?" for c in prefix + line)
            # Clearing the progress bar takes a lock that every message needs, so it is not held for a pipe.
            with tqdm.external_write_mode(sys.stdout) if self._stream.isatty() else contextlib.nullcontext():
                self._stream.write(shown + "\n")
                self._stream.flush()


def clock(seconds: float) -> str:
    """75.5 as 1:15.5, and 3600 as 1:00:00.0."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"


def _line(record: Record, live: bool) -> str | None:
    match record:
        case Header():
            return "watching" if live else record.source
        case EventStart() if live:
            return f"{clock(record.start):>7} - {'...':>7}  {record.concept:<17} {record.score:.2f}"
        case Event():
            views = ", ".join(f"{medium} {score:.2f}" for medium, score in record.views.items())
            return f"{_span(record)}  {record.concept:<17} {record.score:.2f}  ({views})"
        case Utterance():
            return f'{_span(record)}  "{record.text}"'
        case Shot():
            return f"{_span(record)}  shot {record.id}" + (f" ({record.transition})" if record.transition else "")
        case GapRecord():
            return f"{_span(record)}  gap: {record.reason}"
        case ObjectEvent():
            return f"{clock(record.time):>7}{'':12}{deed(record)}"
        case Summary():
            count = _several(record.events, "event")
            if record.counts:
                tracks = _several(sum(record.counts.entered.values()), "track")
                count = f"{count} and {tracks}" if record.events else tracks
            return f"{count} in {clock(record.analysed)}" + ("" if record.complete else " (incomplete)")
    return None


def deed(record: ObjectEvent) -> str:
    """Such as 'person 7 entered porch'."""
    who, zone = f"{record.concept} {record.track}", getattr(record, "zone", None)
    place, within = (f" {zone}", f" in {zone}") if zone else ("", "")
    match record:
        case Enter():
            return f"{who} entered{place}"
        case Cross():
            return f"{who} crossed {record.line} ({record.direction})"
        case Leave(reason="left"):
            return f"{who} left{place} after {clock(record.stayed)}"
        case Leave():
            return f"{who} was still{within or ' there'} after {clock(record.stayed)} ({record.reason})"
    return f"{who} lingers{within}"


def visit(record: Leave) -> str:
    """Such as 'person 7 in porch'."""
    return f"{record.concept} {record.track}" + (f" in {record.zone}" if record.zone else "")


def _count_lines(counts: Counts) -> Iterator[str]:
    totals = {"entered": counts.entered} | {f"entered {name}": zone.entered for name, zone in counts.zones.items()}
    totals |= {f"crossed {name} ({way})": line[way] for name, line in counts.lines.items() for way in line}
    for what, by_class in totals.items():
        yield f"{what}: " + ", ".join(f"{concept} {count}" for concept, count in by_class.items())


def _several(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def _span(record: Event | Utterance | Shot | GapRecord) -> str:
    return f"{clock(record.start):>7} - {clock(record.end):>7}"
