"""The folder that clips go to: their names, and the room that they may take."""

import contextlib
import logging
import os
import re
import shutil
import threading
import time
from collections import deque
from pathlib import Path

from streamer.events.records import Record
from streamer.names import slug
from streamer.outputs.naming import digest, safe_name, shortened

log = logging.getLogger(__name__)

MOST_RESERVED = 1 << 30
# A live clip is known by the id of its run, so nothing that a user put here or renamed is ever deleted.
LIVE_CLIP = re.compile(r".+_\d{8}T\d{6}Z_.+_[0-9A-Z]{26}-\d+(-part\d+)?\.mp4")
ABANDONED_AFTER = 24 * 3600


class ClipFolder:
    """With a `cap` in bytes, the oldest live clips of this and earlier runs make way for new ones."""

    def __init__(self, path: Path, cap: int | None) -> None:
        self.path, self.cap = path, cap
        path.mkdir(parents=True, exist_ok=True)
        for partial in path.glob(".partial-*.mp4"):  # what a killed run was writing
            with contextlib.suppress(OSError):
                if partial.stat().st_mtime < time.time() - ABANDONED_AFTER:
                    partial.unlink()
        found = [(file.stat(), file) for file in path.iterdir() if LIVE_CLIP.fullmatch(file.name)] if cap else []
        self._saved = deque((file, stat.st_size) for stat, file in sorted(found, key=lambda pair: pair[0].st_mtime_ns))
        self._used = sum(size for _, size in self._saved)
        self._lock = threading.Lock()

    def file_clip(self, event: Record) -> Path:
        """The same name in every run, and another for a file of the same name in another folder."""
        source = Path(event["source"])
        minutes, seconds = divmod(int(event["start"]), 60)
        origin = f"{shortened(slug(source.stem))}-{digest(os.path.realpath(source))}".lstrip("-")
        start = f"{minutes // 60:02}h{minutes % 60:02}m{seconds:02}s"
        return self.path / f"{origin}_{start}_{safe_name(event['concept'])}.mp4"

    def live_clip(self, event: Record, run: str, part: int) -> Path:
        began = event.get("start_utc") or time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        moment = re.sub("[-:]", "", began)[:15] + "Z"
        number = f"{run}-{event['id']}" + (f"-part{part}" if part > 1 else "")
        return self.path / f"{safe_name(event['source'])}_{moment}_{safe_name(event['concept'])}_{number}.mp4"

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
                    oldest.unlink(missing_ok=True)
                except OSError as error:
                    log.warning("%s: cannot be deleted to make room: %s", oldest, error.strerror)
