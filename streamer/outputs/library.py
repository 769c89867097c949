"""Writes a run to a library. A library that cannot be written to holds nothing else up."""

import logging
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from streamer.analyzers.embeddings import load_network
from streamer.errors import ModelError, SourceError, StreamerError
from streamer.events.records import (
    ALERTS,
    FAILED,
    LOGGED,
    THUMBNAIL_SIDE,
    AlertPicture,
    Embedding,
    Header,
    Record,
    Subtitle,
    Summary,
)
from streamer.media.whole_files import shrunk
from streamer.networks.network import Runtime
from streamer.outputs.clip_folder import SavedClip
from streamer.outputs.destinations import Destinations
from streamer.outputs.sink import Sink
from streamer.storage.library.clip_rows import ClipFile, add_clips
from streamer.storage.library.database import CLIPS, LibraryUnavailable
from streamer.storage.library.recipes import Recipes
from streamer.storage.library.recorder import Recorder
from streamer.storage.library.retention import Retention
from streamer.storage.library.store import Store

log = logging.getLogger(__name__)

# In seconds. A camera's records are written as they come, and a file's in batches.
BATCH, RETRY, TIDY = 1.0, 5.0, 60.0
MOST_WAITING_BYTES, RECORD_BYTES = 64 << 20, 1000


def open_sinks(destinations: Destinations, stop: threading.Event) -> Iterator[Sink]:
    settings = destinations.settings
    store = Store(str(settings.library), create=True)
    embeds = not settings.no_embeddings and can_embed(Runtime.of(destinations.job.pipeline.settings))
    yield LibrarySink(store, destinations, embeds=embeds, own_clips=True)


def can_embed(runtime: Runtime) -> bool:
    try:
        load_network(runtime)
    except ModelError as error:
        log.warning("the library will be searchable by words and concepts, but not by pictures: %s", error)
        return False
    return True


class LibrarySink(Sink):
    """What cannot be written waits in memory, up to a limit. Without `own_clips`, it refers to those of --clips."""

    def __init__(
        self, store: Store, destinations: Destinations, *, embeds: bool, own_clips: bool = False, cap: int | None = None
    ) -> None:
        self.takes = (*LOGGED, AlertPicture, Subtitle, *[Embedding] * embeds)
        job, settings = destinations.job, destinations.settings
        recipes = Recipes(job.pipeline.settings)
        files = {name: version for name, path in destinations.files.items() if (version := recipes.version_of(path))}
        names = {name: str(version.path) for name, version in files.items() if name not in job.recordings}
        self._store, self._own_clips, self._streams = store, own_clips, set(destinations.streams)
        self._recorder = Recorder(store, files, names, embeds=embeds)
        self._retention = Retention(store, settings.library_days, cap or settings.library_cap)
        self._lock = threading.Lock()
        self._records: list[Record] = []
        self._clips: list[ClipFile] = []
        self._bytes = self._dropped = 0
        self._damaged: set[str] = set()
        self._problem: str | None = None
        self._next_write = self._next_tidying = 0.0
        if own_clips:
            self._keep_clips(destinations)
        else:
            destinations.on_clip_saved = self._add_clip

    def write(self, record: Record) -> None:
        if isinstance(record, AlertPicture):
            try:
                record = replace(record, jpeg=shrunk(record.jpeg, THUMBNAIL_SIDE))
            except SourceError:
                return
        with self._lock:
            self._queue(record)
            urgent = not self._problem and (record.source in self._streams or isinstance(record, Summary))
            if urgent or time.monotonic() >= self._next_write:
                self._flush()

    def close(self) -> None:
        with self._lock:
            self._flush()
            if self._own_clips:
                self._store.close()
            if lost := len(self._records) + self._dropped:
                raise StreamerError(f"{lost} records are missing from the library: {self._problem or 'it had no room'}")

    def _keep_clips(self, destinations: Destinations) -> None:
        try:
            destinations.save_live_clips_in(self._store.folder / CLIPS, self._add_clip)
        except OSError as error:
            log.warning("%s: no clips will be kept: %s", error.filename, error.strerror)

    def _add_clip(self, clip: SavedClip) -> None:
        with self._lock:
            self._clips.append(ClipFile(clip.source, clip.run or "", clip.path, clip.start, clip.end))
            self._flush()

    def _queue(self, record: Record) -> None:
        if self._problem and self._bytes > MOST_WAITING_BYTES and not isinstance(record, Header | Summary):
            self._dropped += 1
            self._damaged.add(record.source)
            return
        if isinstance(record, Summary) and record.source in self._damaged:  # so that `index` reads the file again
            record = replace(record, complete=False, problem=FAILED)
        self._records.append(record)
        self._bytes += RECORD_BYTES + len(getattr(record, "jpeg", None) or b"")
        if self._own_clips and record.source in self._streams and isinstance(record, ALERTS) and record.clip:
            # Its snapshot is on the disk by now, though the clip may never be saved.
            path, start = self._store.folder / CLIPS / Path(record.clip).name, record.clip_start or 0.0
            self._clips.append(ClipFile(record.source, record.run or "", path, start, start))

    def _flush(self) -> None:
        try:
            if time.monotonic() >= self._next_tidying:
                self._next_tidying = time.monotonic() + TIDY
                self._retention.enforce()
            self._recorder.write(self._records)
            self._records, self._bytes = [], 0
            self._clips = self._clips and add_clips(self._store, self._clips, own=self._own_clips)
        except LibraryUnavailable as error:
            if not self._problem:
                log.warning("%s; annotation goes on, and its records wait for the library", error)
            self._problem = str(error)
        else:
            if self._problem:
                log.info("writing to the library again")
            self._problem = None
        self._next_write = time.monotonic() + (RETRY if self._problem else BATCH)
