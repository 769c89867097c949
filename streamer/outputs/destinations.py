"""Decides where a run's log and scores go, and checks before the run that nothing will be lost there."""

import contextlib
import functools
import logging
import os
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from streamer.errors import UsageError
from streamer.events.records import FAILED, Record
from streamer.files import OutputKind, check_output, is_device
from streamer.media.paths import MEDIA_SUFFIXES
from streamer.outputs.delivery import Delivery
from streamer.outputs.documents import LiveTextFile, TextFile, TextPipe, Writer, is_failure
from streamer.outputs.formats import FORMATS, OTHER_SUFFIXES, format_of
from streamer.outputs.log import ANY_LOG, records_in
from streamer.outputs.scores import SCORES, ScoresCsv
from streamer.outputs.sink import Sink
from streamer.pipeline import Observer
from streamer.run import Run

log = logging.getLogger(__name__)

# A live run replaces nothing in these formats: it takes a numbered name.
_NUMBERED = OutputKind("any file", lambda _: True)


class Destinations:
    """All the outputs of a run. Raises UsageError before any is opened.

    `output` is a file, a folder if it may be an `archive`, "-" for standard output, or None for no log.
    """

    def __init__(
        self,
        run: Run,
        sources: Sequence[str],
        delivery: Delivery,
        *,
        output: str | None,
        form: str | None = None,
        scores: Path | None = None,
        rotate: str | None = None,
        archive: bool = True,
    ) -> None:
        self._run, self._sources, self._delivery, self._rotate = run, sources, delivery, rotate
        self._logs, self._scores = output is not None, scores
        self._folder = Path(output) if archive and output and output != "-" and _is_folder(output, sources) else None
        self._path = Path(output) if output and output != "-" and not self._folder else None
        self._claimed: set[str] = set()
        terminal = not self._folder and sys.stdout.isatty()
        self._form = form or (format_of(self._path) if self._path else "text" if terminal else "jsonl")
        self._appends = run.endless and self._form == "jsonl" and self._path is not None and not is_device(self._path)
        self._check()

    def claim(self, path: Path, kind: OutputKind) -> None:
        """Raise UsageError unless the run may write `path`, as well as all that it has claimed before."""
        if str(path) == "-" or is_device(path):
            return
        if os.path.realpath(path) in self._claimed:
            raise UsageError(f"{path} is named for two outputs")
        self._claimed.add(os.path.realpath(path))
        check_output(path, kind, force=self._delivery.force, inputs=self._inputs())
        if path.suffix.lower() in MEDIA_SUFFIXES:
            raise UsageError(f"{path} is the name of a media file; this output is text")

    def write(self, stop: threading.Event, *, sinks: Sequence[Sink] = (), observers: Sequence[Observer] = ()) -> bool:
        """Annotate, with `sinks` besides the outputs. Returns whether all was read, and all was written."""
        run, delivery, failed = self._run, self._delivery, False
        with delivery.open(files=[Path(file.name) for file in run.files], live=bool(run.plans), stop=stop) as outputs:
            for sink in sinks:
                outputs.add(sink)
            for sink in self._open_sinks():
                outputs.add(sink)
            with contextlib.closing(self._records(stop, observers)) as records:
                for record in records:
                    _complain(record)
                    stopped_waiting = stop.is_set() and record["source"] in run.plans and record.get("analysed") == 0
                    failed |= is_failure(record) and not stopped_waiting
                    outputs.send(record)
        return not (failed or outputs.failed)

    def _check(self) -> None:
        run, form = self._run, FORMATS[self._form]
        if self._folder and (run.plans or self._rotate):
            raise UsageError("a folder as -o takes files; give streams and devices a file")
        if self._rotate and not self._appends:
            raise UsageError("--rotate applies to the JSON Lines file (-o) of a live source")
        if form.one_source and not self._folder and len(run.files) + len(run.plans) > 1:
            raise UsageError(f"a {self._form} file describes one source; for several files, give a folder as -o")
        if form.files_only and run.plans:
            raise UsageError(f"--format {self._form} needs files, not streams or devices")
        if self._path and self._appends:
            self.claim(self._path, ANY_LOG)
        elif self._path:
            self.claim(self._path, _NUMBERED if run.endless else form.kind)
        if self._scores:
            self.claim(self._scores, _NUMBERED if run.endless else SCORES)
        if self._scores and self._scores.suffix.lower() in OTHER_SUFFIXES | {".json", ".jsonl", ".vtt"}:
            raise UsageError(f"--scores writes CSV, so {self._scores} should end in .csv")

    def _inputs(self) -> Iterator[str | Path]:
        yield from self._sources
        for plan in (self._run.plan, *self._run.plans.values()):
            yield from plan.model_files
        for file in self._run.files:
            yield from self._run.plan.files_behind(file.path)

    def _records(self, stop: threading.Event, observers: Sequence[Observer]) -> Generator[Record, None, None]:
        if not self._folder:
            return self._run.records(stop=stop, observers=observers, taps=self._delivery.taps)
        from streamer.outputs.archive import archived

        return archived(self._run, self._folder, self._form, self._scores, self._delivery, stop)

    def _open_sinks(self) -> Iterator[Sink]:
        if self._folder:
            return
        if self._path and self._appends:
            from streamer.outputs.rotation import LiveLog

            yield LiveLog(self._path, self._rotate, force=self._delivery.force)
        elif self._logs:
            yield self._open(self._path, FORMATS[self._form].sink, FORMATS[self._form].kind)
        if self._scores:
            path = None if str(self._scores) == "-" else self._scores
            yield self._open(path, lambda stream: ScoresCsv(stream, self._run.concepts), SCORES)

    def _open(self, path: Path | None, writer: Writer, kind: OutputKind) -> Sink:
        if path is None or is_device(path):
            return TextPipe(path, writer)
        if self._run.endless:
            return LiveTextFile(path, writer)
        return TextFile(path, writer, kind, functools.partial(_reaches_as_far, self._earlier_summaries))

    @functools.cached_property
    def _earlier_summaries(self) -> list[Record]:
        """Those of the log that is there, if its format has any."""
        return list(records_in(self._path, "summary")) if self._path and self._path.is_file() else []


def _reaches_as_far(earlier: list[Record], summaries: dict[str, Record]) -> bool:
    """Whether a run read all that an earlier one did, as when the same file is damaged in both."""

    def reach(summary: Record) -> tuple[bool, float]:
        return summary.get("complete", False), summary.get("seconds", 0)

    return bool(earlier) and all(reach(summaries.get(one["source"], {})) >= reach(one) for one in earlier)


def _is_folder(output: str, sources: Sequence[str]) -> bool:
    if os.path.isdir(output) or output.endswith(("/", os.sep)):
        return True
    several = len(sources) > 1 or any(os.path.isdir(source) or "*" in source for source in sources)
    return several and not Path(output).suffix and not os.path.exists(output)


def _complain(record: Record) -> None:
    if record["type"] == "error":
        log.error("%s: %s", record["source"], record["message"])
    elif record["type"] == "summary" and record.get("problem", record.get("damaged_packets")) not in (None, 0, FAILED):
        passed_over = f"{record.get('damaged_packets')} damaged packets were passed over"
        log.warning("%s: %s", record["source"], record.get("problem") or passed_over)
