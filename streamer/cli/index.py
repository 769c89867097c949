"""streamer index"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from streamer.cli.options import library_option, options
from streamer.cli.signals import stop_on_signals
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("index")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@library_option
@click.option("--clips", type=FOLDER, metavar="FOLDER", help="Where the clips of the logs' cameras are.")
@click.option("--prune", is_flag=True, help="Forget the files that are gone from these folders.")
@click.option("--reset", is_flag=True, help="Use these options alone, and drop what earlier ones found.")
@options(OutputSettings, only=["no_embeddings"])
@options(Settings, without=["transport", "shots"])
def command(sources: tuple[str, ...], library: str, clips: Path | None, prune: bool, reset: bool, **given: Any) -> None:
    """Add what is new or changed to a library, so that it can be searched.

    A SOURCE is a file, a folder, a pattern or an event log. Run it again to go on after a stop, or to follow renames.
    """
    settings = Settings.select(given)
    from streamer.indexing.update import check_locations, update
    from streamer.storage.library.store import Store

    check_locations(sources)
    with Store(library, create=True) as store, stop_on_signals() as stop:
        outcome = update(
            store, sources, settings, stop, clips=clips, embeds=not given["no_embeddings"], prune=prune, reset=reset
        )
    names = {"logs": "log read" if outcome.logs == 1 else "logs read", "gone": "forgotten" if prune else "gone"}
    counts = [f"{count:,} {names.get(name, name)}" for name, count in asdict(outcome).items() if count]
    click.echo((", ".join(counts) or "nothing new") + "; stopped before the end" * stop.is_set())
    sys.exit(bool(outcome.failed) or stop.is_set())
