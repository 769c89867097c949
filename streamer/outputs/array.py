"""The event log as one JSON document."""

from typing import TextIO

from streamer.events.records import Record
from streamer.outputs.log import to_line
from streamer.outputs.sink import Sink


class JsonArray(Sink):
    """An array of the records, a line each, written as they come."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._separator = "\n"
        stream.write("[")

    def write(self, record: Record) -> None:
        if record["type"] != "scores":
            self._append(record)

    def close(self) -> None:
        self._stream.write("\n]\n")
        self._stream.flush()

    def _append(self, entry: Record) -> None:
        self._stream.write(self._separator + to_line(entry).rstrip())
        self._stream.flush()
        self._separator = ",\n"
