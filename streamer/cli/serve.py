"""streamer serve"""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from streamer.cli.delivery import delivery_options, take_delivery
from streamer.cli.options import settings_options, stream_options, take_settings
from streamer.cli.signals import stop_on_signals
from streamer.errors import import_extra

log = logging.getLogger(__name__)


@click.command("serve")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs a token.")
@click.option("--port", default=8470, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free one.")
@click.option("--token", envvar="STREAMER_TOKEN", show_envvar=True, help="A secret that every client must give.")
@click.option(
    "--labels",
    default="taught/labels.csv",
    show_default=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The labels file that the page adds to.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Also write the event log here.")
@settings_options
@stream_options
@delivery_options
def command(
    sources: tuple[str, ...],
    host: str,
    port: int,
    token: str | None,
    labels: Path,
    output: Path | None,
    transport: str | None,
    rotate: str | None,
    **options: Any,
) -> None:
    """Annotate cameras or files, and show them on a live page from which you can teach."""
    import_extra("aiohttp", "web")
    from streamer.media.second import Needs
    from streamer.outputs.destinations import Destinations
    from streamer.outputs.web.footage import REPLAY_SECONDS
    from streamer.outputs.web.guard import Guard
    from streamer.outputs.web.labels_file import LABELS
    from streamer.outputs.web.monitor import Monitor
    from streamer.outputs.web.server import serving
    from streamer.outputs.web.teacher import Teacher
    from streamer.run import Run

    guard = Guard(host, token)
    delivery = take_delivery(options)
    run = Run(sources, take_settings(options, scores=True), transport=transport)
    outputs = Destinations(run, sources, delivery, output=str(output) if output else None, rotate=rotate, archive=False)
    outputs.claim(labels, LABELS)
    for plan in run.plans.values():
        plan.needs |= Needs(picture=True, sound=True)  # the page shows both, whatever the model looks at

    streams = {name: delivery.recent(name, REPLAY_SECONDS) for name in run.plans}
    monitor = Monitor({file.name: file.path for file in run.files}, streams)
    teacher = Teacher(labels, monitor.stations)
    with stop_on_signals() as stop, serving(monitor, teacher, guard, host, port) as address:
        log.info("serving on %s%s", address, " (in a browser, add your token as ?token=***)" if token else "")
        done = outputs.write(stop, sinks=[monitor], observers=[monitor.observe])
        # The page outlasts the sources, if it has anything to show. Windows delivers no Ctrl-C during an endless wait.
        while monitor.has_scores and not stop.wait(1):
            pass
    sys.exit(int(not done))
