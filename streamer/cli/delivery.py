"""The options that send a run's events somewhere besides its log, for every command that annotates."""

from pathlib import Path
from typing import Any

import click

from streamer.cli.options import Command
from streamer.outputs.delivery import Delivery

force_option = click.option("--force", is_flag=True, help="Replace a file that streamer did not write as this output.")

_OPTIONS = [
    click.option(
        "--overlay", type=click.Path(dir_okay=False, path_type=Path), help="Draw the events on a copy (.mp4)."
    ),
    click.option(
        "--font", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="For --overlay's labels."
    ),
    click.option("--clips", type=click.Path(file_okay=False, path_type=Path), help="Save a clip of each event here."),
    click.option("--clips-cap", metavar="20GB", help="Delete the oldest live clips to stay under this size."),
    click.option("--mqtt", metavar="URL", envvar="STREAMER_MQTT", help="Publish to mqtt://[USER:PASSWORD@]HOST."),
    click.option("--webhook", metavar="URL", envvar="STREAMER_WEBHOOK", help="POST each record to this address."),
    force_option,
]


def delivery_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def take_delivery(options: dict[str, Any]) -> Delivery:
    """Remove from a command's `options` those that `delivery_options` added."""
    return Delivery(
        **{name: options.pop(name) for name in ("overlay", "font", "clips", "clips_cap", "mqtt", "webhook", "force")}
    )
