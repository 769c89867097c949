"""Needs apt-get, fluidsynth, espeak-ng, gresource and the `sounds` extra. models/LICENSE.md credits the sources."""

from collections.abc import Sequence

import numpy as np

from streamer.arrays import Array
from streamer.files import replacing
from streamer.training.examples import bags_of, encode
from streamer.training.features import FeatureRequest, extract_features
from streamer.training.labels import Row
from streamer.training.negatives import BACKGROUND
from streamer.views import catalog
from streamer.views.picture import Dino
from tools.background.pictures import pictures
from tools.background.sounds import sounds

COUNT = 700
# Some crops are flat, and so give no features.
SPARE = 30
# Corrections of the shipped models, and of others with their view, are checked against the background too.
VIEWS = catalog.VIEWS | {"shipped": Dino()}


def features_of(
    labelled: Sequence[tuple[FeatureRequest, str]], names: list[str], random: np.random.Generator
) -> tuple[dict[str, Array], list[str]]:
    """The middle window of COUNT of the files, and their labels."""
    views = {name: VIEWS[name] for name in names}
    files = extract_features([request for request, _ in labelled], views)
    bags = [bag for described in files for bag in bags_of([Row(BACKGROUND, complete=True)], described, 1)]
    found = encode(views, bags).features
    whole = np.flatnonzero(~np.isnan(np.hstack(list(found.values()))).any(axis=1))
    chosen = random.choice(whole, COUNT, replace=False)
    return {name: features[chosen] for name, features in found.items()}, [labelled[number][1] for number in chosen]


def main() -> None:
    random = np.random.default_rng(0)
    heard, recorded = features_of(list(sounds(COUNT + SPARE, random)), ["spectrogram", "yamnet"], random)
    seen, pictured = features_of(pictures(COUNT + SPARE, random), ["picture", "picture_strong", "shipped"], random)
    found = seen | heard
    labels = [f"{one} {other}" for one, other in zip(pictured, recorded, strict=True)]
    arrays = {"keys": np.array([VIEWS[name].key for name in found]), "labels": np.array(labels)}
    for number, features in enumerate(found.values()):
        floors, steps = features.min(axis=0), np.ptp(features, axis=0).clip(1e-9) / 63
        levels = np.round((features - floors) / steps).astype(np.uint8)
        arrays |= {f"floors{number}": floors, f"steps{number}": steps, f"levels{number}": levels}
    with replacing(BACKGROUND) as partial:
        np.savez_compressed(partial, **arrays)


main()
