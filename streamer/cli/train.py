"""streamer train"""

from pathlib import Path
from typing import Any

import click

from streamer.cli.columns import columns, percent
from streamer.cli.delivery import force_option
from streamer.cli.options import jobs_option


@click.command("train")
@click.argument("labels", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--base", metavar="NAME|PATH", help="Keep this model's concepts, and correct those that LABELS names.")
@click.option("--views", multiple=True, metavar="A,B", help="Such as picture,spectrogram.  [default: by the data]")
@click.option("--classifier", default="auto", help="auto, linear, logistic, intersection, rbf, em or tsvm.")
@click.option("--bootstrap", is_flag=True, help="Train the SVMs by negative bootstrap.")
@click.option("--fusion", default="auto", help="auto, either, sum, confident or early.")
@click.option("--weights", default="auto", help="auto, ascent or equal.")
@click.option("--cotraining", default="cautious", help="cautious, plain or off.")
@click.option("--paper", is_flag=True, help="Give the views and classifiers their published settings.")
@click.option("--speech", metavar="NAME|FOLDER", help="Transcribe with this Vosk model, for the text view.")
@click.option("--offline", is_flag=True, help="Never download a network.")
@click.option("--cluster", metavar="ADDRESS", help="Extract features on this Dask scheduler's workers.")
@jobs_option
@force_option
def command(labels: Path, output: str, **options: Any) -> None:
    """Learn concepts from LABELS: a CSV file, a folder with a subfolder per concept, or Label Studio's export."""
    from streamer.learn.training import train

    model = train(labels, output, **options)
    lines = [
        [
            name,
            str(note["examples"]),
            percent(note.get("ap")),
            f"{note['threshold']:.2f}",
            note.get("fusion", "-"),
            ", ".join(f"{view} {weight:.2f}" for view, weight in note.get("weights", {}).items()) or "-",
            note["advice"],
        ]
        for name, note in model.about["concepts"].items()
    ]
    click.echo(columns([["concept", "examples", "held-out AP", "threshold", "fusion", "weights", ""], *lines]))
    click.echo(f"streamer: wrote {output}; use it with `streamer annotate --model {output}`", err=True)
