"""Events as CSV: a row per event, or a row per video frame."""

import csv
import logging
from typing import TextIO

from streamer.events.records import Record
from streamer.outputs.events import Playhead, SourceEvents
from streamer.outputs.scores import text_cell
from streamer.outputs.sink import Sink

EVENT_COLUMNS = (
    *("source", "id", "concept", "start", "end", "detected_start", "detected_end", "peak", "score"),
    *("picture", "motion", "sound", "text", "reason", "start_utc", "end_utc"),
)


class EventsCsv(Sink):
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._rows = csv.DictWriter(stream, EVENT_COLUMNS, extrasaction="ignore", lineterminator="\n")
        self._rows.writeheader()

    def write(self, record: Record) -> None:
        if record["type"] == "end":
            names = {column: text_cell(record[column]) for column in ("source", "concept")}
            detected = dict(zip(("detected_start", "detected_end"), record["detected"], strict=True))
            self._rows.writerow(record | record["views"] | names | detected)
            self._stream.flush()


class FramesCsv(Sink):
    """The concepts in force at each frame of a file. Analysis skips frames, so their times are read afterwards."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._sources = SourceEvents()
        self._rows = csv.writer(stream, lineterminator="\n")
        self._rows.writerow(["source", "frame", "time", "concepts"])

    def write(self, record: Record) -> None:
        if not (finished := self._sources.take(record)):
            return
        from streamer.media.replay import frame_times

        source, playhead = record["source"], Playhead(finished.events)
        if not finished.header["picture"]:
            logging.getLogger(__name__).warning("%s: it has no frames to list; try --format csv", source)
            return
        name = text_cell(source)
        for index, time in enumerate(frame_times(source, until=finished.seconds)):
            # The last frames can lie in the sliver that follows the last whole second.
            concepts = sorted(event["concept"] for event in playhead.at(min(time, finished.seconds - 0.001)))
            self._rows.writerow([name, index, f"{time:.3f}", ";".join(concepts)])
        self._stream.flush()
