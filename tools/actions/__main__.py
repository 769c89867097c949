"""Trains models/actions.model, and prints the tables of its card."""

import logging

import click

from streamer.model.file import SHIPPED, load_model, save_model
from tools.actions.build import build
from tools.actions.measure import draw_web_events, report


@click.command()
@click.option("--measure-only", is_flag=True, help="Measure the model that is there.")
@click.option("--sheet", metavar="PNG", help="Also draw the peak frame of each event in webvideo there.")
def main(measure_only: bool, sheet: str | None) -> None:
    if not measure_only:
        logging.basicConfig(level=logging.INFO, format="%(message)s")
        save_model(build(), SHIPPED / "actions.model")
    report(load_model("actions"))
    if sheet:
        draw_web_events(load_model("actions"), sheet)


main()
