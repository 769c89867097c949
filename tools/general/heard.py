"""The half of `general` that listens: python -m tools.general.heard

The command prints what each threshold does on the development fold, from which those below were chosen.
Training needs YAMNet: set STREAMER_NETWORKS to the data sets' `yamnet` folder, or let it be downloaded.
"""

import dataclasses

import numpy as np
from numpy.random import default_rng

from streamer.model.model import Model
from tools.general.listeners import deal, listeners, window_examples
from tools.general.recordings import HEARD, read_recordings
from tools.general.scenes import Layer, scenes

# For each concept: the sound that shows it, its threshold, and how far music discounts it.
CONCEPTS = {
    "baby_cry": ("baby_cry", 0.95, 0.0),
    "beach": ("beach", 0.9, 0.5),
    "car": ("horn", 0.8, 0.3),
    "dog": ("dog", 0.85, 0.1),
    "kids": ("kids", 0.8, 0.1),
    "music": ("music", 0.7, 0.0),
    "siren": ("siren", 0.9, 0.0),
    "speech": ("speech", 0.7, 0.0),
}
CANDIDATES = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95)
DEVELOPMENT_SCENES = 1500


def train() -> Model:
    """The heard concepts and their views."""
    _, final = listeners()
    return _with_thresholds(final)


def _with_thresholds(model: Model) -> Model:
    concepts = {
        name: dataclasses.replace(model.concepts[sound], threshold=threshold, music_discount=discount)
        for name, (sound, threshold, discount) in CONCEPTS.items()
    }
    return Model("heard", model.views, concepts, music=concepts["music"])


def _trade_offs(model: Model, layers: list[Layer]) -> str:
    """For each concept and candidate threshold: the share of positive windows found, and the count of false ones."""
    features, truths = zip(*(window_examples(view, layers) for view in model.views.values()), strict=True)
    votes = {name: {"sound": one.voters["sound"].logits(np.hstack(features))} for name, one in model.concepts.items()}
    music = model.concepts["music"].fuse(votes["music"])
    lines = [f"{len(music):>6} windows" + "".join(f"{level:>11}" for level in CANDIDATES)]
    for name, concept in model.concepts.items():
        scores, truth = concept.fuse(votes[name], music), truths[0][:, list(HEARD).index(CONCEPTS[name][0])]
        fired = scores[:, None] >= CANDIDATES
        cells = zip(fired[truth == 1].mean(axis=0), fired[truth == 0].sum(axis=0), strict=True)
        lines.append(f"{name:<14}" + "".join(f"{found:>7.0%}{false:>4}" for found, false in cells))
    return "\n".join(lines)


if __name__ == "__main__":
    development, fold = _with_thresholds(listeners()[0]), deal(read_recordings(held_out=False))[-1]
    print("Recordings", _trade_offs(development, [(one.samples, one.states) for one in fold]), sep="\n")
    print("Scenes", _trade_offs(development, list(scenes(fold, DEVELOPMENT_SCENES, default_rng(100)))), sep="\n")
