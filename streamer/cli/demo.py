"""streamer demo"""

import importlib.metadata
import logging
import shlex
from pathlib import Path

import click

from streamer.cli import annotate
from streamer.files import cache_folder

log = logging.getLogger(__name__)

PHOTOS = ("china.jpg", "flower.jpg")
DEFAULT_OPTIONS = ("--objects", "boat", "--line", "buoy=0.7,1 0.7,0")


def demo_photos() -> list[Path]:
    """Two photos that scikit-learn installs. Importing it would take longer than the whole demo."""
    installed = importlib.metadata.distribution("scikit-learn")
    return [Path(str(installed.locate_file(f"sklearn/datasets/images/{name}"))) for name in PHOTOS]


@click.command("demo", context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED, metavar="[ANNOTATE OPTIONS]")
@click.pass_context
def command(context: click.Context, options: tuple[str, ...]) -> None:
    """Make a short clip, and annotate it. Unless you give options of your own, it also tracks a boat."""
    from streamer.media.demo_clip import write_demo_clip

    clip = cache_folder("demo") / "demo.mp4"
    arguments = [str(clip), *(options or DEFAULT_OPTIONS)]
    shown = shlex.join(arguments) if not options else shlex.quote(str(clip))  # an option may hold a password
    with annotate.command.make_context("annotate", arguments, context.parent) as annotating:
        palace, flower = demo_photos()
        write_demo_clip(palace, flower, clip)
        log.info("Made a clip of a Chinese palace, a boat and a flower. Running: streamer annotate %s", shown)
        annotate.command.invoke(annotating)
