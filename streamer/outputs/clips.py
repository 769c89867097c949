"""A clip per event."""

import logging
import math
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from streamer.errors import StreamerError
from streamer.events.records import Record
from streamer.media.recent import Recent
from streamer.media.writing.files import cut_clips
from streamer.outputs.clip_folder import ClipFolder, live_mark
from streamer.outputs.events import SourceEvents
from streamer.outputs.ledger import sample_of
from streamer.outputs.progress import second_pass
from streamer.outputs.sink import Sink

log = logging.getLogger(__name__)

# A live event need never end, so it is saved in parts. A crash then costs one part, and a cap can delete the others.
PART_SECONDS = 600.0
SMALLEST_PARTS_IN_CAP = 20
# Beyond the padding and gap: the time to score a window, to get a status record, and back to a key frame.
MARGIN_SECONDS = 30.0
# So much of a file tells it from another at the same path, and stays the same while it grows.
SAMPLED_BYTES = 1 << 18


class FileClips(Sink):
    """Cuts each file's clips when its summary comes."""

    def __init__(
        self, folder: ClipFolder, files: Collection[str], stop: threading.Event, *, force: bool = False
    ) -> None:
        self._folder, self._files, self._stop, self._force = folder, files, stop, force
        self.unfinished: set[str] = set()
        """The files whose clips were not all saved."""
        self._sources = SourceEvents()

    def write(self, record: Record) -> None:
        source = record["source"]
        finished = self._sources.take(record) if source in self._files else None
        if not finished or not finished.events or finished.header.get("still"):
            return
        self.unfinished.add(source)
        mark = f"clip of {_beginning_of(Path(source))}"
        paths = [self._folder.file_clip(event, mark, force=self._force) for event in finished.events]
        spans = [(event["start"], event["end"], path) for event, path in zip(finished.events, paths, strict=True)]
        limit = finished.header["settings"].get("duration") or math.inf
        checked = -1
        with second_pass(f"the clips of {source}", finished.seconds, self._stop) as progress:

            def guarded(time: float) -> None:
                nonlocal checked
                progress(time)
                if time >= checked + 1:
                    checked = int(time)
                    if shortage := self._folder.shortage():
                        raise StreamerError(f"{source}: not all clips were saved: {shortage}")

            cut_clips(source, spans, guarded, mark=mark, limit=limit)
        self.unfinished.remove(source)


def _beginning_of(path: Path) -> str:
    return sample_of(path, min(path.stat().st_size, SAMPLED_BYTES) if path.is_file() else 0)[:8]


@dataclass
class _Part:
    event: Record
    number: int
    start: float
    path: Path


class LiveClips(Sink):
    """Saves the events of streams and devices from their recent packets. It never waits for the disk."""

    def __init__(self, folder: ClipFolder, files: Collection[str], recent: Callable[[str, float], Recent]) -> None:
        self._folder, self._files, self._recent = folder, files, recent
        self._runs: dict[str, str] = {}
        self._recents: dict[str, Recent] = {}
        self._parts: dict[tuple[str, int], _Part] = {}
        self._paused = False
        self._unsaved = 0

    def write(self, record: Record) -> None:
        source = record["source"]
        if source in self._files:
            return
        if record["type"] == "source":
            self._runs[source], settings = record["run"], record["settings"]
            self._recents[source] = self._recent(source, 2 * settings["pad"] + settings["gap"] + MARGIN_SECONDS)
        elif record["type"] == "summary" and record["events"] and not self._recents[source].tapped:
            raise StreamerError(f"{source}: clips need a stream or a file's path; save it as a file, and name that")
        elif record["type"] == "start" and self._recents[source].tapped:
            self._begin(record, 1, record["start"])
        elif record["type"] == "end":
            self._end((source, record["id"]), record["end"])
        elif record["type"] == "status":
            self._review(record)

    def close(self) -> None:
        if self._unsaved:
            log.warning("%d clips were not saved, or were cut short, for lack of room", self._unsaved)

    def _begin(self, event: Record, number: int, start: float) -> None:
        if not self._has_room():
            self._unsaved += 1
            return
        source = event["source"]
        path = self._folder.live_clip(event, self._runs[source], number)
        self._parts[source, event["id"]] = _Part(event, number, start, path)
        self._recents[source].begin_clip(path, start, live_mark(path))

    def _end(self, key: tuple[str, int], end: float) -> None:
        if part := self._parts.pop(key, None):
            self._recents[key[0]].end_clip(part.path, end, self._folder.add)

    def _review(self, status: Record) -> None:
        """Move long events on to their next part, or cut them short if the disk is nearly full."""
        source, cap = status["source"], self._folder.cap
        sizes = {key: self._recents[key[0]].clip_size(part.path) for key, part in self._parts.items()}
        self._folder.make_room(sum(sizes.values()))
        for event in status["open"]:
            key, reached = (source, event["id"]), event["detected"][1]
            part = self._parts.get(key)
            if part is None or reached <= part.start:
                continue
            large = cap is not None and sizes[key] > cap / SMALLEST_PARTS_IN_CAP
            if large or reached - part.start >= PART_SECONDS or not self._has_room():
                self._end(key, reached)
                self._begin(part.event, part.number + 1, reached)

    def _has_room(self) -> bool:
        shortage = self._folder.shortage()
        if shortage and not self._paused:
            log.warning("no longer saving clips: %s", shortage)
        elif self._paused and not shortage:
            log.info("saving clips again")
        self._paused = shortage is not None
        return not self._paused
