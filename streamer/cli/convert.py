"""streamer convert"""

from pathlib import Path
from typing import Any

import click

from streamer.cli.options import options
from streamer.cli.signals import stop_on_signals
from streamer.config.conversion import ConversionSettings


@click.command("convert")
@click.argument("logs", nargs=-1, required=True, metavar="LOG...", type=click.Path(path_type=Path))
@options(ConversionSettings)
def command(logs: tuple[Path, ...], **given: Any) -> None:
    """Write an event log as any export, without annotating again.

    A LOG is a file that annotate or serve wrote as jsonl or json, or a folder of those.
    """
    to_terminal = given["format"] or not (given["overlay"] or given["clips"])
    settings = ConversionSettings.select(given | {"output": given["output"] or ("-" if to_terminal else None)})
    from streamer.conversion import run_conversion

    with stop_on_signals() as stop:
        run_conversion(logs, settings, stop)
