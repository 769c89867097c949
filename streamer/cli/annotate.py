"""streamer annotate"""

import sys
from typing import Any

import click

from streamer.cli.options import options
from streamer.cli.signals import stop_on_signals
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings


@click.command("annotate")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@options(Settings)
@options(OutputSettings)
def command(sources: tuple[str, ...], **given: Any) -> None:
    """Say what is in each SOURCE, and when.

    A SOURCE is a file, a folder, a pattern, a URL (rtsp://, http://...), webcam[:N], mic[:N], webcam+mic,
    a .toml file of cameras, or - for standard input.
    """
    settings, outputs = Settings.select(given), OutputSettings.select(given | {"output": given["output"] or "-"})
    from streamer.outputs.terminal import FailureLogger, progress_bars
    from streamer.runner import Runner

    runner = Runner(sources, settings, outputs)
    with stop_on_signals() as stop:
        done = runner.run(stop, [FailureLogger(), *progress_bars(runner.job)])
    sys.exit(not done or (stop.is_set() and not runner.job.cameras))
