"""streamer search"""

import sys
from pathlib import Path
from typing import Any

import click

from streamer.cli.options import library_option, options
from streamer.config.settings import Settings
from streamer.errors import UsageError

FORMATS = ("text", "jsonl", "json", "csv", "otio", "edl", "srt")
PICTURE = click.Path(dir_okay=False, exists=True)


@click.command("search")
@click.argument("words", nargs=-1, metavar="[TEXT]")
@library_option
@click.option("--like", type=PICTURE, metavar="PICTURE", help="Look for pictures like this one.")
@click.option("--top", default=20, show_default=True, help="How many hits to give.")
@click.option("--since", metavar="TIME", help="Such as yesterday, 2h, or '2025-06-30 18:00'.")
@click.option("--until", metavar="TIME", help="A day alone means its end.")
@click.option("--source", multiple=True, metavar="NAME", help="A camera, a file or a folder; repeatable.")
@click.option("--concept", multiple=True, metavar="A,B", help="Only during events of these concepts.")
@click.option("--zone", multiple=True, metavar="A,B", help="Only while an object is in one of these zones.")
@click.option("--starred", is_flag=True, help="Only during starred events.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Write the hits here.")
@click.option(
    "--format",
    "form",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="By default, by the ending of the output; else text at a terminal and jsonl in a pipe.",
)
@click.option("--force", is_flag=True, help="Replace a file that streamer did not write as this output.")
@options(Settings, only=["offline", "provider"])
def command(
    words: tuple[str, ...], library: str, output: Path | None, form: str | None, force: bool, **given: Any
) -> None:
    """Find the moments of a library that match TEXT, by their pictures, spoken words and concepts.

    Without TEXT or --like, list the latest events that the filters leave.
    """
    from streamer.library import Library
    from streamer.outputs.hits import HitsOutput

    text, networks = " ".join(words).strip(), {name: given.pop(name) for name in ("offline", "provider")}
    like, top = given.pop("like"), given.pop("top")
    if not (text or like or any(given.values())):
        raise UsageError("say what to look for: some words, --like PICTURE, or a filter such as --since yesterday")
    out = HitsOutput(None if str(output) == "-" else output, form, terminal=sys.stdout.isatty(), force=force)
    with Library(library, create=False, **networks) as found:
        hits = found.search(text, top, like=like, **given) if text or like else found.events(limit=top, **given)
        if not (hits or text or like):
            click.echo("streamer: no events match", err=True)
        out.write(hits, text or "events", found.footage)
