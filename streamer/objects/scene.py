"""Turns tracks into records and counts: what enters, leaves, lingers, or crosses a line."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from streamer.arrays import Array
from streamer.config.shapes import Line, Polygon
from streamer.events.records import Counts, Cross, Enter, Leave, Linger, ObjectEvent, Occupancy, TrackedObject, rounded
from streamer.objects.boundaries import LineState, ZoneState
from streamer.objects.path import Path
from streamer.objects.track import Sighting, Track


@dataclass
class _Visit:
    zones: dict[str, ZoneState]
    lines: dict[str, LineState]
    path: Path = field(default_factory=Path)
    since: dict[str | None, float] = field(default_factory=dict)
    """When it entered each zone that it is in. None stands for the whole picture."""
    lingered: set[str | None] = field(default_factory=set)


class Scene:
    """Only settled paths are judged, so a box that drifts between detections crosses nothing."""

    def __init__(
        self, classes: Sequence[str], zones: Mapping[str, Polygon], lines: Mapping[str, Line], linger: float | None
    ) -> None:
        self._zones, self._lines, self._linger = zones, lines, linger
        self._visits: dict[Track, _Visit] = {}

        def zeros() -> dict[str, int]:
            return dict.fromkeys(classes, 0)

        self._counts = Counts(
            entered=zeros(),
            present=zeros(),
            zones={name: Occupancy(entered=zeros(), present=zeros()) for name in zones},
            lines={name: {"in": zeros(), "out": zeros()} for name in lines},
        )

    def counts(self) -> Counts:
        return deepcopy(self._counts)

    def in_view(self) -> list[TrackedObject]:
        return [
            TrackedObject(track.number, track.concept, _box(track.box), [zone for zone in visit.since if zone])
            for track, visit in self._visits.items()
            if not track.misses
        ]

    def update(self, time: float, tracks: Sequence[Track], ended: Sequence[Track]) -> Iterator[ObjectEvent]:
        for track in ended:
            yield from self._follow(track, track.seen.time)
            yield from self._end(track)
        for track in tracks:
            if track.number:
                yield from self._follow(track, track.present_until(time))

    def _follow(self, track: Track, until: float) -> Iterator[ObjectEvent]:
        if first := track not in self._visits:
            zones = {name: ZoneState(zone) for name, zone in self._zones.items()}
            self._visits[track] = _Visit(zones, {name: LineState(line) for name, line in self._lines.items()})
            yield self._enter(track, track.settled[0], None)
        visit = self._visits[track]
        while track.settled:
            visit.path.add(*(sighting := track.settled.popleft()))
            for name, line in visit.lines.items():
                yield from self._cross(track, line.update(sighting), name)
            for name, zone in visit.zones.items():
                if (passed := zone.update(sighting, first=first)) and zone.inside:
                    yield self._enter(track, passed, name)
                elif passed:
                    yield from self._lingering(track, passed.time)
                    yield self._leave(track, passed, name)
            first = False
        yield from self._lingering(track, until)

    def _lingering(self, track: Track, until: float) -> Iterator[Linger]:
        """Where there are zones, only they are watched."""
        visit = self._visits[track]
        for zone, since in visit.since.items() if self._linger else ():
            due = since + (self._linger or 0)
            known = min(until, visit.zones[zone].inside_until) if zone else until
            if due <= known and zone not in visit.lingered and (zone or not self._zones):
                visit.lingered.add(zone)
                yield Linger(**_about(track, Sighting(due, track.seen.box)), zone=zone)

    def _end(self, track: Track) -> Iterator[ObjectEvent]:
        visit = self._visits[track]
        for name, line in visit.lines.items() if track.reason == "left" else ():
            yield from self._cross(track, line.finish(), name)
        for zone in reversed(list(visit.since)):
            leave = self._leave(track, track.seen, zone)
            leave.reason = track.reason
            if zone is None:
                leave.moved, leave.path = track.moved, [list(map(rounded, row)) for row in visit.path.thinned()]
            yield leave
        del self._visits[track]

    def _enter(self, track: Track, at: Sighting, zone: str | None) -> Enter:
        self._visits[track].since[zone] = at.time
        self._occupancy(zone).entered[track.concept] += 1
        self._occupancy(zone).present[track.concept] += 1
        return Enter(**_about(track, at), zone=zone, score=round(track.score, 4))

    def _leave(self, track: Track, at: Sighting, zone: str | None) -> Leave:
        visit = self._visits[track]
        visit.lingered.discard(zone)
        self._occupancy(zone).present[track.concept] -= 1
        return Leave(**_about(track, at), zone=zone, stayed=rounded(at.time - visit.since.pop(zone)))

    def _cross(self, track: Track, at: Sighting | None, line: str) -> Iterator[Cross]:
        if at:
            right = self._visits[track].lines[line].right
            cross = Cross(**_about(track, at), line=line, direction="in" if right else "out")
            self._counts.lines[line][cross.direction][track.concept] += 1
            yield cross

    def _occupancy(self, zone: str | None) -> Occupancy:
        return self._counts if zone is None else self._counts.zones[zone]


def _about(track: Track, at: Sighting) -> dict[str, Any]:
    return {"track": track.number, "concept": track.concept, "time": rounded(at.time), "box": _box(at.box)}


def _box(box: Array) -> list[float]:
    return [rounded(side) for side in box.clip(0, 1)]
