"""streamer evaluate"""

import json
from pathlib import Path
from typing import Any

import click

from streamer.cli.columns import columns, percent
from streamer.cli.options import jobs_option


@click.command("evaluate")
@click.argument("labels", type=click.Path(path_type=Path))
@click.option("--model", default="general", show_default=True, metavar="NAME|PATH")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--concepts", multiple=True, metavar="A,B", help="Score these.  [default: those that LABELS names]")
@click.option("--threshold", multiple=True, metavar="0.6|dog=0.8", help="For all concepts or one; repeatable.")
@click.option("--pad", default=3.0, show_default=True, help="Seconds added at both ends of a detection.")
@click.option("--gap", default=3.0, show_default=True, help="Events closer than this many seconds are merged.")
@click.option("--speech", metavar="NAME|FOLDER", help="Transcribe with this Vosk model, for the text view.")
@click.option("--offline", is_flag=True, help="Never download a network.")
@click.option("--cluster", metavar="ADDRESS", help="Extract features on this Dask scheduler's workers.")
@jobs_option
def command(labels: Path, form: str, threshold: tuple[str, ...], **options: Any) -> None:
    """Measure a model on LABELS: on their test split, if they have one."""
    from streamer.learn.evaluation import evaluate

    report = evaluate(labels, threshold=threshold, **options)
    if form == "json":
        click.echo(json.dumps(report, indent=2))
        return
    header = ["concept", "AP", "events", "precision", "recall", "false events an hour"]
    lines = [_line(name, figures["ap"], figures) for name, figures in report["concepts"].items()]
    click.echo(columns([header, *lines, _line("(all)", report["mean_ap"], report)]))
    if report["accuracy"] is not None:
        click.echo(f"accuracy {percent(report['accuracy'])} of {report['files']} files")


def _line(name: str, precision: float | None, figures: dict[str, Any]) -> list[str]:
    rate = figures["false_events_per_hour"]
    shares = [percent(figures["event_precision"]), percent(figures["event_recall"])]
    return [name, percent(precision), str(figures["events"]), *shares, "-" if rate is None else f"{rate:.1f}"]
