"""The folder that clips go to: their names, and their disk quota."""

import contextlib
import logging
import os
import re
import shutil
import threading
import time
from collections import deque
from pathlib import Path

from streamer.events.records import Event, EventStart
from streamer.files import OutputKind, may_replace, numbered
from streamer.media.writing.marks import mark_of, resembles_unmarked_clip
from streamer.names import slug
from streamer.outputs.naming import digest, safe_concept, safe_name, shortened

log = logging.getLogger(__name__)

MOST_RESERVED = 1 << 30
ABANDONED_AFTER = 24 * 3600


def live_mark(path: Path) -> str:
    """A live clip records its own name, so the cap knows one that was renamed, copied or edited for the user's."""
    return f"live clip {digest(path.name)}"


def _is_live_clip(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.is_file() and mark_of(path) == live_mark(path)
    return False


class ClipFolder:
    """With a `cap` in bytes, the oldest live clips of this and earlier runs make way for new ones."""

    def __init__(self, path: Path, cap: int | None) -> None:
        self.path, self.cap = path, cap
        path.mkdir(parents=True, exist_ok=True)
        for partial in path.glob(f".partial-{'[0-9a-f]' * 12}.mp4"):  # what a killed run was writing
            with contextlib.suppress(OSError):
                if partial.stat().st_mtime < time.time() - ABANDONED_AFTER:
                    partial.unlink()
        found = [(file.stat(), file) for file in path.glob("*.mp4") if _is_live_clip(file)] if cap else []
        self._saved = deque((file, stat.st_size) for stat, file in sorted(found, key=lambda pair: pair[0].st_mtime_ns))
        self._used = sum(size for _, size in self._saved)
        self._lock = threading.Lock()

    def file_clip(self, event: Event, source: Path, mark: str, *, force: bool = False) -> Path:
        """The same name in every run, and another if that is taken by anything but a clip of the same recording."""
        minutes, seconds = divmod(int(event.start), 60)
        origin = f"{shortened(slug(Path(event.source).stem))}-{digest(os.path.realpath(source))}".lstrip("-")
        start = f"{minutes // 60:02}h{minutes % 60:02}m{seconds:02}s"
        kind = OutputKind("a clip", lambda path: mark_of(path) == mark or resembles_unmarked_clip(path))
        names = numbered(self.path / f"{origin}_{start}_{safe_concept(event.concept)}.mp4")
        return next(path for path in names if may_replace(path, kind, force=force))

    def live_clip(self, event: EventStart, part: int) -> Path:
        began = event.start_utc or time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        moment = re.sub("[-:]", "", began)[:15] + "Z"
        number = f"{event.run}-{event.id}" + (f"-part{part}" if part > 1 else "")
        return self.path / f"{safe_name(event.source)}_{moment}_{safe_concept(event.concept)}_{number}.mp4"

    def shortage(self) -> str | None:
        """Why no more should be written, if that is so."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            disk = shutil.disk_usage(self.path)
        except OSError as error:
            return f"{self.path}: {error.strerror}"
        reserved = min(MOST_RESERVED, disk.total // 10)
        return f"the disk of {self.path} has under {reserved / 1e6:,.0f} MB free" if disk.free < reserved else None

    def add(self, clip: Path) -> None:
        """Count a finished live clip against the cap."""
        if self.cap is None:
            return
        size = clip.stat().st_size
        if size > self.cap:
            log.warning("%s: deleted, as it alone is larger than --clips-cap", clip)
            clip.unlink()
            return
        with self._lock:
            self._saved.append((clip, size))
            self._used += size
        self.make_room(0)

    def make_room(self, unfinished: int) -> None:
        """Delete the oldest live clips until they and `unfinished` more bytes are within the cap."""
        with self._lock:
            while self.cap and self._saved and self._used + unfinished > self.cap:
                oldest, size = self._saved.popleft()
                self._used -= size
                try:
                    if _is_live_clip(oldest):
                        oldest.unlink(missing_ok=True)
                except OSError as error:
                    log.warning("%s: cannot be deleted to make room: %s", oldest, error.strerror)
