"""Decides which stretches of each track are worth a clip, the same way for files and cameras."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from streamer.events.records import (
    Cross,
    Enter,
    Event,
    EventStart,
    GapRecord,
    Header,
    Leave,
    ObjectEvent,
    OpenEvent,
    Progress,
    Record,
    Status,
    Summary,
    Tracks,
)
from streamer.outputs.rows import utc_of

# For so long after its last move, an object that stays is still recorded.
REST_SECONDS = 20.0
# A crossing has no length, so its clip is all padding.
LEAST_PAD = 1.0
MOVED, LEAST_MOVE = 0.25, 0.01  # of its own size, and of the picture
# The tracker waits so long for a hidden object that had parked, and then dates its `leave` back.
LATEST_LEAVE = 120.0
# Their events also tell of barks and calls from out of sight, which no track shows.
HEARD_CLASSES = frozenset({"dog", "cat", "bird"})
TRACK = ":track"


@dataclass
class _Track:
    latest: ObjectEvent
    anchor: list[float] | None
    """Its box when it last moved."""
    inside: set[str | None] = field(default_factory=set)
    """The watched places that it is in."""
    clip: EventStart | None = None
    last_clip: EventStart | None = None
    clips: int = 0
    active: float = -math.inf
    """The last moment that its clip is for."""
    saved: float = -math.inf
    """The end of its last clip."""
    gone: bool = False


class TrackClips:
    """Turns one source's records into the starts and ends of its tracks' clips, as events such as `person:track7`.

    Zones and lines are watched or, if there are none, the whole picture. A clip covers the moments at which an object
    enters, moves in, lingers in or leaves a watched place, or crosses a line.
    """

    def __init__(self, header: Header) -> None:
        settings = header.settings
        self.replaced = set(settings.get("objects", ())) - HEARD_CLASSES
        """The concepts whose own events get no clip, since they last for as long as anything is parked."""
        self._source, self._run = header.source, header.run
        self._pad, self._gap = max(settings["pad"], LEAST_PAD), settings["gap"]
        self._watches_picture = not (settings.get("zone") or settings.get("line"))
        self._tracks: dict[int, _Track] = {}
        self._now = self._resumed = 0.0

    def open(self) -> list[OpenEvent]:
        return [
            OpenEvent(clip.id, clip.concept, clip.start, [clip.start, track.active])
            for track in self._tracks.values()
            if (clip := track.clip)
        ]

    def clip_of(self, number: int) -> EventStart | None:
        """A track's latest clip."""
        return self._tracks[number].last_clip if number in self._tracks else None

    def add(self, record: Record) -> Iterator[EventStart | Event]:
        match record:
            case ObjectEvent():
                yield from self._follow(record)
            case Tracks():
                self._now = max(self._now, record.time)
                for seen in record.objects:
                    if (track := self._tracks.get(seen.track)) and _has_moved(track.anchor, seen.box):
                        track.anchor = seen.box
                        yield from self._cover(track, record.time) if track.inside else ()
            case Progress() | Status():
                self._now = max(self._now, record.end)
                yield from self._end_those_due(record.end)
            case GapRecord():
                self._resumed = record.end
                yield from self._end_those_due(math.inf, limit=record.start)
            case Summary():
                yield from self._end_those_due(math.inf, limit=record.seconds)

    def _follow(self, record: ObjectEvent) -> Iterator[EventStart | Event]:
        track = self._tracks.setdefault(record.track, _Track(record, record.box))
        track.latest, zone = record, getattr(record, "zone", None)
        matters = zone is not None or self._watches_picture
        match record:
            case Cross():
                yield from self._cover(track, record.time)
                if self._now > record.time + self._pad:  # it stood on the line, and has only now walked on
                    yield from self._cover(track, self._now)
            case Enter() if matters:
                yield from self._cover(track, record.time)
                track.inside.add(zone)
            case Leave():
                if matters and (record.reason == "left" or record.time <= self._end_of(track)):
                    yield from self._cover(track, record.time)
                elif matters:  # it is still parked
                    yield from self._end(track)
                track.inside.discard(zone)
                track.gone = zone is None
            case Enter():
                pass
            case _:  # lingering, which is reported only where it was asked for
                yield from self._cover(track, record.time)

    def _cover(self, track: _Track, time: float) -> Iterator[EventStart | Event]:
        if time - self._pad > self._end_of(track) + self._gap:
            yield from self._end(track)
        if track.clip is None and time > track.saved:
            track.clips += 1
            start, about = max(time - self._pad, track.saved, self._resumed), track.latest
            name = f"{about.concept}{TRACK}{about.track}"
            track.clip = EventStart(source=self._source, id=track.clips, concept=name, start=start, run=self._run)
            track.clip.start_utc = utc_of(start, about)
            track.last_clip = track.clip
            yield track.clip
        track.active = max(track.active, time)

    def _end_of(self, track: _Track) -> float:
        return track.active + (max(REST_SECONDS, self._pad) if track.inside else self._pad)

    def _end_those_due(self, now: float, limit: float = math.inf) -> Iterator[Event]:
        """A clip ends once its last second has come, and no moment that is reported now could join it."""
        for number, track in list(self._tracks.items()):
            if now >= self._end_of(track) + (0 if track.gone else self._gap + self._pad):
                yield from self._end(track, limit)
                if track.gone:
                    del self._tracks[number]

    def _end(self, track: _Track, limit: float = math.inf) -> Iterator[Event]:
        if clip := track.clip:
            track.clip, track.saved = None, min(self._end_of(track), limit)
            start, end = clip.start, track.saved
            yield Event(
                source=clip.source,
                id=clip.id,
                concept=clip.concept,
                start=start,
                end=end,
                detected=[start, end],
                peak=start,
            )


class ClipSelection:
    """Passes records on, with the events of tracked classes replaced by those of their tracks' clips."""

    def __init__(self) -> None:
        self._tracks: dict[str, TrackClips] = {}

    def apply(self, record: Record) -> list[Record]:
        if isinstance(record, Header) and record.settings.get("objects") and record.source not in self._tracks:
            self._tracks[record.source] = TrackClips(record)
        if not (tracks := self._tracks.get(record.source)):
            return [record]
        if isinstance(record, Summary):
            del self._tracks[record.source]
        if isinstance(record, EventStart | Event):
            return [] if record.concept in tracks.replaced else [record]
        clips = list(tracks.add(record))
        if isinstance(record, Status):
            record = replace(record, open=record.open + tracks.open())
        return [*clips, record]

    def clip_of(self, record: ObjectEvent) -> EventStart | None:
        tracks = self._tracks.get(record.source)
        return tracks.clip_of(record.track) if tracks else None

    def is_over(self, source: str, concept: str) -> bool:
        """Whether `concept` names the clips of a track that has left."""
        number = track_in(concept)[1]
        return number is not None and not (source in self._tracks and self._tracks[source].clip_of(number))


def track_in(concept: str) -> tuple[str, int | None]:
    """'person:track7' as its class and number. The concept of an event has no number."""
    name, _, number = concept.partition(TRACK)
    return name, int(number) if number else None


def _has_moved(anchor: list[float] | None, box: list[float]) -> bool:
    """Opposite sides must both shift, since a box that only shrinks is being covered."""
    return anchor is None or any(
        min(abs(box[near] - anchor[near]), abs(box[far] - anchor[far]))
        > max(MOVED * (anchor[far] - anchor[near]), LEAST_MOVE)
        for near, far in ((0, 2), (1, 3))
    )
