"""The event log as JSON Lines, or as one JSON array."""

import contextlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from streamer.errors import StreamerError
from streamer.events.records import LOGGED, SCHEMA, Record, from_dict, to_dict
from streamer.files import OutputKind, begins, head_of
from streamer.outputs.sink import Sink

_TYPES = "|".join(str(kind.__struct_config__.tag) for kind in LOGGED)
RECORD_BEGINS = rf'\{{"type":"({_TYPES})","source":"'


def _is_log(path: Path) -> bool:
    """A crash may have cut it within its first words."""
    head = head_of(path)
    return bool(re.match(RECORD_BEGINS.encode(), head)) or b'{"type":"source","source":"'.startswith(head)


def _is_of_files(path: Path) -> bool:
    """A camera's log cannot be made again, so it is another kind of output."""
    return not any(record.get("live") for record in records_in(path, "source"))


ANY_LOG = OutputKind("an event log", _is_log)
FILES_LOG = OutputKind("an event log of files", lambda path: _is_log(path) and _is_of_files(path))
FILES_ARRAY = OutputKind(
    "a JSON array of files' records",
    lambda path: begins(rf"\[\n({RECORD_BEGINS}|\]\n\Z)")(path) and _is_of_files(path),
)


class JsonLines(Sink):
    """Flushes line by line, so that a reader, or a crash, finds every finished record."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, record: Record) -> None:
        self._stream.write(to_json(to_dict(record)) + "\n")
        self._stream.flush()


class JsonArray(Sink):
    """One JSON document: an array of the records, a line each, written as they come."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._separator = stream, "\n"
        stream.write("[")

    def write(self, record: Record) -> None:
        self._append(to_dict(record))

    def close(self) -> None:
        self._stream.write("\n]\n")
        self._stream.flush()

    def _append(self, entry: dict[str, Any]) -> None:
        self._stream.write(self._separator + to_json(entry))
        self._stream.flush()
        self._separator = ",\n"


def to_json(fields: dict[str, Any]) -> str:
    return json.dumps(fields, separators=(",", ":"), allow_nan=False)


def records_in(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """The records of one type in what streamer wrote as `jsonl` or `json`. Any other line is passed over."""
    prefix = f'{{"type":"{kind}","source":"'.encode()
    with path.open("rb") as lines:
        for line in lines:
            if line.startswith(prefix):
                with contextlib.suppress(ValueError):
                    yield json.loads(line.rstrip(b",\r\n"))


def read_log(path: Path) -> Iterator[Record]:
    """The records of a log, as `jsonl` or `json`. A last line that a crash cut short is passed over."""
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip() in ("[", "]"):
                continue
            try:
                record = json.loads(line.rstrip(",\n"))
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict) and "type" in record:
                if record["type"] == "source" and record.get("schema") != SCHEMA:
                    raise StreamerError(f"{path}: written by a newer release of streamer; upgrade to read it")
                try:
                    if typed := from_dict(record):
                        yield typed
                except (TypeError, ValueError) as error:
                    raise StreamerError(f"{path}: a record is damaged: {error}") from None
            elif line.strip() and (line.endswith("\n") or number == 1):
                raise StreamerError(f"{path}, line {number}: not a record of an event log in JSON Lines")
