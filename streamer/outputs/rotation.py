"""The log of a live run, which outlasts restarts and crashes."""

import contextlib
import itertools
import os
from datetime import date, datetime
from pathlib import Path
from typing import BinaryIO

from streamer.errors import UsageError
from streamer.events.records import Record
from streamer.outputs.log import to_line
from streamer.outputs.sink import Sink
from streamer.outputs.sizes import parse_size

LOG_BEGINS = b'{"type":"'
LONGEST_LINE = 1 << 20


class LiveLog(Sink):
    """Adds JSON Lines to `path`, after those of earlier runs.

    With `rotate` at "day" or a size such as "100MB", a full file is renamed after the time of its last record, and a
    new one begins with the `source` records.
    """

    def __init__(self, path: Path, rotate: str | None = None) -> None:
        self._path = path
        self._daily = rotate is not None and rotate.strip().lower() in ("day", "daily")
        self._limit = None if rotate is None or self._daily else parse_size(rotate)
        if self._limit == 0:
            raise UsageError(f"--rotate takes day, or a size such as 100MB, not {rotate!r}")
        self._headers: dict[str, Record] = {}
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file():
            _mend(path)
        elif rotate and path.exists():
            raise UsageError(f"--rotate needs an ordinary file, which {path} is not")
        self._file = self._open()

    def write(self, record: Record) -> None:
        if record["type"] == "scores":
            return
        line = to_line(record).encode()
        if self._is_full(len(line)):
            self._rotate()
        self._append(line)
        if record["type"] == "source":
            self._headers[record["source"]] = record
        elif record["type"] == "summary":
            self._headers.pop(record["source"], None)

    def close(self) -> None:
        self._file.close()

    def _open(self) -> BinaryIO:
        file = self._path.open("ab", buffering=0)
        status = os.fstat(file.fileno())
        self._size, self._last_written = status.st_size, datetime.fromtimestamp(status.st_mtime)
        self._has_records = self._size > 0
        return file

    def _append(self, line: bytes) -> None:
        """A line goes out in one call, so that a kill cannot split it."""
        while line:  # a full disk takes a part, and then says so
            count = self._file.write(line)
            self._size, line = self._size + count, line[count:]
        self._last_written, self._has_records = datetime.now(), True

    def _is_full(self, more: int) -> bool:
        if self._daily:
            return self._has_records and self._last_written.date() != date.today()
        return self._has_records and self._limit is not None and self._size + more > self._limit

    def _rotate(self) -> None:
        self._file.close()
        stamp = f"{self._last_written:%Y-%m-%d}" if self._daily else f"{self._last_written:%Y-%m-%dT%H%M%S}"
        # Windows cannot rename a file that another program has open; the next record tries again.
        with contextlib.suppress(PermissionError, FileNotFoundError):
            self._path.rename(unused(self._path.with_stem(f"{self._path.stem}-{stamp}")))
        self._file = self._open()
        if not self._size:
            self._append("".join(map(to_line, self._headers.values())).encode())


def unused(path: Path) -> Path:
    """`path`, or if a file with content is there, the first of `name_002.ext`, `name_003.ext`... that is free."""
    numbered = (path.with_stem(f"{path.stem}_{number:03}") for number in itertools.count(2))
    return next(one for one in itertools.chain([path], numbered) if not one.is_file() or not one.stat().st_size)


def _mend(path: Path) -> None:
    """Make sure that `path` is a log, and end it with a whole line: a power cut or a full disk may have left half."""
    with path.open("r+b") as file:
        if not LOG_BEGINS.startswith(file.read(len(LOG_BEGINS))):
            raise UsageError(f"{path} is not an event log, and a live run overwrites nothing; choose another name")
        start = file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_LINE, 0))
        whole, newline, rest = file.read().rpartition(b"\n")
        if rest:
            file.truncate(start + len(whole + newline))
