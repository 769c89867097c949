"""streamer evaluate"""

import json
from pathlib import Path
from typing import Any

import click

from streamer.cli.columns import columns, percent
from streamer.cli.options import options
from streamer.config.settings import Settings


@click.command("evaluate")
@click.argument("labels", type=click.Path(path_type=Path))
@click.option("--model", default="general", show_default=True, metavar="NAME|PATH")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--concepts", multiple=True, metavar="A,B", help="Score these.  [default: those that LABELS names]")
@options(Settings, only=["threshold", "pad", "gap", "speech", "offline", "jobs", "cluster"])
def command(labels: Path, form: str, **given: Any) -> None:
    """Measure a model on LABELS: on their test split, if they have one."""
    from streamer.training.evaluation import evaluate

    report = evaluate(labels, **given)
    if form == "json":
        click.echo(json.dumps(report, indent=2))
        return
    header = ["concept", "AP", "events", "precision", "recall", "false events an hour"]
    lines = [_line(name, figures["ap"], figures) for name, figures in report["concepts"].items()]
    click.echo(columns([header, *lines, _line("(all)", report["mean_ap"], report)]))
    if report["accuracy"] is not None:
        click.echo(f"accuracy {percent(report['accuracy'])} of {report['files']} files")


def _line(name: str, precision: float | None, figures: dict[str, Any]) -> list[str]:
    events, false, rate = figures["events"], figures["false_events"], figures["false_events_per_hour"]
    return [
        name,
        percent(precision),
        str(events),
        _share(events - false, events),
        _share(figures["recalled"], figures["occurrences"]),
        "-"
        if rate is None
        else "{:.1f} ({} in {:.0f} s; 95% interval {:.1f} to {:.1f})".format(
            rate, false, figures["seconds"], *figures["false_events_per_hour_interval"]
        ),
    ]


def _share(count: int, total: int) -> str:
    return f"{percent(count / total)} ({count} of {total})" if total else "-"
