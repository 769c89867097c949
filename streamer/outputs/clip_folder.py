"""The folder that clips and their snapshots go to: their names, and their disk quota."""

import contextlib
import itertools
import logging
import os
import re
import shutil
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from streamer.events.records import Event, EventStart
from streamer.files import OutputKind, head_of, may_replace, numbered, replacing, sample_of
from streamer.media.whole_files import duration_of
from streamer.media.writing import journal
from streamer.media.writing.marks import mark_of, resembles_unmarked_clip
from streamer.names import slug
from streamer.outputs.naming import digest, safe_concept, safe_name, shortened

log = logging.getLogger(__name__)

MOST_RESERVED = 1 << 30
ABANDONED_AFTER = 24 * 3600
# So much of a file tells it from another at the same path, and stays the same while it grows.
SAMPLED_BYTES = 1 << 18
JPEG_BEGINS, JPEG_COMMENT = b"\xff\xd8", b"\xff\xfe"


@dataclass(frozen=True, kw_only=True)
class SavedClip:
    """A finished part of a live clip. It is of an event, with an `id`, or of a `track`."""

    path: Path
    snapshot: Path | None
    source: str
    run: str | None
    concept: str
    id: int | None
    track: int | None
    part: int
    start: float
    end: float

    def with_snapshot(self) -> Self:
        return replace(self, snapshot=snapshot if (snapshot := snapshot_of(self.path)).is_file() else None)

    def about(self) -> dict[str, Any]:
        """What its file cannot tell after a kill."""
        return {name: value for name, value in asdict(self).items() if name not in ("path", "snapshot", "end")}


def recover_clips(folder: Path, saved: Callable[[SavedClip], None] | None) -> None:
    """Finish the clips that killed runs were writing."""

    def tell(path: Path, about: dict[str, Any] | None) -> None:
        if saved and about and (seconds := duration_of(path)):
            saved(SavedClip(**about, path=path, snapshot=None, end=about["start"] + seconds).with_snapshot())

    journal.recover(folder, tell)


def snapshot_of(clip: Path) -> Path:
    return clip.with_suffix(".jpg")


def part_of(clip: Path, number: int) -> Path:
    return clip.with_stem(f"{clip.stem}-part{number}") if number > 1 else clip


def parts_of(clip: Path) -> list[Path]:
    """The clip that a record names and those that continue it, up to the first that is missing."""
    return list(itertools.takewhile(os.path.isfile, (part_of(clip, number) for number in itertools.count(1))))


def file_mark(path: Path) -> str:
    return f"clip of {sample_of(path, min(path.stat().st_size, SAMPLED_BYTES) if path.is_file() else 0)[:8]}"


def live_mark(path: Path) -> str:
    """A live clip records its own name, so the cap knows one that was renamed, copied or edited for the user's."""
    return f"live clip {digest(path.name)}"


def _comment(mark: str) -> bytes:
    """A snapshot's mark, as a segment of a JPEG."""
    text = f"streamer ({mark})".encode()
    return JPEG_COMMENT + (len(text) + 2).to_bytes(2) + text


def _has_mark(path: Path, mark: str) -> bool:
    return _comment(mark) in head_of(path)[:256] if path.suffix == ".jpg" else mark_of(path) == mark


def _is_live_clip(path: Path) -> bool:
    """Or a snapshot of one."""
    with contextlib.suppress(OSError):
        return path.is_file() and _has_mark(path, live_mark(path))
    return False


class ClipFolder:
    """With a `cap` in bytes, the oldest live clips of this and earlier runs make way for new ones."""

    def __init__(self, path: Path, cap: int | None, saved: Callable[[SavedClip], None] | None = None) -> None:
        self.path, self.cap, self._tell = path, cap, saved
        path.mkdir(parents=True, exist_ok=True)
        for partial in path.glob(f".partial-{'[0-9a-f]' * 12}.[mj]p[4g]"):  # what a killed run was writing
            with contextlib.suppress(OSError):
                if partial.stat().st_mtime < time.time() - ABANDONED_AFTER:
                    partial.unlink()
        recover_clips(path, saved)
        found = [(file.stat(), file) for file in path.glob("*.[mj]p[4g]") if _is_live_clip(file)] if cap else []
        self._saved = deque((file, stat.st_size) for stat, file in sorted(found, key=lambda pair: pair[0].st_mtime_ns))
        self._used = sum(size for _, size in self._saved)
        self._lock = threading.Lock()

    def file_clip(self, event: Event | EventStart, source: Path, mark: str, *, force: bool = False) -> Path:
        """The same name in every run, and another if that is taken by anything but a clip of the same recording."""
        minutes, seconds = divmod(int(event.start), 60)
        origin = f"{shortened(slug(Path(event.source).stem))}-{digest(os.path.realpath(source))}".lstrip("-")
        start = f"{minutes // 60:02}h{minutes % 60:02}m{seconds:02}s"
        kind = OutputKind("a clip", lambda path: _has_mark(path, mark) or resembles_unmarked_clip(path))
        names = numbered(self.path / f"{origin}_{start}_{safe_concept(event.concept)}.mp4")
        return next(
            path for path in names if all(may_replace(one, kind, force=force) for one in (path, snapshot_of(path)))
        )

    def live_clip(self, event: EventStart, part: int) -> Path:
        began = event.start_utc or time.strftime("%Y%m%dT%H%M%S", time.gmtime())
        moment = re.sub("[-:]", "", began)[:15] + "Z"
        name = f"{safe_name(event.source)}_{moment}_{safe_concept(event.concept)}_{event.run}-{event.id}.mp4"
        return part_of(self.path / name, part)

    def save_snapshot(self, path: Path, jpeg: bytes, mark: str) -> bool:
        """False if there is no room. Raises OSError."""
        if self.shortage():
            return False
        # A JFIF header has to stay first.
        at = 4 + int.from_bytes(jpeg[4:6]) if jpeg[6:10] == b"JFIF" else len(JPEG_BEGINS)
        with replacing(path) as partial:
            partial.write_bytes(jpeg[:at] + _comment(mark) + jpeg[at:])
        if mark == live_mark(path):
            self._count(path)
        return path.is_file()

    def shortage(self) -> str | None:
        """Why no more should be written, if that is so."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            disk = shutil.disk_usage(self.path)
        except OSError as error:
            return f"{self.path}: {error.strerror}"
        reserved = min(MOST_RESERVED, disk.total // 10)
        return f"the disk of {self.path} has under {reserved / 1e6:,.0f} MB free" if disk.free < reserved else None

    def add(self, clip: SavedClip) -> None:
        self._count(clip.path)
        if self._tell:
            self._tell(clip)

    def _count(self, clip: Path) -> None:
        """Count a finished live clip or snapshot against the cap."""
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
