"""streamer report"""

import sys
from pathlib import Path
from typing import Any

import click

from streamer.cli.options import options
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("report")
@click.argument("sources", nargs=-1, required=True, metavar="FILE|LOG|FOLDER...")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: NAME.report.html]")
@click.option("--scores", type=click.Path(dir_okay=False, path_type=Path), help="Curves for logs, from annotate.")
@click.option("--clips", type=FOLDER, help="Where a camera's clips are, if not where its log says.")
@click.option("--link", is_flag=True, help="Link to a small video too, and hold no copy of it.")
@options(OutputSettings, only=["force"])
@options(Settings, without=["transport", "cluster"])
def command(
    sources: tuple[str, ...],
    output: Path | None,
    scores: Path | None,
    clips: Path | None,
    link: bool,
    force: bool | None,
    **given: Any,
) -> None:
    """Make a page that shows the events of files or of their logs, and lets you correct them."""
    from streamer.web.report.command import make_report

    settings = {name: value for name, value in given.items() if value is not None}
    sys.exit(not make_report(sources, output, settings, scores=scores, clips=clips, embed=not link, force=bool(force)))
