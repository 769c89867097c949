"""Opens standard input."""

import io
import os
import shutil
import stat
import tempfile
from typing import BinaryIO

import av

from streamer.errors import SourceError
from streamer.media.container import open_container
from streamer.media.threads import parked
from streamer.sources.live.feed import PROBING, SELF_CONTAINED, Feed

HEAD_BYTES = 64
ENDLESS = 3 * 3600


def open_stdin(*, hwaccel: str | None = None) -> Feed:
    if os.isatty(0):
        raise SourceError("standard input is a terminal; pipe a video or sound into it")
    # Not sys.stdin: a thread that is blocked on it holds a lock that Python needs in order to exit.
    file: BinaryIO = io.FileIO(0, closefd=False)
    if not stat.S_ISREG(os.fstat(0).st_mode):  # on Windows, a pipe says that it is seekable
        with parked():
            file = _from_pipe(file)
    options = SELF_CONTAINED | ({} if file.seekable() else PROBING)
    try:
        container = open_container(file, options=options, hwaccel=hwaccel)
    except av.FFmpegError:
        raise SourceError("standard input is empty, or is not video, sound or a picture") from None
    name = container.format.name
    # Fragmented MP4 states the length of its first fragment, and a recorder the most that its header can hold.
    has_length = 0 < (container.duration or 0) / av.time_base < ENDLESS and not name.startswith("mov")
    is_still = name.endswith("_pipe") and name != "jpeg_pipe"
    return Feed(container, timeout=None, piped=True, recording=file.seekable() or has_length or is_still)


class _Pipe(io.RawIOBase):
    """A pipe, with the bytes that were taken from it put back."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = head, rest

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        taken, self._head = self._head[:size], self._head[size:]
        with parked():
            return taken or self._rest.read(size)


def _from_pipe(pipe: BinaryIO) -> BinaryIO:
    """An MP4 can be read only by seeking, and so is copied to a temporary file, unless it is made of fragments."""
    head = _read(pipe, HEAD_BYTES)
    if head[4:8] == b"ftyp":
        head += _read(pipe, 4096)
        if b"mvex" not in head:
            copy = tempfile.TemporaryFile()  # noqa: SIM115 (the container keeps it open)
            copy.write(head)
            shutil.copyfileobj(pipe, copy)
            copy.seek(0)
            return copy
    return _Pipe(head, pipe)  # type: ignore[return-value]


def _read(pipe: BinaryIO, count: int) -> bytes:
    taken = b""
    while len(taken) < count and (more := pipe.read(count - len(taken))):
        taken += more
    return taken
