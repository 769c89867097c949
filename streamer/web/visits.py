"""What the pages show of a source's tracked objects: their visits, their boxes and the counts."""

import math
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from streamer.config.settings import Settings
from streamer.events.records import (
    Counts,
    Cross,
    Enter,
    Header,
    Leave,
    Linger,
    ObjectEvent,
    Record,
    Snapshot,
    Status,
    Summary,
    TrackedObject,
    Tracks,
    as_json,
)
from streamer.objects.path import Path

# A still shows the middle of its second, and records round their times.
STILL_AT = 0.502
# An object is still half outside the picture when it enters, so its thumbnail is from up to this much later.
THUMBNAIL_DELAY = 2.0
# Far more than the Tracks that can come ahead of their second's Snapshot.
TRACKS_AHEAD = 100


@dataclass
class Stay:
    zone: str
    start: float
    end: float | None = None


@dataclass
class Visit:
    track: int
    concept: str
    start: float
    end: float | None = None
    still: int | None = None
    """The second of its thumbnail."""
    lingered: bool = False
    stays: list[Stay] = field(default_factory=list)
    crossings: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By line and direction."""
    path: list[list[float]] | None = None

    def add(self, record: ObjectEvent) -> None:
        """A rotated log may lack the earlier records."""
        match record:
            case Cross():
                self.crossings[record.line, record.direction] += 1
            case Linger():
                self.lingered = True
            case Enter(zone=str(zone)):
                self.stays.append(Stay(zone, record.time))
            case Leave(zone=str(zone)):
                stay = next((stay for stay in reversed(self.stays) if stay.zone == zone and stay.end is None), None)
                if stay is None:
                    self.stays.append(stay := Stay(zone, record.time - record.stayed))
                stay.end = record.time
            case Leave():
                self.start, self.end = min(self.start, round(record.time - record.stayed, 3)), record.time

    def follow(self, path: list[list[float]]) -> None:
        self.path = path
        second = math.floor(min(self.start + THUMBNAIL_DELAY, (self.start + path[-1][0]) / 2))
        self.still = second if self.start <= second + STILL_AT <= path[-1][0] else None

    def for_page(self) -> dict[str, Any]:
        crossings = [{"line": line, "direction": way, "count": count} for (line, way), count in self.crossings.items()]
        fields = vars(self) | {"stays": list(map(vars, self.stays)), "crossings": crossings}
        return {name: value for name, value in fields.items() if value is not None}


class Visits:
    """A file's boxes lie on its visits' paths. A camera's are those that were in view at each snapshot."""

    def __init__(self) -> None:
        self.counts: Counts | None = None
        self._live = True
        self._settings: dict[str, Any] = {"classes": [], "shapes": []}
        self._visits: dict[int, Visit] = {}
        self._paths_so_far: dict[int, Path] = {}
        self._recent: deque[Tracks] = deque(maxlen=TRACKS_AHEAD)
        self._in_view: dict[int, list[TrackedObject]] = {}

    @property
    def stills(self) -> set[int]:
        return {visit.still for visit in self._visits.values() if visit.still is not None}

    def add(self, record: Record) -> None:
        """Raises UsageError for a header whose shapes cannot be."""
        match record:
            case Header():
                self._live, self._settings = record.live, _settings_of(record)
            case ObjectEvent():
                self._add_event(record)
            case Tracks():
                self._add_tracks(record)
            case Snapshot() if self._live:
                self._add_snapshot(int(record.start))
            case Status(counts=Counts()) | Summary(counts=Counts()):
                self.counts = record.counts

    def evict(self, *, keep: int) -> None:
        """Keep the open visits and the last to end, each with its latest stay in each zone."""
        for track in [track for track, visit in self._visits.items() if visit.end is not None][:-keep]:
            del self._visits[track]
        for visit in self._visits.values():
            visit.stays = list({stay.zone: stay for stay in visit.stays}.values())

    def keep_boxes_of(self, stills: dict[int, bytes]) -> None:
        self._in_view = {second: objects for second, objects in self._in_view.items() if second in stills}

    def for_page(self) -> dict[str, Any]:
        """See static/tracks.js."""
        visits = sorted(self._visits.values(), key=lambda visit: (visit.start, visit.track))
        return self._settings | {"visits": list(map(self._visit_for_page, visits)), "inView": as_json(self._in_view)}

    def for_card(self, still: int | None) -> dict[str, Any]:
        """As `for_page`, with the counts and only the boxes of one still."""
        second = -1 if still is None else still
        visits = [one for one in self._visits.values() if one.start <= second + 1 and (one.end or math.inf) >= second]
        return self._settings | {
            "visits": [] if self._live else list(map(self._visit_for_page, visits)),
            "inView": as_json({second: self._in_view[second]} if second in self._in_view else {}),
            "counts": as_json(self.counts),
        }

    def _visit_for_page(self, visit: Visit) -> dict[str, Any]:
        so_far = self._paths_so_far.get(visit.track)
        return visit.for_page() | ({"path": so_far.thinned()} if so_far else {})

    def _add_event(self, record: ObjectEvent) -> None:
        # Taken out and put back, so that the visits are in the order of their latest records.
        visit = self._visits.pop(record.track, None) or Visit(record.track, record.concept, record.time)
        self._visits[record.track] = visit
        visit.add(record)
        if isinstance(record, Leave) and record.path and not self._live:
            self._paths_so_far.pop(record.track, None)
            visit.follow(record.path)

    def _add_tracks(self, record: Tracks) -> None:
        self.counts = record.counts
        if self._live:
            self._recent.append(record)
        else:
            for seen in record.objects:
                self._paths_so_far.setdefault(seen.track, Path()).add(record.time, np.array(seen.box))

    def _add_snapshot(self, second: int) -> None:
        objects = next((one.objects for one in reversed(self._recent) if one.time <= second + STILL_AT), [])
        if objects:
            self._in_view[second] = objects
        for visit in filter(None, (self._visits.get(seen.track) for seen in objects)):
            if visit.still is None or second + STILL_AT <= visit.start + THUMBNAIL_DELAY:
                visit.still = second


def _settings_of(header: Header) -> dict[str, Any]:
    def read(name: str) -> Any:
        return Settings.convert(name, header.settings[name]) if header.settings.get(name) else {}

    shapes = [(kind, name, points) for kind in ("zone", "line") for name, points in read(kind).items()]
    shapes += [("ignore", "", points) for points in read("ignore")]
    return {
        "classes": list(read("objects")),
        "shapes": [{"kind": kind, "name": name, "points": points} for kind, name, points in shapes],
    }
