"""The event log as JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from streamer.errors import StreamerError
from streamer.events.records import SCHEMA, Record
from streamer.outputs.sink import Sink


class JsonLines(Sink):
    """Flushes line by line, so that a reader, or a crash, finds every finished record."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, record: Record) -> None:
        if record["type"] != "scores":
            self._stream.write(to_line(record))
            self._stream.flush()


def to_line(record: Record) -> str:
    return json.dumps(record, separators=(",", ":"), allow_nan=False) + "\n"


def read_log(path: Path) -> Iterator[Record]:
    """The records of a log. A last line that a crash cut short is passed over."""
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict) and "type" in record:
                if record["type"] == "source" and record.get("schema") != SCHEMA:
                    raise StreamerError(f"{path}: written by a newer release of streamer; upgrade to read it")
                yield record
            elif line.strip() and (line.endswith("\n") or number == 1):
                raise StreamerError(f"{path}, line {number}: not a record of an event log in JSON Lines")
