"""Saves each clip's snapshot, and names both in the records before any sink gets them."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from streamer.events.records import (
    LOGGED,
    AlertPicture,
    Event,
    EventStart,
    Header,
    ObjectEvent,
    Progress,
    Record,
    Summary,
    Tracks,
    rounded,
)
from streamer.media.ring_buffer import Packets
from streamer.outputs.clip_folder import ClipFolder, file_mark, live_mark, snapshot_of
from streamer.outputs.sink import Sink
from streamer.outputs.track_clips import ClipSelection

log = logging.getLogger(__name__)

# A program that is told of a snapshot opens it at once. But a disk that stalls must not hold up the other outputs.
DISK_PATIENCE = 0.5


@dataclass
class _Clip:
    path: Path
    start: float
    mark: str | None
    """None for a live clip, whose files each have their own."""
    snapshot: Path | None = None


class ClipNames(Sink):
    """Records name what is in the first of `folders`. Only that one gets the clips of `files`."""

    takes = ()
    amends = (*LOGGED, AlertPicture, Packets, Tracks, Progress)

    def __init__(
        self, folders: Sequence[ClipFolder], files: Mapping[str, Path], streams: Sequence[str], *, force: bool = False
    ) -> None:
        self._folders, self._files, self._streams, self._force = folders, files, streams, force
        self._selection = ClipSelection()
        self._recordable: set[str] = set()
        self._pictures: dict[str, bytes] = {}
        self._clips: dict[tuple[str, str, int], _Clip] = {}
        self._disk = ThreadPoolExecutor(1, "streamer-snapshots")
        self._saving: Future[bool] | None = None
        self._last_warning = ""

    def amend(self, record: Record) -> None:
        source = record.source
        match record:
            case AlertPicture():
                self._pictures[source] = record.jpeg
                return
            case Packets() if source in self._streams:
                self._recordable.add(source)
            case Header() if source in self._files and not record.still and self._files[source].is_file():
                self._recordable.add(source)
            case Summary():
                self._recordable.discard(source)
        picture = self._pictures.pop(source, None)
        selected = self._selection.apply(record)
        for one in selected:
            if isinstance(one, EventStart) and source in self._recordable:
                self._clips[source, one.concept, one.id] = self._plan(one)
        if isinstance(record, EventStart | Event | ObjectEvent):
            about = self._selection.clip_of(record) if isinstance(record, ObjectEvent) else record
            if about and (clip := self._clips.get((source, about.concept, about.id))):
                if picture and not clip.snapshot:
                    self._save(clip, picture)
                record.clip, record.clip_start = str(clip.path), rounded(clip.start)
                record.snapshot = str(clip.snapshot) if clip.snapshot else None
        if isinstance(record, Event | Progress | Summary):
            self._forget(record)

    def close(self) -> None:
        self._disk.shutdown()

    def _plan(self, event: EventStart) -> _Clip:
        if (file := self._files.get(event.source)) is None:
            return _Clip(self._folders[0].live_clip(event, 1), event.start, None)
        mark = file_mark(file)
        return _Clip(self._folders[0].file_clip(event, file, mark, force=self._force), event.start, mark)

    def _forget(self, record: Event | Progress | Summary) -> None:
        """A track's records may name its last clip for as long as the track lasts."""
        if isinstance(record, Event):
            self._clips.pop((record.source, record.concept, record.id), None)
        for source, concept, number in list(self._clips):
            if source == record.source and (isinstance(record, Summary) or self._selection.is_over(source, concept)):
                del self._clips[source, concept, number]

    def _save(self, clip: _Clip, jpeg: bytes) -> None:
        if self._saving and not self._saving.done():
            return
        self._saving = self._disk.submit(self._write, clip, jpeg)
        if wait([self._saving], None if clip.mark else DISK_PATIENCE).done and self._saving.result():
            clip.snapshot = snapshot_of(clip.path)

    def _write(self, clip: _Clip, jpeg: bytes) -> bool:
        """Whether the first folder has it."""
        name, saved = snapshot_of(clip.path).name, []
        for folder in self._folders[: 1 if clip.mark else None]:
            path = folder.path / name
            try:
                saved.append(folder.save_snapshot(path, jpeg, clip.mark or live_mark(path)))
            except OSError as error:
                saved.append(False)
                if (warning := f"{folder.path}: snapshots cannot be saved: {error.strerror}") != self._last_warning:
                    log.warning("%s", warning)
                    self._last_warning = warning
        return saved[0]
