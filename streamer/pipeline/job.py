"""Everything that the user named (files, folders, streams and devices) as one stream of records."""

import contextlib
import logging
import os
import threading
from collections.abc import Generator, Iterable
from pathlib import Path

from streamer.config.cameras import find_cameras
from streamer.config.locations import Recording, is_cameras_file, is_stream
from streamer.config.settings import Settings
from streamer.errors import UsageError
from streamer.events.records import LOGGED, Kinds, Record
from streamer.pipeline.pipeline import Pipeline
from streamer.sources.inputs import find_files

# Workers take about as long to start as this many short clips take to annotate.
FILES_WORTH_WORKERS = 12
LONG_FILE_BYTES = 50_000_000


class Job:
    """Checks the settings and finds the files at once, raising UsageError or ModelError. Nothing is opened yet."""

    def __init__(self, locations: Iterable[str | Path], settings: Settings, *, keeps_words: bool = False) -> None:
        self.locations = locations = [str(one) if is_cameras_file(str(one)) else one for one in locations]
        if not locations or "" in locations:
            raise UsageError("a source is needed, and its name cannot be empty")
        streams = [location for location in locations if isinstance(location, str) and is_stream(location)]
        self.files = find_files(location for location in locations if location not in streams)
        self.pipeline = Pipeline(settings)
        """That of the files. Each stream has its own, in `cameras`."""
        self.cameras: dict[str, Pipeline] = {}
        self.recordings: dict[str, Path] = {}
        """The files that stand in for cameras, by the cameras' names."""
        self.endless = False
        self.in_order = True
        """Whether a file waits for the ones before it, when workers have finished it."""
        if streams:
            from streamer.pipeline.cameras import CameraManager  # and with it all that live sources need

            found = find_cameras(streams, settings)
            self.recordings = {one.name: one.location.path for one in found if isinstance(one.location, Recording)}
            self._manager = CameraManager(found, self.pipeline)
            self.cameras, self.endless = self._manager.pipelines, self._manager.endless
        if settings.subtitles and len(self.files) + len(self.cameras) > 1:
            raise UsageError("--subtitles goes with one source; for several, put each file's .srt or .vtt beside it")
        if settings.subtitles and not (self.pipeline.needs_text or keeps_words):
            logging.getLogger(__name__).warning("no concept here reads text, so --subtitles needs --keywords to matter")
        if settings.cluster and streams:
            raise UsageError("--cluster takes files, not streams or devices")

    @property
    def concepts(self) -> list[str]:
        return list(dict.fromkeys(name for pipeline in self._pipelines for name in pipeline.header.thresholds))

    @property
    def tracks_objects(self) -> bool:
        return any(pipeline.settings.objects for pipeline in self._pipelines)

    @property
    def _pipelines(self) -> list[Pipeline]:
        return [*[self.pipeline] * bool(self.files), *self.cameras.values()]

    def records(self, wanted: Kinds = LOGGED, stop: threading.Event | None = None) -> Generator[Record, None, None]:
        """Give the files' records in order, and those of all streams as they arise. Setting `stop` ends it early."""
        stop = stop or threading.Event()
        files = self._file_records(wanted, stop)
        return self._manager.records(wanted, stop, besides=files if self.files else None) if self.cameras else files

    def _is_worth_workers(self) -> bool:
        """Out of order, so are a few long files."""
        sizes = (file.path.stat().st_size for file in self.files if os.path.isfile(file.path) and not self.in_order)
        return len(self.files) >= FILES_WORTH_WORKERS or sum(size > LONG_FILE_BYTES for size in sizes) > 1

    def _file_records(self, wanted: Kinds, stop: threading.Event) -> Generator[Record, None, None]:
        settings = self.pipeline.settings
        if settings.cluster or (self._is_worth_workers() and settings.jobs != 1):
            from streamer.pipeline.batch import annotate_files

            with contextlib.closing(
                annotate_files(self.files, self.pipeline, wanted, stop, in_order=self.in_order)
            ) as done:
                for _, records in done:
                    yield from records
            return
        for file in self.files:
            if not stop.is_set():
                yield from self.pipeline.records(file.source(settings), wanted, stop)
