"""Shots, events, visits and search hits for editing programs."""

import dataclasses
import itertools
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

from streamer.errors import SourceError, StreamerError
from streamer.events.records import Cross, Event, Header, Leave, Linger, Record, Shot, to_dict
from streamer.media.timebase import header_of
from streamer.outputs.cues import SubRip
from streamer.outputs.log_media import LogClips
from streamer.outputs.sink import Sink
from streamer.outputs.text import deed, visit
from streamer.outputs.timelines import Media, Piece, Track, to_edl, to_otio

log = logging.getLogger(__name__)

EDIT_FORMATS = ("otio", "edl", "srt")
# A still picture lasts for as long as it is asked to.
SHORTEST_FILM = 0.1


class Timeline(Sink):
    """One file's timeline, written at the end."""

    def __init__(self, stream: TextIO, recordings: Mapping[str, Path] | None = None, *, form: str) -> None:
        self._stream, self._recordings, self._form = stream, recordings or {}, form
        self._media = Media(Path(), Header(live=False, run=""))
        self._shots: list[Piece] = []
        self._spans: dict[str, list[Piece]] = {}
        self._moments: list[Piece] = []

    def write(self, record: Record) -> None:
        match record:
            case Header():
                self._media = Media(self._recordings.get(record.source, Path(record.source)), record)
            case Shot():
                self._shots.append(self._piece(record, record.start, record.end, f"shot {record.id}"))
            case Event():
                piece = self._piece(record, record.start, record.end, record.concept)
                self._spans.setdefault(record.concept, []).append(piece)
            case Leave():
                piece = self._piece(record, record.time - record.stayed, record.time, visit(record))
                self._spans.setdefault(f"{record.concept} in {record.zone or 'view'}", []).append(piece)
            case Cross() | Linger():
                self._moments.append(self._piece(record, record.time, record.time, deed(record)))

    def close(self) -> None:
        header = self._media.header
        title, spans = Path(header.source).name, sorted(itertools.chain(*self._spans.values()), key=_start)
        if self._form == "edl":
            self._stream.write(to_edl(title, self._shots or spans, self._moments + spans * bool(self._shots)))
            return
        tracks = [Track("shots", self._shots, in_place=True)]
        for name, pieces in sorted(self._spans.items()):
            tracks += [Track(name, lane, in_place=True, sound=not header.picture) for lane in _lanes(pieces)]
        if header.sound and header.picture:
            tracks.append(Track("sound", self._shots or _joined(spans), in_place=True, sound=True))
        self._stream.write(to_otio(title, tracks, self._moments))

    def _piece(self, record: Record, start: float, end: float, name: str) -> Piece:
        details = {key: value for key, value in to_dict(record).items() if key not in ("source", "path")}
        return Piece(self._media, start, end, name, details)


class ClipReel(Sink):
    """The clips that cameras' records name, one after another. `log` is where those records are from."""

    def __init__(self, stream: TextIO, log: Path, *, form: str) -> None:
        self._stream, self._log, self._form = stream, log, form
        self._clips = LogClips(log)

    def write(self, record: Record) -> None:
        self._clips.add(record)

    def commit(self) -> None:
        found = filter(None, (_opened(clip.path) for clip in self._clips.clips()))
        if not (pieces := [Piece(media, 0, media.header.duration or 0, media.path.stem) for media in found]):
            raise StreamerError(f"{self._log}: a camera's timeline is made of its --clips, and none was found")
        self._stream.write(_one_after_another(self._form, self._log.stem, pieces))


def write_hits(hits: Iterable[Mapping[str, Any]], form: str, stream: TextIO, title: str) -> None:
    """A hit has `source`, `start` and `end`. Its file is `path` or else `source`, and begins at any `offset`."""
    if form == "srt":
        with SubRip(stream) as cues:
            for rank, hit in sorted(enumerate(hits, 1), key=lambda pair: pair[1]["start"]):
                cues.add(hit["start"], hit["end"], f"{rank}. {hit.get('text') or title} ({Path(hit['source']).name})")
        return
    opened: dict[Path, Media | None] = {}
    pieces = []
    for hit in hits:
        if (path := Path(hit.get("path") or hit["source"])) not in opened:
            opened[path] = _opened(path)
        if media := opened[path]:
            start, end = (hit[edge] - (hit.get("offset") or 0) for edge in ("start", "end"))
            end = min(end, length) if (length := media.header.duration or 0) > SHORTEST_FILM else end
            details = {key: hit[key] for key in ("start", "end", "score") if key in hit}
            pieces.append(Piece(media, start, end, hit.get("text") or title, details))
    stream.write(_one_after_another(form, title, pieces))


def _opened(path: Path) -> Media | None:
    try:
        return Media(path, header_of(path))
    except SourceError as error:
        log.warning("%s: left out of the timeline: %s", path, error)
        return None


def _one_after_another(form: str, title: str, pieces: list[Piece]) -> str:
    if form == "edl":
        return to_edl(title, pieces)
    seen, heard = (any(getattr(piece.media.header, kind) for piece in pieces) for kind in ("picture", "sound"))
    return to_otio(title, [Track("picture", pieces * seen), Track("sound", pieces * heard, sound=True)])


def _start(piece: Piece) -> float:
    return piece.start


def _lanes(pieces: list[Piece]) -> list[list[Piece]]:
    """As few lists as hold them with no overlap."""
    lanes: list[list[Piece]] = []
    for piece in sorted(pieces, key=_start):
        free = next((lane for lane in lanes if lane[-1].frames().stop <= piece.frames().start), None)
        if free is None:
            lanes.append(free := [])
        free.append(piece)
    return lanes


def _joined(pieces: list[Piece]) -> list[Piece]:
    """The time that sorted `pieces` cover."""
    joined: list[Piece] = []
    for piece in pieces:
        if joined and piece.frames().start <= joined[-1].frames().stop:
            joined[-1] = dataclasses.replace(joined[-1], end=max(joined[-1].end, piece.end))
        else:
            joined.append(Piece(piece.media, piece.start, piece.end, "sound"))
    return joined
