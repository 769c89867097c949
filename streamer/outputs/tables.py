"""CSV: a row per event, per second or per video frame."""

import csv
import logging
from collections.abc import Sequence
from typing import Any, TextIO

from streamer.events.history import FileHistories, Playhead
from streamer.events.records import Event, Record, Scores, to_dict
from streamer.files import OutputKind, begins
from streamer.media.replay import frame_times
from streamer.outputs.sink import Sink

EVENT_COLUMNS = (
    *("source", "id", "concept", "start", "end", "detected_start", "detected_end", "peak", "score"),
    *("picture", "motion", "sound", "text", "reason", "start_utc", "end_utc"),
)
# The first row, if there is one, holds only numbers after its source.
SCORES = OutputKind("a table of scores", begins(r'source,start,end,.*\n(\Z|("([^"]|"")*"|[^,\n]*)(,[\d.e-]*)+(\n|\Z))'))


def text_cell(text: str) -> str:
    """Keep a spreadsheet from taking `text` for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and text != "-" else text


def event_row(event: Event) -> dict[str, Any]:
    return to_dict(event) | event.views | {"detected_start": event.detected[0], "detected_end": event.detected[1]}


class _Csv(Sink):
    def __init__(self, stream: TextIO, columns: Sequence[str]) -> None:
        self._stream, self._rows = stream, csv.writer(stream, lineterminator="\n")
        self._rows.writerow(columns)


class EventsCsv(_Csv):
    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream, EVENT_COLUMNS)

    def write(self, record: Record) -> None:
        if isinstance(record, Event):
            row = event_row(record) | {"source": text_cell(record.source), "concept": text_cell(record.concept)}
            self._rows.writerow(map(row.get, EVENT_COLUMNS))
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

    def __init__(self, stream: TextIO) -> None:
        super().__init__(stream, ["source", "frame", "time", "concepts"])
        self._files = FileHistories()

    def write(self, record: Record) -> None:
        if not (file := self._files.add(record)):
            return
        if not file.header.picture:
            logging.getLogger(__name__).warning("%s: it has no frames to list; try --format csv", file.name)
            return
        name, playhead = text_cell(file.name), Playhead(file)
        for index, time in enumerate(frame_times(file.name, until=file.reached)):
            # The last frames can lie in the sliver that follows the last whole second.
            concepts = sorted(event.concept for event in playhead.at(min(time, file.reached - 0.001)))
            self._rows.writerow([name, index, f"{time:.3f}", ";".join(concepts)])
        self._stream.flush()
