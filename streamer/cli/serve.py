"""streamer serve"""

import sys
from pathlib import Path
from typing import Any

import click

from streamer.cli.options import options
from streamer.cli.signals import stop_on_signals
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.errors import import_extra

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("serve")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but a loopback address needs a token.")
@click.option("--port", default=8470, show_default=True, type=click.IntRange(0, 65535), help="0 takes any free one.")
@click.option("--token", envvar="STREAMER_TOKEN", show_envvar=True, help="A secret that every client must give.")
@click.option("--labels", default="taught/labels.csv", show_default=True, type=FILE, help="The page adds to this file.")
@click.option("-o", "--output", type=FILE, help="Also write the event log here, and show its history.")
@options(Settings, without=["cluster"])
@options(OutputSettings, without=["output", "format", "scores"])
def command(sources: tuple[str, ...], host: str, port: int, token: str | None, labels: Path, **given: Any) -> None:
    """Annotate cameras or files, and show their history and a live view, from which you can teach.

    Without a source, it shows what --library holds, or else the log of -o and its --clips.
    """
    import_extra("aiohttp", "web")
    from streamer.networks.network import Runtime
    from streamer.runner import Runner
    from streamer.web.live.guard import Guard
    from streamer.web.live.server import browse, serve

    guard, settings, outputs = Guard(host, token), Settings.select(given), OutputSettings.select(given)
    if not sources:
        with stop_on_signals() as stop:
            return browse(outputs, Runtime.of(settings), labels, guard, host, port, stop)
    runner = Runner(sources, settings, outputs, may_archive=False)
    with stop_on_signals() as stop:
        done = serve(runner, labels, guard, host, port, stop)
    sys.exit(not done)
