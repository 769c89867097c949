"""Prints every experiment's table as Markdown, and draws the learning curves into docs/images."""

import click

from tools.data import ROOT
from tools.papers import concepts, curves, senses

EXPERIMENTS = ("photos", "video", "concepts", "senses")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(EXPERIMENTS))
@click.option(
    "--repeats", type=click.IntRange(1), help="Repeats of the ten folds: by default 10 for photos, 3 for video."
)
def main(names: tuple[str, ...], repeats: int | None) -> None:
    """Run the named experiments, or all of them."""
    for name in names or EXPERIMENTS:
        print(f"## {name}\n", flush=True)
        if name == "concepts":
            concepts.report()
        elif name == "senses":
            senses.report()
        else:
            study = curves.STUDIES[name]
            curves.report(study, repeats or study.repeats, ROOT / f"docs/images/curves-{name}.svg")


main()
