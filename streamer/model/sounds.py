"""A model that reports the everyday sounds that the user names, from YAMNet's scores."""

from collections.abc import Iterable

import numpy as np

from streamer.errors import UsageError, unknown
from streamer.model.concept import CalibratedClassifier, Concept
from streamer.model.model import Model
from streamer.model.scorers import Linear
from streamer.names import slug
from streamer.networks.yamnet import CLASSES, open_yamnet
from streamer.views.yamnet import YamnetScores

THRESHOLD = 0.6


def sound_names(*, offline: bool = False) -> dict[str, int]:
    """YAMNet's class for each name: "Smoke detector, smoke alarm" answers to either half, and to the whole."""
    classes = list(enumerate(open_yamnet(offline=offline).class_names()))
    halves = {slug(half): index for index, name in reversed(classes) for half in name.split(",")}
    return halves | {slug(name): index for index, name in classes}


def sounds_model(names: Iterable[str], *, offline: bool = False) -> Model:
    """A model with a concept for each of `names`, such as "smoke_alarm" or "Glass"."""
    known = sound_names(offline=offline)
    concepts = {}
    for name in filter(None, map(slug, names)):
        if name not in known:
            raise UsageError(_unknown_sound(name, known))
        own_score = Linear(np.eye(1, CLASSES, known[name], np.float32)[0], 0.0)
        concepts[name] = Concept({"yamnet": CalibratedClassifier(("yamnet_scores",), "sound", own_score)}, THRESHOLD)
    if not concepts:
        raise UsageError("name at least one sound, such as smoke_alarm or glass")
    return Model("sounds", {"yamnet_scores": YamnetScores()}, concepts)


def _unknown_sound(name: str, known: Iterable[str]) -> str:
    """Sounds that are part of `name` make better suggestions than those that only look like it."""
    parts = [word for word in name.split("_") if word in known]
    if parts:
        return f"unknown sound {name!r}; did you mean {' or '.join(map(repr, parts))}?"
    return unknown("sound", name, known)
