"""The options that make up a run's Settings, for every command that annotates."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import click

from streamer.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])

jobs_option = click.option("--jobs", metavar="N", help="Work on this many files at once.  [default: one a core]")

_OPTIONS = [
    click.option("--model", multiple=True, metavar="NAME|PATH", help="Repeatable; later ones win.  [default: general]"),
    click.option("--concepts", multiple=True, metavar="A,B", help="Look only for these."),
    click.option("--threshold", multiple=True, metavar="0.6|dog=0.8", help="For all concepts or one; repeatable."),
    click.option("--pad", default=3.0, show_default=True, help="Seconds added at both ends of a detection."),
    click.option("--gap", default=3.0, show_default=True, help="Events closer than this many seconds are merged."),
    click.option("--moving", multiple=True, metavar="A,B", help="Count these concepts only while they move."),
    click.option("--sounds", multiple=True, metavar="A,B", help="Also report these of YAMNet's 521 sounds."),
    click.option("--keywords", multiple=True, metavar="A,B", help="Also report these words when they are said."),
    click.option("--speech", metavar="NAME|FOLDER", help="Transcribe with this Vosk model."),
    click.option("--subtitles", metavar="FILE", help="An .srt or .vtt file to read along."),
    click.option("--duration", type=float, metavar="SECONDS", help="Stop after this much of each source."),
    click.option("--fast", is_flag=True, help="Key frames and sound only; no motion."),
    click.option("--every-frame", is_flag=True, help="Decode plainly, in order: slower, with the same results."),
    click.option("--offline", is_flag=True, help="Never download a network."),
    click.option("--hwaccel", metavar="KIND", help="Decode on hardware: cuda, videotoolbox, d3d11va..."),
    click.option("--provider", metavar="NAME", help="Run the networks on this ONNX Runtime provider."),
    jobs_option,
]


def settings_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def stream_options(command: Command) -> Command:
    rotate = click.option("--rotate", metavar="day|SIZE", help="Begin a new live log daily, or at a size like 100MB.")
    transport = click.option(
        "--transport", type=click.Choice(["tcp", "udp"]), help="For RTSP.  [default: tcp, then udp]"
    )
    return transport(rotate(command))


def take_settings(options: dict[str, Any], *, scores: bool = False) -> Settings:
    """Remove from a command's `options` those that `settings_options` added, and make Settings of them."""
    given = {field.name: options.pop(field.name) for field in dataclasses.fields(Settings) if field.name != "scores"}
    parsed = {"model": given["model"] or "general", "scores": scores}
    given.update(parsed)
    return Settings(**given)
