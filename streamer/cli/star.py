"""streamer star"""

import click

from streamer.cli.options import library_option


@click.command("star")
@click.argument("events", nargs=-1, required=True, type=int, metavar="ID...")
@library_option
@click.option("--remove", is_flag=True, help="Take the star away.")
def command(events: tuple[int, ...], library: str, remove: bool) -> None:
    """Keep events of a library, whatever its limits of age and size. `search --since TIME` lists their ids."""
    from streamer.library import Library

    with Library(library, create=False) as opened:
        for event in events:
            opened.star(event, not remove)
