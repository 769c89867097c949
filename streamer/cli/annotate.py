"""streamer annotate"""

from __future__ import annotations

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamer.cli.delivery import delivery_options, take_delivery
from streamer.cli.options import settings_options, stream_options, take_settings
from streamer.cli.signals import stop_on_signals
from streamer.outputs.sink import Sink

if TYPE_CHECKING:
    from streamer.events.records import Record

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

    from streamer.cli.progress import Progress
    from streamer.outputs.destinations import Destinations
    from streamer.run import Run

    run = Run(sources, settings, transport=transport, cluster=cluster)
    outputs = Destinations(run, sources, delivery, output=output or "-", form=form, scores=scores, rotate=rotate)
    progress = [Progress(len(run.files))] if sys.stderr.isatty() and not run.plans else []
    observers = [] if run.side_by_side else [bar.observe for bar in progress]
    with stop_on_signals() as stop:
        done = outputs.write(stop, sinks=[_ResumeCollection(), *progress], observers=observers)
    sys.exit(int(not done or (stop.is_set() and not run.plans)))


class _ResumeCollection(Sink):
    def write(self, record: Record) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
