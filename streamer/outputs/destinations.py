"""Opens the sinks that a run's output settings ask for, after checking that nothing will be lost there."""

import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from streamer.config.outputs import OutputSettings
from streamer.errors import UsageError
from streamer.events.records import Kinds, Record
from streamer.files import OutputKind, is_device
from streamer.media.ring_buffer import PacketRingBuffer
from streamer.model.file import find_model
from streamer.outputs.clip_folder import ClipFolder, SavedClip
from streamer.outputs.dispatcher import Dispatcher
from streamer.outputs.documents import LiveTextFile, TextFile, TextPipe, Writer, check_text_output
from streamer.outputs.formats import FORMATS, OTHER_SUFFIXES, format_of
from streamer.outputs.log import ANY_LOG, records_in
from streamer.outputs.rotation import LiveLog
from streamer.outputs.sink import Sink
from streamer.outputs.tables import SCORES, ScoresCsv
from streamer.pipeline.job import Job

# Where one of these settings is given, `open_sinks(destinations, stop)` of the module of that name gives its sinks.
SINKS = ("mqtt", "webhook", "overlay", "library")
# A live run replaces nothing in these formats: it takes a numbered name.
_NUMBERED = OutputKind("any file", lambda _: True)


class Destinations:
    """All the outputs of a job. Raises UsageError before any is opened. The path "-" is standard output."""

    def __init__(self, job: Job, settings: OutputSettings, *, may_archive: bool = True) -> None:
        self.job, self.settings = job, settings
        output = None if settings.output in (None, "-") else str(settings.output)
        self._folder = Path(output) if may_archive and output and _is_folder(output, job) else None
        self._path = Path(output) if output and not self._folder else None
        self._scores = Path(settings.scores) if settings.scores else None
        self.files = {file.name: Path(file.name) for file in job.files} | job.recordings
        """The sources that can be read again, by name."""
        self.streams = [name for name in job.cameras if name not in job.recordings]
        self.live_clip_folders: list[ClipFolder] = []
        """Where other sinks want cameras' clips too."""
        self.on_clip_saved: Callable[[SavedClip], None] | None = None
        """Is told of each live clip under --clips."""
        self._claimed: set[str] = set()
        terminal = settings.output == "-" and sys.stdout.isatty()
        self._form = settings.format or (format_of(self._path) if self._path else "text" if terminal else "jsonl")
        self._appends = job.endless and self._form == "jsonl" and self._path is not None and not is_device(self._path)
        self._check()

    @functools.cached_property
    def buffers(self) -> dict[str, PacketRingBuffer]:
        """Each camera's latest packets, which clips and the live page share."""
        return {name: PacketRingBuffer(name) for name in self.job.cameras}

    def save_live_clips_in(self, folder: Path, saved: Callable[[SavedClip], None]) -> None:
        """For `open_sinks`. `saved` is called on another thread, and perhaps after the caller's sink is closed."""
        if self.streams:
            self.live_clip_folders.append(ClipFolder(folder, None, saved))

    @property
    def saves_live_clips(self) -> bool:
        """Whether the outputs fill `buffers` themselves."""
        return bool(self.settings.clips or (self.settings.library and self.streams))

    def claim(self, path: Path, kind: OutputKind) -> None:
        """Raise UsageError unless the run may write `path`, as well as all that it has claimed before."""
        if str(path) == "-" or is_device(path):
            return
        if os.path.realpath(path) in self._claimed:
            raise UsageError(f"{path} is named for two outputs")
        self._claimed.add(os.path.realpath(path))
        check_text_output(path, kind, force=self.settings.force, inputs=self._inputs())

    def open(self, stop: threading.Event) -> Iterator[Sink]:
        """Setting `stop` shortens the sinks' wait for their receivers."""
        for name in SINKS:
            if getattr(self.settings, name):
                yield from importlib.import_module(f"streamer.outputs.{name}").open_sinks(self, stop)
        if self.settings.clips or self.live_clip_folders:
            yield from importlib.import_module("streamer.outputs.clips").open_sinks(self, stop)
        if self._folder:
            return
        if self._path and self._appends:
            yield LiveLog(self._path, self.settings.rotate, force=self.settings.force)
        elif self.settings.output:
            form, job = FORMATS[self._form], self.job
            yield self._open(self._path, form.writer(job.recordings, objects=job.tracks_objects), form.kind)
        if self._scores:
            path = None if str(self._scores) == "-" else self._scores
            yield self._open(path, lambda stream: ScoresCsv(stream, self.job.concepts), SCORES)

    def records(self, wanted: Kinds, dispatcher: Dispatcher, stop: threading.Event) -> Generator[Record, None, None]:
        """The job's, less those of the files that an archive holds already."""
        if not self._folder:
            return self.job.records(wanted, stop)
        from streamer.outputs.archive import Archive

        return Archive(self._folder, self._form, self.job, self.settings).update(wanted, dispatcher, stop)

    def _check(self) -> None:
        job, form = self.job, FORMATS[self._form]
        if self._folder and (job.cameras or self.settings.rotate):
            raise UsageError("a folder as -o takes files; give streams, devices and cameras files a file")
        if self.settings.rotate and not self._appends:
            raise UsageError("--rotate applies to the JSON Lines file (-o) of a live source")
        if form.one_source and not self._folder and len(job.files) + len(job.cameras) > 1:
            raise UsageError(f"a {self._form} file describes one source; for several files, give a folder as -o")
        if form.files_only and self.streams:
            advice = "; give --clips, and convert the log afterwards" * form.timeline
            raise UsageError(f"--format {self._form} needs files, not streams or devices{advice}")
        if self._form == "mot" and not job.tracks_objects:
            raise UsageError("--format mot lists tracks, so it needs --objects")
        if self._path:
            self.claim(self._path, ANY_LOG if self._appends else _NUMBERED if job.endless else form.kind)
        if self._scores:
            self.claim(self._scores, _NUMBERED if job.endless else SCORES)
            if self._scores.suffix.lower() in OTHER_SUFFIXES | {".json", ".jsonl", ".vtt", ".srt", ".edl", ".otio"}:
                raise UsageError(f"--scores writes CSV, so {self._scores} should end in .csv")

    def _inputs(self) -> Iterator[str | Path]:
        yield from self.job.locations
        yield from self.job.recordings.values()
        for pipeline in (self.job.pipeline, *self.job.cameras.values()):
            yield from (find_model(one) for one in pipeline.settings.models if isinstance(one, str | Path))
        for file in self.job.files:
            yield from self.job.pipeline.files_behind(file.path)

    def _open(self, path: Path | None, writer: Writer, kind: OutputKind) -> Sink:
        if path is None or is_device(path):
            return TextPipe(path, writer)
        if self.job.endless:
            return LiveTextFile(path, writer)
        earlier = list(records_in(self._path, "summary")) if self._path and self._path.is_file() else []
        return TextFile(path, writer, kind, earlier)


def _is_folder(output: str, job: Job) -> bool:
    if os.path.isdir(output) or output.endswith(("/", os.sep)):
        return True
    several = len(job.locations) > 1 or any(os.path.isdir(one) or "*" in str(one) for one in job.locations)
    return several and not job.cameras and not Path(output).suffix and not os.path.exists(output)
