"""A second copy of a live clip in the making, which outlasts a killed process.

The clip itself lags behind its source, because its end becomes known late, and an MP4 is of no use until it is closed.
Its journal takes each chunk at once, into Matroska, which can be read up to wherever it was cut off.
"""

import contextlib
import errno
import json
import logging
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import av
import filelock

from streamer.errors import StreamerError
from streamer.files import JOURNALS, head_of
from streamer.media.writing.clip import Clip
from streamer.media.writing.tracks import Track

log = logging.getLogger(__name__)

# About a second's chunks wait in memory, and no more if one track stalls.
PROMPTLY = {"live": "1", "cluster_time_limit": "1000", "flush_packets": "1", "max_interleave_delta": "1000000"}
# Matroska has no times before 0, and sound and decoding begin before the first key frame is shown.
HEADROOM = 10.0


class Journal(Clip):
    """Of a clip that has taken nothing yet. `about` is JSON for `recover`. It is never finished, only discarded."""

    def __init__(self, clip: Clip, about: Any) -> None:
        super().__init__(clip.path, clip._tracks, clip.start, math.inf, lead_in=clip._lead_in, mark=clip._mark)
        self._origin = min(self.start, self._lead_in) - HEADROOM
        self._note = {"name": self.path.name, "start": self.start - self._origin, "mark": self._mark, "about": about}

    def _open(self) -> Any:
        path = self.path.with_name(JOURNALS.replace("*", os.urandom(6).hex()))
        self._file.enter_context(_locked(path))
        self._file.callback(path.unlink, missing_ok=True)
        container = self._file.enter_context(av.open(f"file:{path}", "w", "matroska", container_options=PROMPTLY))
        container.metadata["title"] = json.dumps(self._note)
        return container


def recover(folder: Path, saved: Callable[[Path, Any], None] | None) -> None:
    """Make the clips that killed runs left unfinished, and give `saved` each one's path and `about`.

    Without `saved` the journals stay, so that the folder's owner still learns of the clips.
    """
    for path in sorted(folder.glob(JOURNALS)):
        try:
            with _locked(path):
                made = _make_clip(path) if path.exists() else None
                if saved:
                    if made:
                        saved(*made)
                    path.unlink(missing_ok=True)
        except filelock.Timeout:
            continue  # it is still being written
        except (StreamerError, OSError, av.FFmpegError) as error:
            log.warning("%s: the clip of an interrupted run cannot be recovered now: %s", path, error)


@contextlib.contextmanager
def _locked(journal: Path) -> Iterator[None]:
    """The system lifts the lock when its process dies."""
    path = journal.with_suffix(".lock")
    with filelock.FileLock(path, blocking=False, thread_local=False):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                path.unlink()


def _make_clip(journal: Path) -> tuple[Path, Any] | None:
    """None if the journal was cut off before anything of the clip."""
    try:
        source = av.open(f"file:{journal}", format="matroska")
    except av.FFmpegError as error:
        head_of(journal)  # raises if the disk is at fault: FFmpeg reports a short header as an I/O error too
        if error.errno == errno.EIO or isinstance(error, av.InvalidDataError | av.EOFError):
            return None
        raise
    with source:
        if "title" not in source.metadata:
            return None
        note = json.loads(source.metadata["title"])
        path = journal.with_name(note["name"])
        if path.exists():
            return path, note["about"]
        tracks = [Track(stream) for stream in source.streams]
        clip = Clip(path, tracks, note["start"], math.inf, lead_in=0.0, mark=note["mark"])
        try:
            with contextlib.suppress(av.InvalidDataError, av.EOFError):
                for packet in source.demux():
                    for chunk in tracks[packet.stream.index].convert(packet) if packet.size else ():
                        clip.take(chunk)
            if not clip.size:
                return None
            clip.finish()
        finally:
            clip.discard()
    log.info("%s: recovered from an interrupted run", path)
    return path, note["about"]
