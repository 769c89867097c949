"""The log of a live run, which outlasts restarts and crashes."""

import contextlib
import os
from datetime import date, datetime
from pathlib import Path
from typing import BinaryIO

from streamer.events.records import Header, Record, Summary, to_dict
from streamer.files import check_output, copy_permissions, has_content, locked, unused
from streamer.outputs.log import ANY_LOG, to_json
from streamer.outputs.sink import Sink

LONGEST_LINE = 1 << 20


class LiveLog(Sink):
    """Adds JSON Lines to `path`, after those of earlier runs.

    With `rotate` at "day" or a size in bytes, a full file is renamed after the time of its last record, and a
    new one begins with the `source` records.
    """

    def __init__(self, path: Path, rotate: int | str | None = None, *, force: bool = False) -> None:
        self._path = Path(os.path.realpath(path))  # rotation renames the file, not a link to it
        self._daily, self._limit = rotate == "day", rotate if isinstance(rotate, int) else None
        self._headers: dict[str, bytes] = {}
        with contextlib.ExitStack() as lock:
            lock.enter_context(locked(path))
            check_output(path, ANY_LOG, force=force)
            if has_content(path):
                _truncate_partial_line(path) if ANY_LOG.recognises(path) else os.truncate(path, 0)
            self._file = self._open()
            self._lock = lock.pop_all()

    def write(self, record: Record) -> None:
        line = f"{to_json(to_dict(record))}\n".encode()
        if self._is_full(len(line)):
            self._rotate()
        self._append(line)
        if isinstance(record, Header):
            self._headers[record.source] = line
        elif isinstance(record, Summary):
            self._headers.pop(record.source, None)

    def close(self) -> None:
        with self._lock:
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
            full = self._path.rename(unused(self._path.with_stem(f"{self._path.stem}-{stamp}")))
            self._path.touch(0o600)
            copy_permissions(full, self._path)
        self._file = self._open()
        if not self._size:
            self._append(b"".join(self._headers.values()))


def _truncate_partial_line(path: Path) -> None:
    """End a log with a whole line: a power cut or a full disk may have left half."""
    with path.open("r+b") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_LINE, 0))
        whole, newline, rest = file.read().rpartition(b"\n")
        if rest:
            file.truncate(start + len(whole + newline))
