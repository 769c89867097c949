"""Trains models/actions.model, and prints the tables of its card."""

import click

from streamer.model.file import SHIPPED, load_model, save_model
from tools.actions.build import build
from tools.actions.measure import report


@click.command()
@click.option("--measure-only", is_flag=True, help="Measure the model that is there.")
def main(measure_only: bool) -> None:
    if not measure_only:
        save_model(build(), SHIPPED / "actions.model")
    report(load_model("actions"))


main()
