"""Opens the files that a run writes to, without losing an input or an earlier result."""

import contextlib
import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TextIO

from streamer.errors import UsageError
from streamer.events.records import FAILED, Record
from streamer.files import open_text, replacing
from streamer.media.paths import MEDIA_SUFFIXES
from streamer.outputs.formats import FORMATS
from streamer.outputs.sink import Sink
from streamer.run import Run

log = logging.getLogger(__name__)


def refuse_overwriting(outputs: Iterable[Path | None], inputs: Iterable[str | Path]) -> None:
    """Raise UsageError if one of `outputs` is an input, another output, or a recording of any kind."""
    paths = [path for path in outputs if path is not None and (path.is_file() or not path.exists())]
    if len({path.resolve() for path in paths}) < len(paths):
        raise UsageError(f"{paths[-1]} is named for two outputs")
    for parent in (parent for path in paths for parent in path.parents):
        if parent.is_file():
            raise UsageError(f"{parent} is a file, so an output cannot go inside it")
    existing = [path for path in paths if path.exists()]
    for source in filter(os.path.isfile, inputs if existing else ()):
        if any(path.samefile(source) for path in existing):
            raise UsageError(f"{source} is an input, so it cannot be an output too")
    if recordings := [path for path in paths if path.suffix.lower() in MEDIA_SUFFIXES]:
        raise UsageError(f"{recordings[0]} is the name of a media file; this output is text")


def inputs_of(run: Run, locations: Iterable[str]) -> Iterator[str | Path]:
    yield from locations
    for plan in (run.plan, *run.plans.values()):
        yield from plan.model_files
    for file in run.files:
        yield from run.plan.files_behind(file.path)


def format_of(output: Path | None) -> str:
    """The format that a file's name implies, or that suits standard output."""
    if output is None:
        return "text" if sys.stdout.isatty() else "jsonl"
    fitting = [name for name, form in FORMATS.items() if output.name.lower().endswith(form.suffix)]
    return max(fitting, key=lambda name: len(FORMATS[name].suffix), default="jsonl")


@contextlib.contextmanager
def open_log(
    run: Run, output: Path | None, form: str | None, stop: threading.Event, rotate: str | None = None
) -> Iterator[Sink]:
    """The run's main output: a file, or standard output."""
    form = form or format_of(output)
    if FORMATS[form].one_source and len(run.files) + len(run.plans) > 1:
        raise UsageError(f"a {form} file describes one source; for several files, give a folder as -o")
    if FORMATS[form].files_only and run.plans:
        raise UsageError(f"--format {form} needs files, not streams or devices")
    if run.endless and output is not None and form == "jsonl" and not _is_device(output):
        from streamer.outputs.rotation import LiveLog

        with LiveLog(output, rotate) as live_log:
            yield live_log
    elif rotate:
        raise UsageError("--rotate applies to the JSON Lines file (-o) of a live source")
    else:
        with open_sink(run, output, FORMATS[form].sink, stop) as sink:
            yield sink


@contextlib.contextmanager
def open_sink(run: Run, path: Path | None, make: Callable[[TextIO], Sink], stop: threading.Event) -> Iterator[Sink]:
    """A new file is written as the run goes. An earlier one is replaced only by a run that got to its end."""
    if path is None or str(path) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        with make(sys.stdout) as sink:
            yield sink
        return
    if run.endless and not _is_device(path):
        from streamer.outputs.rotation import unused

        if (free := unused(path)) != path:
            log.info("%s holds an earlier run, so this one goes to %s", path, free)
        path = free
    if not path.is_file() or _is_device(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open_text(path) as stream, make(stream) as sink:
            yield sink
        return
    with contextlib.suppress(_Unfinished), replacing(path.resolve()) as partial:
        with open_text(partial) as stream, _Watched(make(stream)) as watched:
            yield watched
        if stop.is_set() or not watched.summaries:
            log.warning("%s is left as it was, since this run did not finish", path)
            raise _Unfinished


def _is_device(path: Path) -> bool:
    """Whether `path` is a pipe or such, or a name for an open stream that may happen to lead to a file."""
    return str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())


class _Unfinished(Exception):
    pass


class _Watched(Sink):
    def __init__(self, sink: Sink) -> None:
        self._sink, self.summaries = sink, 0

    def write(self, record: Record) -> None:
        self.summaries += record["type"] == "summary"
        self._sink.write(record)

    def close(self) -> None:
        self._sink.close()


def complain(record: Record) -> bool:
    """Say on stderr what went wrong with a source. Returns whether it failed."""
    if record["type"] == "error":
        log.error("%s: %s", record["source"], record["message"])
    elif record["type"] == "summary" and record.get("problem", record.get("damaged_packets")) not in (None, 0, FAILED):
        passed_over = f"{record.get('damaged_packets')} damaged packets were passed over"
        log.warning("%s: %s", record["source"], record.get("problem") or passed_over)
    return record["type"] == "error" or record.get("complete") is False
