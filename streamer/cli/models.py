"""streamer models"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from streamer.model.model import Model


@click.command("models")
@click.argument("models", nargs=-1, metavar="[NAME|PATH]...")
@click.option("--fetch", is_flag=True, help="Download the networks now, for use with --offline.")
@click.option("--sounds", is_flag=True, help="List the names that `annotate --sounds` takes. Downloads YAMNet.")
@click.option("--speech", multiple=True, metavar="NAME", help="Download this Vosk model, such as `en`; repeatable.")
def command(models: tuple[str, ...], fetch: bool, sounds: bool, speech: tuple[str, ...]) -> None:
    """List models and their concepts, or fetch what they need."""
    from streamer.model.evidence import subject_views
    from streamer.model.file import find_model, load_model, shipped_models
    from streamer.model.sounds import sound_names
    from streamer.model.terms import STATEMENTS
    from streamer.networks import image_text
    from streamer.networks.network import DETR, DINO, MOBILENET, Runtime
    from streamer.phrases.scores import PICTURE
    from streamer.speech.models import model_folder

    # `open` needs the large image-text network, so it is fetched, and its hundreds of labels are listed, only by name.
    loaded = {find_model(name): load_model(name) for name in models or sorted(shipped_models().keys() - {"open"})}
    if fetch:
        views = [view for model in loaded.values() for view in model.views.values()]
        for view in [*views, *subject_views(list(loaded.values()))]:
            for one in (view, *view.uses):
                one.start(Runtime())
        if any(PICTURE in view.uses for view in views):  # --find, which shares its networks, also needs the detector
            DETR.start(Runtime())
        for network in (MOBILENET, DINO, DETR):
            if network.is_converted():
                network.load(Runtime())
    for name in speech:
        click.echo(f"speech model {name}: {model_folder(name, offline=False)}")
    if sounds:
        click.echo("\n".join(sorted(sound_names())))
    if speech or sounds:
        return
    for path, model in loaded.items():
        click.echo(
            "\n".join([f"{model.name} ({path})", f"  terms: {STATEMENTS[model.terms]}", *_concept_table(model), ""])
        )
    if not models:
        click.echo(f"open ({find_model('open')})\n  hundreds of everyday labels; `streamer models open` lists them\n")
    for network in (MOBILENET, DINO, DETR):
        absent = f"not downloaded, or damaged ({network.weights.megabytes} MB); `streamer models --fetch` gets it"
        click.echo(f"network {network.name}: {'ready' if network.is_ready() else absent}")
    absent = f"not downloaded ({image_text.WEIGHTS.megabytes} MB); `streamer models {image_text.FETCH}` gets it"
    click.echo(f"image-text network, for --find, search and `open`: {'ready' if image_text.is_ready() else absent}")


def _concept_table(model: Model) -> Iterator[str]:
    width = max(map(len, ["concept", *model.concepts]))
    yield f"  {'concept':{width}}  threshold  judged by"
    for name, concept in sorted(model.concepts.items()):
        media = sorted({voter.medium for voter in concept.voters.values() if voter.weight > 0})
        yield f"  {name:{width}}  {concept.threshold:9.2f}  {', '.join([*media, *['detector'] * concept.detected])}"
