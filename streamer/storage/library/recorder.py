"""Turns a run's records into a library's rows."""

import copy
import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from streamer.events.records import (
    FAILED,
    STOPPED,
    AlertPicture,
    Embedding,
    Event,
    EventStart,
    GapRecord,
    Header,
    ObjectEvent,
    Record,
    Status,
    Subtitle,
    Summary,
    Utterance,
    to_dict,
)
from streamer.storage.library import blocks, file_rows, stretches
from streamer.storage.library.database import Database, Sql, storable
from streamer.storage.library.event_rows import EventRows, compact
from streamer.storage.library.file_rows import FileVersion
from streamer.storage.library.words import add_words

_ADD_THUMBNAIL = "INSERT OR IGNORE INTO thumbnails VALUES (?, ?, ?)"


@dataclass
class _Recording:
    header: Header
    origin: float
    """The Unix time of its second 0."""
    file: FileVersion | None
    held: list[Record] | None
    """A file that the library knows is replaced all at once, at its summary."""
    alert: float | None = None
    """The time of the picture that goes with the next record."""
    heard: frozenset[tuple[str, float]] = frozenset()
    """The latest recognised words, which also come as subtitles."""
    begun: bool = False
    ids: tuple[int, int] | None = None
    """Of the source and the recording, within one transaction."""


class Recorder:
    """`files` are the sources that are files, by the names that records give them. A record may be written twice."""

    def __init__(
        self, database: Database, files: Mapping[str, FileVersion], names: Mapping[str, str], *, embeds: bool
    ) -> None:
        self._database, self._files, self._names, self._embeds = database, files, names, embeds
        self._open: dict[str, _Recording] = {}

    def write(self, records: Iterable[Record]) -> None:
        """Raises LibraryUnavailable, after which all is as it was before the call."""
        recordings = {name: replace(one, ids=None, held=copy.copy(one.held)) for name, one in self._open.items()}
        with self._database.writing() as sql:
            for record in records:
                one = recordings.get(record.source)
                # A camera that goes on with another model repeats its header.
                if isinstance(record, Header) and not (one and one.header.run == record.run):
                    recordings[record.source] = one = self._begin(sql, record)
                if one:
                    self._take(sql, one, record)
                if isinstance(record, Summary):
                    recordings.pop(record.source, None)
        self._open = recordings

    def _begin(self, sql: Sql, header: Header) -> _Recording:
        file = None if header.live else self._files.get(header.source)
        ended = file.modified / 1e9 if file else time.time()
        origin = _unix(header.start_utc) if header.start_utc else ended - (header.duration or 0) * bool(file)
        known = file and file_rows.find_source(sql, self._name(header), file.path)
        return _Recording(header, origin, file, [] if known else None)

    def _take(self, sql: Sql, one: _Recording, record: Record) -> None:
        if one.held is None:
            self._store(sql, one, record)
            return
        one.held.append(record)
        if isinstance(record, Summary) and (_is_whole(one, record) or not self._was_read(sql, one)):
            for held in one.held:
                self._store(sql, one, held)

    def _store(self, sql: Sql, one: _Recording, record: Record) -> None:
        one.origin = _origin_of(record) or one.origin
        one.ids = one.ids or self._ids(sql, one)
        if not one.ids:
            return
        (source, recording), one.begun = one.ids, True
        events = EventRows(sql, source, recording, one.origin)
        alert, one.alert = one.alert, None
        match record:
            case Header():
                sql.execute("UPDATE recordings SET header = ? WHERE id = ?", (compact(to_dict(record)), recording))
            case AlertPicture():
                sql.execute(_ADD_THUMBNAIL, (recording, record.time, record.jpeg))
                one.alert = record.time
            case Embedding():
                blocks.add_embedding(sql, recording, source if one.header.live else 0, record)
                if record.jpeg:
                    sql.execute(_ADD_THUMBNAIL, (recording, record.start, record.jpeg))
            case EventStart() | Event():
                events.add_event(record, alert)
            case ObjectEvent():
                events.add_to_visit(record, alert)
            case Utterance():
                add_words(sql, recording, record.start, record.end, record.text)
                one.heard = frozenset((word.word, word.start) for word in record.words)
            case Subtitle() if (record.text, record.start) not in one.heard:
                add_words(sql, recording, record.start, record.end, record.text)
            case Status(connected=True):
                events.add_status(record)
            case GapRecord():
                stretches.break_off(sql, recording, record.start, record.end, one.origin)
            case Summary():
                sql.execute("UPDATE recordings SET complete = ? WHERE id = ?", (record.complete, recording))
                if one.file:
                    whole = _is_whole(one, record)
                    file_rows.finish_reading(sql, source, recording, one.file, whole=whole, embedded=self._embeds)
        if (reached := _reached(record)) is not None:
            stretches.advance(sql, recording, reached, one.origin)

    def _ids(self, sql: Sql, one: _Recording) -> tuple[int, int] | None:
        """None if another run has replaced the recording of a file meanwhile: the rest alone would pass for all."""
        header, name = one.header, self._name(one.header)
        row = file_rows.find_source(sql, name, one.file.path if one.file else None)
        find = "SELECT id FROM recordings WHERE source = ? AND run = ?"
        if row and (found := sql.execute(find, (row["id"], header.run)).fetchone()):
            return row["id"], found["id"]
        if one.file and one.begun:
            return None
        if one.file:
            source = file_rows.begin_reading(sql, name, one.file)
        else:
            insert = "INSERT INTO sources (name, live) VALUES (?, ?) RETURNING id"
            source = (row or sql.execute(insert, (storable(name), header.live)).fetchall()[0])["id"]
        recording = sql.execute(
            "INSERT INTO recordings VALUES (NULL, ?, ?, NULL, 0, ?)", (source, header.run, compact(to_dict(header)))
        ).lastrowid
        assert recording
        sql.execute("INSERT INTO stretches VALUES (?, 0, 0, ?)", (recording, one.origin))
        return source, recording

    def _name(self, header: Header) -> str:
        return self._names.get(header.source, header.source)

    def _was_read(self, sql: Sql, one: _Recording) -> bool:
        row = one.file and file_rows.find_source(sql, self._name(one.header), one.file.path)
        return bool(row and row["recipe"])


def _is_whole(one: _Recording, summary: Summary) -> bool:
    """A damaged file counts, since reading it again would give no more. One whose disk went away does not."""
    return summary.problem not in (FAILED, STOPPED) and bool(one.file and os.path.isfile(one.file.path))


def _reached(record: Record) -> float | None:
    match record:
        case (
            Summary(seconds=reached) | Status(end=reached, connected=True) | Event(end=reached) | Embedding(end=reached)
        ):
            return reached
    return record.time if isinstance(record, ObjectEvent) else None


def _origin_of(record: Record) -> float | None:
    if isinstance(record, ObjectEvent):
        return _unix(record.time_utc) - record.time if record.time_utc else None
    return _unix(record.start_utc) - getattr(record, "start", 0) if record.start_utc else None


def _unix(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()
