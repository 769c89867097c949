"""streamer annotate"""

from __future__ import annotations

import contextlib
import gc
import logging
import os
import sys
import threading
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamer.cli.delivery import delivery_options, take_delivery
from streamer.cli.options import settings_options, stream_options, take_settings
from streamer.cli.signals import stop_on_signals
from streamer.errors import UsageError

if TYPE_CHECKING:
    from streamer.events.records import Record
    from streamer.run import Run

log = logging.getLogger(__name__)

FORMATS = ["jsonl", "json", "text", "csv", "vtt", "frames", "label-studio"]


@click.command("annotate")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("-o", "--output", metavar="PATH", help="A file, or a folder for one log per file, which can resume.")
@click.option(
    "--format",
    "form",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="[default: by the ending of -o; else text at a terminal and jsonl in a pipe]",
)
@click.option("--scores", type=click.Path(dir_okay=False, path_type=Path), help="Write each second's scores as CSV.")
@settings_options
@stream_options
@click.option("--cluster", metavar="ADDRESS", help="Annotate the files on this Dask scheduler's workers.")
@delivery_options
def command(
    sources: tuple[str, ...],
    output: str | None,
    form: str | None,
    scores: Path | None,
    transport: str | None,
    rotate: str | None,
    cluster: str | None,
    **options: Any,
) -> None:
    """Say what is in each SOURCE, and when.

    A SOURCE is a file, a folder, a pattern, a URL (rtsp://, http://...), webcam[:N], mic[:N], webcam+mic,
    a .toml file of cameras, or - for standard input.
    """
    delivery = take_delivery(options)
    settings = take_settings(options, scores=scores is not None or delivery.needs_scores)

    gc.disable()  # until the first record: what starting up makes lives to the end, and searching it is wasted time

    from streamer.cli.destinations import complain, inputs_of, open_log, open_sink, refuse_overwriting
    from streamer.cli.progress import Progress
    from streamer.outputs.scores import ScoresCsv
    from streamer.run import Run

    run = Run(sources, settings, transport=transport, cluster=cluster)
    path = None if output in (None, "-") else Path(str(output))
    folder = path if output and _is_folder(output, sources) else None
    refuse_overwriting([None if folder else path, scores], inputs_of(run, sources))
    if folder and (run.plans or rotate):
        raise UsageError("a folder as -o takes files; give streams and devices a file")

    failed = False
    with stop_on_signals() as stop, contextlib.ExitStack() as stack:
        names = [Path(file.name) for file in run.files]
        stack.enter_context(delivery.open(files=names, live=bool(run.plans), stop=stop))
        sinks = [] if folder else [stack.enter_context(open_log(run, path, form, stop, rotate))]
        if scores and not folder:
            sinks.append(stack.enter_context(open_sink(run, scores, lambda to: ScoresCsv(to, run.concepts), stop)))
        progress = Progress(len(run.files)) if sys.stderr.isatty() and not run.plans else None
        sinks += [stack.enter_context(progress)] if progress else []
        if folder:
            records = _archive(run, folder, form or "jsonl", scores, stop)
        else:
            observers = [progress.observe] if progress and not run.side_by_side else []
            records = run.records(stop=stop, observers=observers, taps=delivery.taps)
        for record in map(delivery.send, stack.enter_context(contextlib.closing(records))):
            if not gc.isenabled():
                gc.freeze()
                gc.enable()
            failed |= complain(record)
            for sink in sinks:
                sink.write(record)
    sys.exit(int(failed or delivery.failed or (stop.is_set() and not run.plans)))


def _is_folder(output: str, sources: tuple[str, ...]) -> bool:
    if os.path.isdir(output) or output.endswith(("/", os.sep)):
        return True
    several = len(sources) > 1 or any(os.path.isdir(source) or "*" in source for source in sources)
    return several and not Path(output).suffix and not os.path.exists(output)


def _archive(
    run: Run, folder: Path, form: str, scores: Path | None, stop: threading.Event
) -> Generator[Record, None, None]:
    from streamer.batch import annotate_files
    from streamer.outputs.archive import Archive

    archive = Archive(folder, form, run.plan, scores=scores is not None)
    due = [file for file in run.files if not archive.is_done(file)]
    if len(due) < len(run.files):
        log.info("%d of %d files are done already", len(run.files) - len(due), len(run.files))
    with contextlib.closing(annotate_files(due, run.plan, cluster=run.cluster, stop=stop, in_order=False)) as done:
        for file, records in done:
            yield from records
            if not stop.is_set():  # or its clips may not all have been cut
                archive.save(file, records)
    if scores and not stop.is_set():
        archive.gather_scores(run.files, scores)
