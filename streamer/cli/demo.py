"""streamer demo"""

import importlib.metadata
import logging
from pathlib import Path

import click

from streamer.cli import annotate
from streamer.files import cache_folder

log = logging.getLogger(__name__)

PHOTOS = ("china.jpg", "flower.jpg")
SECONDS_EACH = 8


def demo_photos() -> list[Path]:
    """Two photos that scikit-learn installs. Importing it would take longer than the whole demo."""
    installed = importlib.metadata.distribution("scikit-learn")
    return [Path(str(installed.locate_file(f"sklearn/datasets/images/{name}"))) for name in PHOTOS]


@click.command("demo", context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED, metavar="[ANNOTATE OPTIONS]")
@click.pass_context
def command(context: click.Context, options: tuple[str, ...]) -> None:
    """Make a short clip from two photos, and annotate it."""
    from streamer.media.slideshow import write_slideshow

    clip = cache_folder("demo") / "demo.mp4"
    with annotate.command.make_context("annotate", [str(clip), *options], context.parent) as annotating:
        write_slideshow(demo_photos(), clip, seconds=SECONDS_EACH)
        log.info("Made a clip of a Chinese palace and a flower. Running: streamer annotate %s", clip)
        annotate.command.invoke(annotating)
