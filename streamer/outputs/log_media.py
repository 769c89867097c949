"""Finds the files and clips that a log speaks of."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from streamer.events.records import Event, EventStart, Header, ObjectEvent, Record
from streamer.media.stills import lasts
from streamer.media.whole_files import duration_of
from streamer.media.writing.journal import recover
from streamer.outputs.clip_folder import parts_of
from streamer.outputs.naming import safe_concept, safe_name

_LIVE_CLIP = re.compile(r"(?P<source>.*)_(?P<moment>\d{8}T\d{6}Z)_(?P<concept>.*)_(?P<run>\w{26})-(?P<id>\d+)\.mp4")


def find_media(header: Header, log: Path) -> Path | None:
    """The file that a header describes."""
    places = _places(Path(header.path or header.source), log)
    return next((path for path in places if os.path.isfile(path) and lasts(path, header.duration)), None)


class FoundClip(NamedTuple):
    source: str
    run: str
    path: Path
    start: float
    end: float


class LogClips:
    """Is given a log's records, and finds its cameras' clips: in `folder`, or else where the records say."""

    def __init__(self, log: Path, folder: Path | None = None) -> None:
        self._log, self._folder = log, folder
        self._headers: dict[str, Header] = {}
        self._named: dict[str, tuple[Header, float]] = {}
        self._unnamed: dict[tuple[str, str, str], tuple[Header, dict[int, float]]] = {}
        """Logs of release 0.1.0 name no clips. By the parts of a clip's name: the starts of the events, by id."""

    def add(self, record: Record) -> None:
        if isinstance(record, Header):
            self._headers[record.source] = record
        header = self._headers.get(record.source)
        if not (header and header.live and isinstance(record, EventStart | Event | ObjectEvent)):
            return
        if record.clip and record.clip_start is not None:
            self._named[record.clip] = header, record.clip_start
        elif self._folder:
            concept = f"{record.concept}:track{record.track}" if isinstance(record, ObjectEvent) else record.concept
            key = safe_name(record.source), safe_concept(concept), header.run
            _, starts = self._unnamed.setdefault(key, (header, {}))
            starts |= {} if isinstance(record, ObjectEvent) else {record.id: record.start}

    def clips(self) -> Iterator[FoundClip]:
        named = {Path(name).parent for name in self._named}
        folders = {place.parent for folder in named for place in _places(folder / "clip", self._log)}
        for folder in folders | ({self._folder} if self._folder else set()):
            recover(folder, None)
        for path, header, start in (*self._named_clips(), *self._unnamed_clips()):
            for part in parts_of(path):
                if duration := duration_of(part):
                    yield FoundClip(header.source, header.run, part, start, start := round(start + duration, 3))

    def _named_clips(self) -> Iterator[tuple[Path, Header, float]]:
        for name, (header, start) in self._named.items():
            places = [self._folder / Path(name).name] if self._folder else []
            if path := next(filter(os.path.isfile, (*places, *_places(Path(name), self._log))), None):
                yield path, header, start

    def _unnamed_clips(self) -> Iterator[tuple[Path, Header, float]]:
        named = {Path(name).name for name in self._named}
        for path in self._folder.glob("*.mp4") if self._folder and self._unnamed else ():
            parts = None if path.name in named else _LIVE_CLIP.fullmatch(path.name)
            if parts and (known := self._unnamed.get((parts["source"], parts["concept"], parts["run"]))):
                header, starts = known
                if int(parts["id"]) in starts:
                    yield path, header, starts[int(parts["id"])]
                elif not starts and header.start_utc:  # a track's, whose start only the name gives, to the second
                    since = datetime.fromisoformat(parts["moment"]) - datetime.fromisoformat(header.start_utc)
                    yield path, header, max(since.total_seconds() + 0.5, 0)


def _places(named: Path, log: Path) -> Iterator[Path]:
    """A log names a file as it was typed, in a working folder that is most likely the log's or one above it."""
    folder = log.absolute().parent
    yield folder / named
    yield named
    yield folder / named.name
    yield from (above / named for above in folder.parents)
