"""streamer annotate"""

import contextlib
import sys
from pathlib import Path
from typing import Any

import click

from streamer.cli.options import settings_options, take_settings


@click.command("annotate")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("-o", "--output", type=click.Path(path_type=Path))
@click.option("--format", "form", type=click.Choice(["jsonl", "text"]))
@click.option("--scores", "scores_path", type=click.Path(dir_okay=False, path_type=Path))
@settings_options
def command(
    sources: tuple[str, ...], output: Path | None, form: str | None, scores_path: Path | None, **options: Any
) -> None:
    """Say what is in files, folders, streams or devices, and when."""
    from streamer import pipeline
    from streamer.outputs.log import JsonLines
    from streamer.outputs.scores import ScoresCsv
    from streamer.outputs.text import TextLines
    from streamer.plan import Plan
    from streamer.sources import find_files

    plan = Plan(take_settings(options, scores=bool(scores_path)))
    failed = False
    with contextlib.ExitStack() as stack:
        stream = stack.enter_context(output.open("w")) if output else sys.stdout
        sinks: list[Any] = [
            TextLines(stream) if form == "text" or (not form and stream.isatty()) else JsonLines(stream)
        ]
        if scores_path:
            sinks.append(ScoresCsv(stack.enter_context(scores_path.open("w")), list(plan.concepts)))
        for file in find_files(sources):
            for record in pipeline.run(file.source(plan.settings), plan):
                failed |= record["type"] == "error" or record.get("complete") is False
                for sink in sinks:
                    sink.write(record)
    sys.exit(failed)
