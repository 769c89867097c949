"""Sinks that put a format's text somewhere: in a file, or in a pipe whose reader may stop reading."""

import contextlib
import io
import logging
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TextIO, cast

from streamer.errors import UsageError
from streamer.events.records import LOGGED, Record, Summary, is_failure
from streamer.files import (
    OutputKind,
    check_output,
    has_content,
    locked,
    may_replace,
    numbered,
    open_text,
    replacing,
    unused,
)
from streamer.outputs.sink import Sink
from streamer.paths import MEDIA_SUFFIXES

log = logging.getLogger(__name__)

Writer = Callable[[TextIO], Sink]


def check_text_output(path: Path, kind: OutputKind, *, force: bool, inputs: Iterable[str | Path]) -> None:
    check_output(path, kind, force=force, inputs=inputs)
    if path.suffix.lower() in MEDIA_SUFFIXES:
        raise UsageError(f"{path} is the name of a media file; this output is text")


class TextFile(Sink):
    """A new file is written as the run goes. An earlier one is replaced when the run has got to its end.

    A run in which a source failed replaces it only if it read all that the `earlier` summaries say was read.
    """

    def __init__(self, path: Path, writer: Writer, kind: OutputKind, earlier: list[dict[str, Any]]) -> None:
        self._path, self._kind, self._earlier = path, kind, earlier
        self._reach: dict[str, tuple[bool, float]] = {}
        self._failed = self._committed = False
        self._has_earlier = has_content(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as replacement, contextlib.ExitStack() as writing:
            try:
                self._stream = open_text(Path(os.path.realpath(path)), "x")
            except FileExistsError:
                self._partial = replacement.enter_context(replacing(path))
                self._stream = open_text(self._partial)
            self._sink = writing.enter_context(writer(writing.enter_context(self._stream)))
            self._replacement, self._writing = replacement.pop_all(), writing.pop_all()
        self.takes = LOGGED + self._sink.takes

    def write(self, record: Record) -> None:
        if isinstance(record, Summary):
            self._reach[record.source] = record.complete, record.seconds
        self._failed |= is_failure(record)
        if type(record) in self._sink.takes:
            self._sink.write(record)

    def commit(self) -> None:
        self._committed = True

    def close(self) -> None:
        with contextlib.suppress(_Rollback), self._replacement:
            self._writing.close()
            if not self._has_earlier:
                return
            if not (self._committed and self._reach):
                log.warning("%s is left as it was, since this run did not finish", self._path)
                raise _Rollback
            if self._failed and not self._reaches_as_far():
                beside = incomplete_beside(self._path, self._kind)
                with replacing(beside) as partial:
                    os.replace(self._partial, partial)
                log.warning("%s is left as it was, since a source failed; this run is in %s", self._path, beside)
                raise _Rollback

    def _reaches_as_far(self) -> bool:
        earlier = {one["source"]: (one.get("complete", False), one.get("seconds", 0)) for one in self._earlier}
        return bool(earlier) and all(self._reach.get(source, (False, 0)) >= reach for source, reach in earlier.items())


def incomplete_beside(path: Path, kind: OutputKind) -> Path:
    """Where the output of a run that partly failed goes, so that an earlier one stays."""
    return next(name for name in numbered(path.with_name(f"incomplete-{path.name}")) if may_replace(name, kind))


class _Rollback(Exception):
    pass


class LiveTextFile(Sink):
    """A live run cannot be repeated, so it takes a numbered name if `path` holds an earlier one."""

    def __init__(self, path: Path, writer: Writer) -> None:
        with contextlib.ExitStack() as stack:
            if (free := unused(path)) != path:
                log.info("%s holds an earlier run, so this one goes to %s", path, free)
            stack.enter_context(locked(free))
            self._sink = stack.enter_context(writer(stack.enter_context(open_text(free))))
            self._stack = stack.pop_all()
        self.takes = self._sink.takes

    def write(self, record: Record) -> None:
        self._sink.write(record)

    def close(self) -> None:
        self._stack.close()


class TextPipe(Sink):
    """Writes to a pipe or a device, or without a `path` to standard output."""

    def __init__(self, path: Path | None, writer: Writer) -> None:
        self._path, self._stream = path, _TimedStream(path)
        self._sink = writer(cast(TextIO, self._stream))
        self.takes = self._sink.takes

    def write(self, record: Record) -> None:
        self._sink.write(record)

    def commit(self) -> None:
        self._sink.commit()

    def blocked_for(self) -> float:
        since = self._stream.flushing_since
        return 0.0 if since is None else time.monotonic() - since

    def warn(self, message: str) -> None:
        if self._path or not os.path.sameopenfile(1, 2):  # after 2>&1, the warning would wait for the same reader
            log.warning("%s: %s", self._path or "standard output", message)

    def close(self) -> None:
        with contextlib.closing(self._stream):
            self._sink.close()


class _TimedStream:
    """Does all that can block in `flush`, even the opening of a named pipe, and notes since when."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._file: TextIO | None = None
        self._pending = io.StringIO()
        self.flushing_since: float | None = None

    def isatty(self) -> bool:
        return self._path is None and sys.stdout.isatty()

    def write(self, text: str) -> None:
        self._pending.write(text)
        if self._pending.tell() > io.DEFAULT_BUFFER_SIZE:
            self.flush()

    def flush(self) -> None:
        text, self._pending = self._pending.getvalue(), io.StringIO()
        self.flushing_since = time.monotonic()
        try:
            self._file = self._file or self._open()
            self._file.write(text)
            self._file.flush()
        finally:
            self.flushing_since = None

    def close(self) -> None:
        try:
            self.flush()
        finally:
            if self._file and self._file is not sys.stdout:
                self._file.close()

    def _open(self) -> TextIO:
        if self._path is None and sys.stdout is not sys.__stdout__:
            return sys.stdout
        # Not sys.stdout itself, whose lock Python needs in order to exit.
        return open_text(self._path or sys.stdout.fileno())
