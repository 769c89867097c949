"""streamer train"""

from pathlib import Path
from typing import Any

import click

from streamer.cli.columns import columns, percent
from streamer.cli.options import options
from streamer.config.outputs import OutputSettings
from streamer.config.settings import Settings
from streamer.config.training import TrainingConfig


@click.command("train")
@click.argument("labels", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--base", metavar="NAME|PATH", help="Keep this model's concepts, and correct those that LABELS names.")
@options(TrainingConfig)
@options(Settings, only=["speech", "offline", "jobs", "cluster"])
@options(OutputSettings, only=["force"])
def command(labels: Path, output: str, **given: Any) -> None:
    """Learn concepts from LABELS: a CSV file, a folder with a subfolder per concept, or Label Studio's export.

    With --find, LABELS may be unlabelled video: a folder, or one file.
    """
    from streamer.model.terms import STATEMENTS
    from streamer.training.summary import details
    from streamer.training.training import train

    model = train(labels, output, **given)
    lines = [
        [
            name,
            str(note["examples"]),
            percent(note.get("ap"))
            + ("" if note.get("ap") is None else " ({examples} with, {negatives} without)".format(**note)),
            f"{note['threshold']:.2f}",
            note.get("fusion", "-"),
            ", ".join(f"{view} {weight:.2f}" for view, weight in note.get("weights", {}).items()) or "-",
            note["advice"],
        ]
        for name, note in model.about["concepts"].items()
    ]
    click.echo(columns([["concept", "examples", "held-out AP", "threshold", "fusion", "weights", ""], *lines]))
    for line in details(model.about["concepts"]):
        click.echo(line)
    click.echo(f"streamer: terms: {STATEMENTS[model.terms]}", err=True)
    click.echo(f"streamer: wrote {output}; use it with `streamer annotate --model {output}`", err=True)
