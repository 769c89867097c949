"""CSV: a row per event, per second or per video frame."""

import csv
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

from streamer.events.history import FileHistories, Playhead
from streamer.events.records import Leave, Record, Scores
from streamer.files import OutputKind, begins
from streamer.media.replay import frame_times
from streamer.outputs.rows import EVENT_COLUMNS, OBJECT_COLUMNS, EventRows
from streamer.outputs.sink import Sink
from streamer.outputs.tracks import TrackPlayhead

# The first row, if there is one, holds only numbers after its source. Without concepts there is none.
_SCORES = r'source,start,end(\n\Z|,.*\n(\Z|("([^"]|"")*"|[^,\n]*)(,[\d.e-]*)+(\n|\Z)))'
SCORES = OutputKind("a table of scores", begins(_SCORES))


def text_cell(text: str) -> str:
    """Keep a spreadsheet from taking `text` for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and text != "-" else text


class _Csv(Sink):
    def __init__(self, stream: TextIO, columns: Sequence[str]) -> None:
        self._stream, self._rows = stream, csv.writer(stream, lineterminator="\n")
        self._rows.writerow(columns)


class EventsCsv(_Csv):
    def __init__(self, stream: TextIO, *, objects: bool = False) -> None:
        self._columns, self._events = EVENT_COLUMNS + OBJECT_COLUMNS * objects, EventRows()
        super().__init__(stream, self._columns)

    def write(self, record: Record) -> None:
        if row := self._events.of(record):
            cells = map(row.get, self._columns)
            self._rows.writerow(text_cell(cell) if isinstance(cell, str) else cell for cell in cells)
            self._stream.flush()


class ScoresCsv(_Csv):
    takes = (Scores,)

    def __init__(self, stream: TextIO, concepts: Sequence[str]) -> None:
        super().__init__(stream, ["source", "start", "end", *map(text_cell, concepts)])
        self._concepts = concepts

    def write(self, record: Record) -> None:
        if isinstance(record, Scores):
            scores = [f"{record.scores[name]:.6g}" if name in record.scores else "" for name in self._concepts]
            self._rows.writerow([text_cell(record.source), record.start, record.end, *scores])
            self._stream.flush()


class FramesCsv(_Csv):
    """The concepts in force at each frame of a file. Analysis skips frames, so their times are read afterwards."""

    def __init__(self, stream: TextIO, recordings: Mapping[str, Path] | None = None, *, objects: bool = False) -> None:
        super().__init__(stream, ["source", "frame", "time", "concepts", *["tracks"] * objects])
        self._files, self._recordings, self._lists_tracks = FileHistories(), recordings or {}, objects
        self._leaves: dict[str, list[Leave]] = {}

    def write(self, record: Record) -> None:
        if isinstance(record, Leave):
            self._leaves.setdefault(record.source, []).append(record)
        if not (file := self._files.add(record)):
            return
        if not file.header.picture:
            logging.getLogger(__name__).warning("%s: it has no frames to list; try --format csv", file.name)
            return
        name, playhead, tracks = text_cell(file.name), Playhead(file), TrackPlayhead(self._leaves.pop(file.name, ()))
        for index, time in enumerate(frame_times(str(self._recordings.get(file.name, file.name)), until=file.reached)):
            # The last frames can lie in the sliver that follows the last whole second.
            concepts = sorted(event.concept for event in playhead.at(min(time, file.reached - 0.001)))
            present = ";".join(f"{one.concept}:{one.track}" for one in tracks.at(time))
            self._rows.writerow([name, index, f"{time:.3f}", ";".join(concepts), *[present] * self._lists_tracks])
        self._stream.flush()
